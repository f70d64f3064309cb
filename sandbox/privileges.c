#include "sandbox/privileges.h"

#include <errno.h>
#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/report.h"

struct capabilities {
	struct __user_cap_header_struct header;
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];
};

static const struct capabilities none = { .header.version = _LINUX_CAPABILITY_VERSION_3 };

bool
privileges_can_map_ids(void)
{
	const unsigned needed = CAP_TO_MASK(CAP_SETUID) | CAP_TO_MASK(CAP_SETGID);
	struct capabilities own = none;

	return syscall(SYS_capget, &own.header, own.sets) == 0 &&
	    (own.sets[0].effective & needed) == needed;
}

void
privileges_drop(void)
{
	/* Root would get the bounding set back on exec. EINVAL marks the kernel's last one. */
	for (unsigned long capability = 0; prctl(PR_CAPBSET_DROP, capability, 0UL, 0UL, 0UL) == 0;)
		capability++;
	if (errno != EINVAL || syscall(SYS_capset, &none.header, none.sets) != 0 ||
	    prctl(PR_SET_NO_NEW_PRIVS, 1UL, 0UL, 0UL, 0UL) != 0)
		fatal("cannot drop privileges: %m");
}
