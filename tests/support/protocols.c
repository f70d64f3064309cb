#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/buffer.h"
#include "tests/support/world.h"

const enum entrance entrances[] = { BY_CONNECT, BY_SOCKS5, BY_SOCKS4A };

static const int granted[] = { [BY_CONNECT] = 200, [BY_SOCKS5] = 0, [BY_SOCKS4A] = 90 };
static const int refused[] = { [BY_CONNECT] = 403, [BY_SOCKS5] = 2, [BY_SOCKS4A] = 91 };

int
connect_to_proxy(void)
{
	return wire_connect("127.0.0.1", PROXY_PORT);
}

struct message
read_head(int fd)
{
	struct message message = { wire_read_through(fd, "\r\n\r\n"), .body = "", .trailers = "" };
	struct span line = span_of(message.head);

	if (take_prefix(&line, SPAN("HTTP/1.1 ")) || take_prefix(&line, SPAN("HTTP/1.0 ")))
		message.status = (int)strtol(line.data, NULL, 10);
	return message;
}

static void
read_chunks(int fd, struct message *message)
{
	const char *line;
	size_t size;

	while ((size = strtoul(wire_read_through(fd, "\r\n"), NULL, 16)) > 0) {
		message->body = text("%s%s", message->body, wire_read(fd, size).data);
		wire_expect(fd, SPAN("\r\n"));
	}
	while (strcmp(line = wire_read_through(fd, "\r\n"), "\r\n") != 0)
		message->trailers = text("%s%s", message->trailers, line);
}

static void
read_body(int fd, struct message *message)
{
	static const char label[] = "\r\nContent-Length:";
	const char *length = strcasestr(message->head, label);

	if (strcasestr(message->head, "\r\nTransfer-Encoding: chunked\r\n") != NULL) {
		CHECK(length == NULL);
		read_chunks(fd, message);
	} else if (length != NULL) {
		message->body = wire_read(fd, strtoul(length + strlen(label), NULL, 10)).data;
	} else if (message->status >= 200) {
		message->body = wire_read_rest(fd, NULL).data;
	}
}

struct message
read_message(int fd)
{
	struct message message = read_head(fd);

	read_body(fd, &message);
	return message;
}

struct message
expect_response(int fd, int status)
{
	struct message response = read_head(fd);

	if (response.status != status)
		fail("expected status %d, but got:\n%s", status, response.head);
	read_body(fd, &response);
	return response;
}

void
send_get(int fd, const char *authority)
{
	wire_say(fd, "GET http://%s/ HTTP/1.1\r\nHost: %s\r\n\r\n", authority, authority);
}

struct message
serve_request(int origin)
{
	struct message request = read_message(origin);

	wire_say(origin, "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok");
	return request;
}

struct span
tunnel_request(enum entrance entrance, const char *host, uint16_t port)
{
	struct buffer request = { 0 };
	struct span name = span_of(host);

	if (entrance == BY_CONNECT)
		return span_of(
		    text("CONNECT %s:%u HTTP/1.1\r\nHost: %s:%u\r\n\r\n", host, port, host, port));
	if (take_prefix(&name, SPAN("[")))
		take_suffix(&name, SPAN("]"));
	if (entrance == BY_SOCKS5) {
		buffer_add(&request, SPAN("\5\1\0\5\1\0\3"));
		buffer_add_u8(&request, (uint8_t)name.len);
		buffer_add(&request, name);
		buffer_add_u16(&request, port);
	} else {
		buffer_add(&request, SPAN("\4\1"));
		buffer_add_u16(&request, port);
		buffer_add(&request, SPAN("\0\0\0\1user\0"));
		buffer_add(&request, name);
		buffer_add_u8(&request, 0);
	}
	return keep_buffer(&request);
}

int
read_tunnel_answer(int fd, enum entrance entrance)
{
	if (entrance == BY_CONNECT)
		return read_head(fd).status;
	if (entrance == BY_SOCKS4A)
		return wire_read(fd, 8).data[1];
	wire_expect(fd, SPAN("\5\0"));
	return wire_read(fd, 10).data[1];
}

static void
expect_tunnel_answer(int fd, enum entrance entrance, int expected)
{
	int answer = read_tunnel_answer(fd, entrance);

	if (answer != expected)
		fail("expected the answer %d to a tunnel request, but got %d", expected, answer);
}

void
expect_tunnel_granted(int fd, enum entrance entrance)
{
	expect_tunnel_answer(fd, entrance, granted[entrance]);
}

int
open_tunnel(enum entrance entrance, const char *host, uint16_t port)
{
	int client = connect_to_proxy();

	wire_send(client, tunnel_request(entrance, host, port));
	expect_tunnel_granted(client, entrance);
	return client;
}

void
check_reaches(int listener, const char *host, uint16_t port)
{
	int client, origin;

	for (EACH(entrance, entrances)) {
		client = open_tunnel(*entrance, host, port);
		origin = wire_accept(listener);
		wire_expect_joined(client, origin);
		close(client);
		close(origin);
	}
	client = connect_to_proxy();
	send_get(client, text("%s:%u", host, port));
	origin = wire_accept(listener);
	read_message(origin);
	wire_say(origin, "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 0\r\n\r\n");
	expect_response(client, 200);
	close(client);
	close(origin);
}

struct message
check_refused(int listener, const char *host, uint16_t port)
{
	struct message refusal;
	int client;

	for (EACH(entrance, entrances)) {
		client = connect_to_proxy();
		wire_send(client, tunnel_request(*entrance, host, port));
		expect_tunnel_answer(client, *entrance, refused[*entrance]);
		close(client);
	}
	client = connect_to_proxy();
	send_get(client, text("%s:%u", host, port));
	refusal = expect_response(client, 403);
	close(client);
	wire_expect_quiet(listener);
	return refusal;
}

static struct span
joined(struct span first, struct span second)
{
	struct buffer both = { 0 };

	buffer_add(&both, first);
	buffer_add(&both, second);
	return keep_buffer(&both);
}

/* A prefix, then the content behind its two-byte length. */
static struct span
sized(struct span prefix, struct span content)
{
	const char length[] = { (char)(content.len >> 8), (char)content.len };

	return joined(joined(prefix, (struct span){ length, sizeof(length) }), content);
}

/* RFC 8446, section 4.1.2, and RFC 6066, section 3. */
struct span
client_hello(const char *server_name, size_t record_size)
{
	const struct span before_extensions = SPAN("\3\3"
						   "thirty-two bytes, none random..."
						   "\0\0\2\x13\1\1\0");
	struct span extensions = SPAN("\0\x2b\0\3\2\3\4"), records = SPAN(""), message, part;

	if (server_name != NULL)
		extensions = joined(extensions,
		    sized(SPAN("\0\0"), sized(SPAN(""), sized(SPAN("\0"), span_of(server_name)))));
	message = sized(SPAN("\1\0"), sized(before_extensions, extensions));
	while (message.len > 0) {
		take_span(&message, message.len < record_size ? message.len : record_size, &part);
		records = joined(records, sized(SPAN("\x16\3\1"), part));
	}
	return records;
}
