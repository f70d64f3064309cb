#include "proxy/wire/hello.h"

enum {
	CLIENT_HELLO = 1,
	EXTENSION_SERVER_NAME = 0,
	EXTENSION_PROTOCOLS = 16,
	NAME_TYPE_HOST = 0,
	VERSION_AND_RANDOM_SIZE = 2 + 32,
};

/* Exactly one name, since servers differ in which of several they use. */
static bool
parse_server_name(struct hello *hello, struct span extension)
{
	struct span list;
	uint8_t type;

	if (hello->has_name)
		return false;
	hello->has_name = true;
	return take_sized(&extension, 2, &list) && extension.len == 0 && take_u8(&list, &type) &&
	    type == NAME_TYPE_HOST && take_sized(&list, 2, &hello->name) && list.len == 0;
}

static bool
parse_protocols(struct hello *hello, struct span extension)
{
	struct span list, name;

	hello->offers_protocols = true;
	if (!take_sized(&extension, 2, &list))
		return false;
	while (take_sized(&list, 1, &name))
		hello->offers_http |=
		    span_equal(name, SPAN("h2")) || take_prefix(&name, SPAN("http/1."));
	return list.len == 0;
}

static bool
parse_body(struct hello *hello, struct span body)
{
	struct span session, ciphers, compression, extensions, content;
	uint16_t type;

	if (!take_skip(&body, VERSION_AND_RANDOM_SIZE) || !take_sized(&body, 1, &session) ||
	    !take_sized(&body, 2, &ciphers) || !take_sized(&body, 1, &compression))
		return false;
	if (body.len == 0) /* extensions were optional up to TLS 1.2 */
		return true;
	if (!take_sized(&body, 2, &extensions) || body.len > 0)
		return false;
	while (extensions.len > 0)
		if (!take_u16(&extensions, &type) || !take_sized(&extensions, 2, &content) ||
		    (type == EXTENSION_SERVER_NAME && !parse_server_name(hello, content)) ||
		    (type == EXTENSION_PROTOCOLS && !parse_protocols(hello, content)))
			return false;
	return true;
}

static enum parse
parse_message(struct hello *hello)
{
	struct span message = buffer_span(&hello->message), body;
	uint8_t type;

	if (hello->message.failed || !take_u8(&message, &type) || type != CLIENT_HELLO)
		return PARSE_BAD;
	if (message.len > 0 && message.data[0] != 0) /* the length is past HELLO_MAX */
		return PARSE_BAD;
	if (!take_sized(&message, 3, &body))
		return PARSE_MORE;
	return message.len == 0 && parse_body(hello, body) ? PARSE_DONE : PARSE_BAD;
}

enum parse
hello_parse(struct hello *hello, struct span first)
{
	struct span rest = first, fragment;
	uint8_t type;

	take_skip(&rest, hello->scanned);
	while (take_u8(&rest, &type)) {
		if (type != TLS_HANDSHAKE)
			return PARSE_BAD;
		if (!take_skip(&rest, 2) || !take_sized(&rest, 2, &fragment))
			break;
		hello->scanned = first.len - rest.len;
		if (fragment.len == 0 || hello->scanned > HELLO_MAX)
			return PARSE_BAD;
		buffer_add(&hello->message, fragment);
		const enum parse result = parse_message(hello);
		if (result != PARSE_MORE)
			return result;
	}
	return first.len < HELLO_MAX ? PARSE_MORE : PARSE_BAD;
}
