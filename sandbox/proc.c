#include "sandbox/proc.h"

#include <sys/mount.h>

#include "base/report.h"

void
proc_mount(void)
{
	if (mount("proc", "/proc", "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL) != 0)
		fatal("cannot mount a fresh /proc: %m. The kernel refuses one while parts of /proc "
		      "are masked, as in a container; in Docker, pass --security-opt "
		      "systempaths=unconfined");
}
