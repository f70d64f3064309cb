#include "sandbox/netlink.h"

#include <errno.h>
#include <string.h>

#include "base/report.h"

enum {
	REQUEST_MAX_BYTES = 1024,
};

bool
netlink_open(struct netlink *netlink, int bus)
{
	*netlink = (struct netlink){ mnl_socket_open2(bus, SOCK_CLOEXEC | SOCK_NONBLOCK), { 0 } };
	return netlink->socket != NULL;
}

void
netlink_close(struct netlink *netlink)
{
	mnl_socket_close(netlink->socket);
	buffer_free(&netlink->requests);
}

char *
netlink_reserve(struct netlink *netlink)
{
	char *const room = must_have(buffer_reserve(&netlink->requests, REQUEST_MAX_BYTES));

	return memset(room, 0, REQUEST_MAX_BYTES);
}

void
netlink_add(struct netlink *netlink, const struct nlmsghdr *request)
{
	INVARIANT(request->nlmsg_len <= REQUEST_MAX_BYTES);
	netlink->requests.len += NLMSG_ALIGN(request->nlmsg_len);
}

bool
netlink_send(struct netlink *netlink)
{
	struct {
		struct nlmsghdr header;
		struct nlmsgerr failure;
	} answer;

	if (mnl_socket_sendto(netlink->socket, netlink->requests.data, netlink->requests.len) < 0)
		return false;
	netlink->requests.len = 0;
	/* The kernel does the work during the send, and answers only what fails. */
	if (recv(mnl_socket_get_fd(netlink->socket), &answer, sizeof(answer), 0) < 0)
		return errno == EAGAIN;
	errno = -answer.failure.error;
	return false;
}
