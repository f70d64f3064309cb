/* Requests to the kernel, gathered and sent with one call. */
#pragma once

#include <libmnl/libmnl.h>

#include "base/buffer.h"

struct netlink {
	struct mnl_socket *socket;
	struct buffer requests;
};

/* Fails with errno set. */
bool netlink_open(struct netlink *netlink, int bus);
void netlink_close(struct netlink *netlink);
/* Zeroed room for one request, which netlink_add then adds. */
char *netlink_reserve(struct netlink *netlink);
void netlink_add(struct netlink *netlink, const struct nlmsghdr *request);
/* Fails with errno set to the first error. No request may ask for an answer. */
bool netlink_send(struct netlink *netlink);
