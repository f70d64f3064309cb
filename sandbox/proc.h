#pragma once

/* Mounts a fresh /proc. The caller must be inside the PID namespace. Failure is fatal. */
void proc_mount(void);
