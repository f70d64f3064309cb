/* This host's own addresses, for the address guard. The kernel says when they change. */
#pragma once

#include "proxy/io/loop.h"

/* Zeroed at first. */
struct interfaces {
	struct watch watch;
	int netlink_fd; /* valid once watch.ready is set */
	bool is_current;
	struct buffer addresses; /* of struct address, sorted */
};

/* Must succeed before each interfaces_have. Costs nothing while the addresses stay the same. */
bool interfaces_update(struct interfaces *interfaces, struct loop *loop);
/* Also finds an IPv4 address in its IPv6 wrappings. */
bool interfaces_have(const struct interfaces *interfaces, const struct address *address);
void interfaces_free(struct interfaces *interfaces);
