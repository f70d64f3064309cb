/* The Public Suffix List. libpsl is loaded on first use, so that no other command pays for it. */
#pragma once

#include <stdbool.h>

/* Whether anyone can get a name below this one. Unlisted endings such as "test" do not count. */
bool is_public_suffix(const char *name);
