#include "proxy/wire/sniff.h"

#include <string.h>

#include "proxy/wire/hello.h"

enum {
	WORD_MAX = 256,
};

/*
 * Servers differ in what they let come before a ClientHello, and some ignore the first record's
 * version. Other binary protocols may begin with any byte, so one alone decides nothing.
 */
enum sniff
sniff_tls(struct span first)
{
	uint8_t type, major, message;
	uint16_t len;

	if (!take_u8(&first, &type))
		return SNIFF_MORE;
	if (type < TLS_CHANGE_CIPHER_SPEC || type > TLS_HEARTBEAT)
		return SNIFF_NO;
	if (!take_u8(&first, &major))
		return SNIFF_MORE;
	if (major == 3)
		return SNIFF_YES;
	if (type != TLS_HANDSHAKE && type != TLS_ALERT)
		return SNIFF_NO;
	if (!take_skip(&first, 1) || !take_u16(&first, &len) || !take_u8(&first, &message))
		return SNIFF_MORE;
	/* 1 is both a ClientHello and a warning. */
	return message == 1 && (type == TLS_HANDSHAKE ? len > 0 : len == 2) ? SNIFF_YES : SNIFF_NO;
}

/* RFC 9110 5.6.2 */
static bool
is_token_char(char c)
{
	return ascii_is_alnum(c) || (c != '\0' && strchr("!#$%&'*+-.^_`|~", c) != NULL);
}

static bool
is_blank(char c)
{
	return c != '\0' && strchr(" \t\v\f", c) != NULL;
}

/* A request line has a version or, in HTTP/0.9, names its host in a URL. */
static enum sniff
sniff_line(struct span first)
{
	struct span line;

	if (!take_until(&first, '\n', &line))
		return first.len > WORD_MAX ? SNIFF_YES : SNIFF_MORE;
	return span_contains(line, SPAN("/")) ? SNIFF_YES : SNIFF_NO;
}

enum sniff
sniff_http(struct span first)
{
	size_t word = 0;

	while (word < first.len && word <= WORD_MAX && is_token_char(first.data[word]))
		word++;
	if (word > WORD_MAX)
		return SNIFF_YES;
	if (word == first.len)
		return SNIFF_MORE;

	const char next = first.data[word];
	if (word == 0) /* servers skip empty lines before a request */
		return is_blank(next) || next == '\r' || next == '\n' ? SNIFF_YES : SNIFF_NO;
	return is_blank(next) ? sniff_line(first) : SNIFF_NO;
}
