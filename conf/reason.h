/* Why a destination was let through or refused. */
#pragma once

enum reason {
	/* First, so that a zeroed verdict refuses. */
	REASON_NOT_LISTED,
	REASON_ALLOWED,
	REASON_DELEGATED, /* left to the external proxy */
	REASON_MALFORMED_HOST,
	REASON_DENY_LIST,
	REASON_DENIED_ADDRESS,
	REASON_LISTED_ADDRESS,
	REASON_EXTERNAL_PROXY,
	REASON_MALFORMED_HELLO,
	/* The address guard; these stay last. */
	REASON_LOOPBACK,
	REASON_UNSPECIFIED,
	REASON_LINK_LOCAL,
	REASON_MULTICAST,
	REASON_BROADCAST,
	REASON_METADATA,
	REASON_OWN_ADDRESS,
	REASON_PRIVATE,
};
