/* The nftables rules that steer the sandbox's packets. */
#pragma once

#include "conf/policy.h"

enum {
	DNS_PORT = 53,
	/* The SO_MARK of a connection that must reach a server inside, or nothing. */
	MARK_NEVER_CAPTURE = 1,
};

/* Where the connections of one address family go. */
struct capture {
	const struct address *loopback, *own;
	uint16_t port; /* of a transparent listener on `loopback` */
};

/* Failure is fatal. */
void firewall_install(
    const struct capture captures[], size_t count, const struct loopback_ports *host_ports);
