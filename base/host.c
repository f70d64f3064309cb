#include "base/host.h"

#include <string.h>

enum {
	LABEL_MAX = 63,
};

void
host_from_address(const struct address *address, struct host *host)
{
	host->is_address = true;
	host->address = *address;
	host->len = (uint8_t)strlen(address_format(address, host->text));
}

static bool
parse_address(struct span text, struct host *host)
{
	struct address address;

	if (!address_parse(text, &address))
		return false;
	host_from_address(&address, host);
	return true;
}

static bool
parse_name(struct span text, struct host *host)
{
	size_t label_len = 0;

	if (text.len > HOST_MAX)
		return false;
	for (size_t i = 0; i < text.len; i++) {
		const char c = text.data[i];
		if (c == '.' && label_len > 0)
			label_len = 0;
		else if (!(ascii_is_alnum(c) || c == '-' || c == '_') || ++label_len > LABEL_MAX)
			return false;
		host->text[i] = ascii_lower(c);
	}
	host->text[text.len] = '\0';
	host->len = (uint8_t)text.len;
	host->is_address = false;
	return label_len > 0;
}

/* The "ends in a number" test of the WHATWG URL standard, on a lower-case name. */
static bool
ends_in_number(const struct host *name)
{
	const char *dot = strrchr(name->text, '.');
	const char *label = dot != NULL ? dot + 1 : name->text;

	if (strncmp(label, "0x", 2) == 0)
		return label[2 + strspn(label + 2, "0123456789abcdef")] == '\0';
	return ascii_is_digit(*label) && label[strspn(label, "0123456789")] == '\0';
}

bool
host_parse(struct span text, struct host *host)
{
	if (span_contains(text, SPAN(":"))) {
		if (take_prefix(&text, SPAN("[")) && !take_suffix(&text, SPAN("]")))
			return false;
		return parse_address(text, host);
	}
	take_suffix(&text, SPAN("."));
	return parse_name(text, host) && (!ends_in_number(host) || parse_address(text, host));
}

bool
port_parse(struct span text, uint16_t *port)
{
	uint64_t value;

	if (!span_to_number(text, UINT16_MAX, &value) || value == 0)
		return false;
	*port = (uint16_t)value;
	return true;
}

bool
authority_split(struct span authority, struct span *host, struct span *port)
{
	*host = authority;
	if (take_after_last(host, ':', port) && !span_contains(*port, SPAN("]")))
		return true;
	*host = authority;
	*port = SPAN("");
	return false;
}

bool
destination_parse(struct span authority, uint16_t default_port, struct destination *to)
{
	struct span host, port;

	authority_split(authority, &host, &port);
	if (span_contains(host, SPAN(":")) && host.data[0] != '[')
		return false;
	to->port = default_port;
	/* RFC 3986 3.2.3: an empty port is the default one. */
	return host_parse(host, &to->host) &&
	    (port.len > 0 ? port_parse(port, &to->port) : default_port != 0);
}

bool
destination_equal(const struct destination *a, const struct destination *b)
{
	return a->port == b->port && span_equal(host_span(&a->host), host_span(&b->host));
}

void
buffer_add_authority(struct buffer *buffer, const struct host *host, uint16_t port)
{
	const bool bracketed = host->is_address && !address_is_ipv4(&host->address);

	buffer_add(buffer, bracketed ? SPAN("[") : SPAN(""));
	buffer_add(buffer, host_span(host));
	buffer_add(buffer, bracketed ? SPAN("]") : SPAN(""));
	if (port != 0) {
		buffer_add(buffer, SPAN(":"));
		buffer_add_decimal(buffer, port);
	}
}
