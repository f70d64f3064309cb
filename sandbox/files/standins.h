/* The files that a sandbox sees with other content than the host does. */
#pragma once

#include "sandbox/files/plan.h"

/* Call once the other marks are in. */
void standins_mark(struct plan *plan);
