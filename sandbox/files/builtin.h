/* What every sandbox is given and denied, whatever the settings. */
#pragma once

#include "sandbox/files/plan.h"

/* The default grant, the credential stores, and the protected files at known places. */
void builtin_mark_defaults(struct plan *plan);
/* Adds globs for the protected files in the write roots so far. */
void builtin_add_search(struct plan *plan);
/* After the walk: the repositories around all write roots, and a search of those that globs gave.
 */
void builtin_mark_granted(struct plan *plan);
/* Makes the project's cache folder, unless the rules or the host forbid that. */
void builtin_mark_cache(struct plan *plan);
