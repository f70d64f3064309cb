/* The sandbox's /proc. Failure is fatal. */
#pragma once

#include "conf/confinement.h"

/* Call while the host's mounts are still in sight, and after the last write to /proc/sys. */
void proc_seal_host(const struct confinement *rules);
/* The caller must be inside the PID namespace. */
void proc_mount(const struct confinement *rules);
