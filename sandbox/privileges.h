#pragma once

#include <stdbool.h>

/* Whether the caller may map ids other than its own into a user namespace. */
bool privileges_can_map_ids(void);
/* Gives up every capability, and every way to gain one by exec. Failure is fatal. */
void privileges_drop(void);
