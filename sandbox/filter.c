#include "sandbox/filter.h"

#include <errno.h>
#include <seccomp.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include "base/report.h"

static void
check(int result)
{
	if (result < 0) {
		errno = -result;
		fatal("cannot install the seccomp filter: %m; the kernel needs "
		      "CONFIG_SECCOMP_FILTER");
	}
}

/* Other families, such as vsock, are not held by a network namespace. */
static void
limit_socket_families(scmp_filter_ctx filter, int call)
{
	const uint32_t refuse = SCMP_ACT_ERRNO(EAFNOSUPPORT);

	/* All 64 bits are compared, so stray high bits, which the kernel ignores, land here too. */
	check(seccomp_rule_add(filter, refuse, call, 1, SCMP_A0(SCMP_CMP_GT, AF_NETLINK)));
	for (scmp_datum_t family = 0; family < AF_NETLINK; family++) {
		if (family != AF_UNIX && family != AF_INET && family != AF_INET6)
			check(seccomp_rule_add(
			    filter, refuse, call, 1, SCMP_A0(SCMP_CMP_EQ, family)));
	}
}

/* A ring makes sockets without a system call. On ENOSYS, programs fall back to epoll. */
static void
close_io_uring(scmp_filter_ctx filter)
{
	static const int calls[] = { SCMP_SYS(io_uring_setup), SCMP_SYS(io_uring_enter),
		SCMP_SYS(io_uring_register) };

	for (size_t i = 0; i < COUNT_OF(calls); i++)
		check(seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOSYS), calls[i], 0));
}

/* The terminal is the host's, and its shell would run whatever is typed into it. */
static void
forbid_typing(scmp_filter_ctx filter)
{
	static const scmp_datum_t requests[] = { TIOCSTI, TIOCLINUX };

	for (size_t i = 0; i < COUNT_OF(requests); i++)
		check(seccomp_rule_add(filter, SCMP_ACT_ERRNO(EPERM), SCMP_SYS(ioctl), 1,
		    SCMP_A1(SCMP_CMP_MASKED_EQ, UINT32_MAX, requests[i])));
}

void
filter_install(void)
{
	scmp_filter_ctx filter = must_have(seccomp_init(SCMP_ACT_ALLOW));

	/* The rules know the native ABI only. A call through any other, x32 included, is fatal. */
	check(seccomp_attr_set(filter, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_KILL_PROCESS));
	/* Before Linux 5.16 a filter otherwise turns on costly speculation mitigations. */
	check(seccomp_attr_set(filter, SCMP_FLTATR_CTL_SSB, 1));
	check(seccomp_attr_set(filter, SCMP_FLTATR_API_SYSRAWRC, 1));
	limit_socket_families(filter, SCMP_SYS(socket));
	limit_socket_families(filter, SCMP_SYS(socketpair));
	close_io_uring(filter);
	forbid_typing(filter);
	check(seccomp_load(filter));
	seccomp_release(filter);
}
