/*
 * An inherited descriptor belongs to the host's mounts, and /proc/self/fd opens it anew with
 * whatever access those allow.
 */
#pragma once

#include "sandbox/files/plan.h"

/*
 * Withholds folders, and puts read-only copies in place of files that the command may not change.
 * Call before changing root. Returns what inherited_restore needs. Failure is fatal.
 */
struct buffer inherited_confine(struct plan *plan, const struct buffer *descriptors);
/* Moves each original to the offset that its copy has reached, for whoever reads on. */
void inherited_restore(struct buffer *copies);
