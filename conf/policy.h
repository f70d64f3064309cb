/* The network rules, and the verdicts that follow from them. No function here does any I/O. */
#pragma once

#include "base/host.h"

struct policy;

/* The ports of the host's loopback that some allow rule names. */
struct loopback_ports {
	bool all;
	uint8_t bits[(UINT16_MAX + 1) / 8];
};

const struct loopback_ports *policy_loopback_ports(const struct policy *policy);

static inline bool
loopback_ports_has(const struct loopback_ports *ports, uint16_t port)
{
	return ports->all || (ports->bits[port / 8] >> port % 8 & 1) != 0;
}
