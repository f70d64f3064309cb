/* The sandbox's view of the file system. Failure is fatal. */
#pragma once

/* Makes every lookup of a host name go to the DNS stub. Hides /proc until mounts_fresh_proc. */
void mounts_redirect_name_service(void);
/* The caller must be inside the PID namespace. */
void mounts_fresh_proc(void);
