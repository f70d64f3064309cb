/* The spellings in which an origin may send a secret back. */
#pragma once

#include "proxy/masking/dictionary.h"

/* Adds the value as it is, in base64, and with URL and JSON escapes. Fatal without memory. */
void forms_add(struct dictionary *dictionary, struct span value, struct span placeholder);
