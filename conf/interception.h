/* network.tlsTerminate, and the switches that go with it. */
#pragma once

#include "conf/ruleset.h"

/* Paths are absolute. */
struct interception {
	bool is_on;
	char *ca_certificate_path, *ca_key_path; /* both NULL unless configured */
	struct buffer extra_ca_paths;		 /* of char * */
	struct ruleset excluded;
	uint32_t max_tunnels; /* 0 for no limit of its own */
	uint32_t handshake_timeout_ms;
	bool refuses_opaque_tunnels;
	bool allows_other_host; /* requireHostMatch is false */
};
