/* Host names and addresses in the one spelling that is judged, logged and dialled. */
#pragma once

#include "base/address.h"
#include "base/buffer.h"

enum {
	HOST_MAX = 253,
	HTTP_PORT = 80,
	HTTPS_PORT = 443,
};

struct host {
	bool is_address;
	uint8_t len;
	struct address address;	 /* only if is_address */
	char text[HOST_MAX + 1]; /* lower case, with no final dot and no brackets */
};

struct destination {
	struct host host;
	uint16_t port;
};

/*
 * Takes an ASCII name, or an address in any spelling; IPv6 with or without brackets. As in URLs,
 * whatever ends in a number is an IPv4 address or malformed, and never a name.
 */
bool host_parse(struct span text, struct host *host);
void host_from_address(const struct address *address, struct host *host);
/* From 1 to 65535. */
bool port_parse(struct span text, uint16_t *port);

/* Splits HOST[:PORT], where IPv6 needs brackets. Returns whether there is a colon for a port. */
bool authority_split(struct span authority, struct span *host, struct span *port);
/* Parses HOST[:PORT]. With a default_port of 0 the port is required. */
bool destination_parse(struct span authority, uint16_t default_port, struct destination *to);
bool destination_equal(const struct destination *a, const struct destination *b);
/* Adds HOST:PORT with brackets around IPv6, or just HOST if port is 0. */
void buffer_add_authority(struct buffer *buffer, const struct host *host, uint16_t port);

static inline struct span
host_span(const struct host *host)
{
	return (struct span){ host->text, host->len };
}

static inline bool
host_is_localhost(const struct host *host)
{
	return span_equal(host_span(host), SPAN("localhost"));
}
