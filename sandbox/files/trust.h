/* What interception asks of a sandbox's files: its CA trusted, and the CA's key out of reach. */
#pragma once

#include "sandbox/files/plan.h"

/* Hides the keys, whether they are in use or not, and keeps the certificates from change. */
void trust_guard_authorities(struct plan *plan);
/* If interception is on, replaces the stores of roots and sets the variables that name them. */
void trust_mark_stores(struct plan *plan);
