/* The inside of the network namespace, which holds nothing but loopback. */
#pragma once

#include "sandbox/sandbox.h"
#include "sandbox/sockets.h"

/* The sockets that the proxy is to serve. The caller owns them. */
struct network {
	int proxy_listener, dns_socket;
	int capture_listeners[LOOPBACK_COUNT];
	size_t family_count; /* 1 where IPv6 is turned off */
	uint16_t proxy_port;
};

/* Failure is fatal. */
struct network network_build(const struct launch *launch);
