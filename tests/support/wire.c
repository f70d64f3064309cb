#include "tests/support/wire.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/address.h"
#include "base/buffer.h"
#include "tests/support/check.h"

static const int enabled = 1;

/* By descriptor; NULL for plain TCP. */
static SSL *sessions[FD_SETSIZE];

static SSL *
session_of(int fd)
{
	return fd >= 0 && fd < FD_SETSIZE ? sessions[fd] : NULL;
}

/* A new socket may have the number of one that spoke TLS. */
static int
as_plain(int fd)
{
	if (session_of(fd) != NULL)
		wire_use_tls(fd, NULL);
	return fd;
}

void
wire_use_tls(int fd, SSL *tls)
{
	CHECK(fd < FD_SETSIZE);
	signal(SIGPIPE, SIG_IGN);
	SSL_free(sessions[fd]);
	sessions[fd] = tls;
}

/* Accepted sockets inherit the options. */
static int
open_socket(const char *host, uint16_t port, union socket_address *where, socklen_t *len)
{
	const struct timeval patience = { .tv_sec = PATIENCE_MS / 1000 };
	struct address address;
	int fd;

	CHECK(address_parse(span_of(host), &address));
	*len = address_to_socket(&address, port, where);
	fd = as_plain(socket(where->any.sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
	CHECK(setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience)) == 0);
	CHECK(setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience)) == 0);
	CHECK(setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &enabled, sizeof(enabled)) == 0);
	CHECK(setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &enabled, sizeof(enabled)) == 0);
	return fd;
}

int
wire_listen(const char *address, uint16_t port)
{
	union socket_address where;
	socklen_t len;
	int fd = open_socket(address, port, &where, &len);

	if (bind(fd, &where.any, len) != 0 || listen(fd, SOMAXCONN) != 0)
		fail("cannot listen on %s port %u: %m", address, port);
	return fd;
}

int
wire_accept(int listener)
{
	int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC);

	if (fd < 0)
		fail("no connection came: %m");
	return as_plain(fd);
}

int
wire_connect(const char *address, uint16_t port)
{
	union socket_address where;
	socklen_t len;
	int fd = open_socket(address, port, &where, &len);

	if (connect(fd, &where.any, len) != 0)
		fail("cannot connect to %s port %u: %m", address, port);
	return fd;
}

void
wire_send(int fd, struct span bytes)
{
	const ssize_t sent = session_of(fd) != NULL
	    ? SSL_write(session_of(fd), bytes.data, (int)bytes.len)
	    : send(fd, bytes.data, bytes.len, MSG_NOSIGNAL);

	if (sent != (ssize_t)bytes.len)
		fail("cannot send \"%.200s\": %m", printable(bytes));
}

void
wire_say(int fd, const char *format, ...)
{
	const char *message;

	FORMAT_ARGUMENTS(message, format);
	wire_send(fd, span_of(message));
}

/* Looks in the kernel's table for the other end of an IPv4 connection, with empty queues. */
static bool
peer_has_read_all(int fd)
{
	struct sockaddr_in own = { 0 }, peer = { 0 };
	socklen_t len = sizeof(own);

	CHECK(getsockname(fd, (struct sockaddr *)&own, &len) == 0);
	if (getpeername(fd, (struct sockaddr *)&peer, &len) != 0)
		return true;
	return strstr(read_file("/proc/thread-self/net/tcp"),
		   text(":%04X %08X:%04X 01 00000000:00000000", ntohs(peer.sin_port),
		       own.sin_addr.s_addr, ntohs(own.sin_port))) != NULL;
}

void
wire_trickle(int fd, struct span bytes)
{
	struct span byte;

	while (take_span(&bytes, 1, &byte)) {
		for (int waited = 0; !peer_has_read_all(fd);)
			keep_waiting(&waited, "the peer to read");
		wire_send(fd, byte);
	}
}

void
wire_abort(int fd)
{
	const struct linger at_once = { .l_onoff = 1 };

	CHECK(setsockopt(fd, SOL_SOCKET, SO_LINGER, &at_once, sizeof(at_once)) == 0);
	close(fd);
}

/* Like recv. An end without close_notify counts as a reset. */
static ssize_t
receive_tls(SSL *tls, void *into, size_t max_len)
{
	ERR_clear_error();
	const int len = SSL_read(tls, into, (int)max_len), error = SSL_get_error(tls, len);

	if (len > 0 || error == SSL_ERROR_ZERO_RETURN)
		return len;
	errno = error == SSL_ERROR_WANT_READ ? EAGAIN : ECONNRESET;
	return -1;
}

/* Adds up to max_len bytes. Returns 0 at the end of the stream, and -1 at a reset. */
static ssize_t
receive(int fd, struct buffer *received, size_t max_len)
{
	void *room = buffer_reserve(received, max_len);
	ssize_t len = session_of(fd) != NULL ? receive_tls(session_of(fd), room, max_len)
					     : recv(fd, room, max_len, 0);

	if (len < 0 && errno != ECONNRESET)
		fail("nothing came after \"%s\": %m", printable(buffer_span(received)));
	if (len > 0)
		received->len += (size_t)len;
	return len;
}

struct span
wire_read(int fd, size_t len)
{
	struct buffer received = { 0 };

	while (received.len < len)
		if (receive(fd, &received, len - received.len) <= 0)
			fail("the stream ended before %zu bytes, after \"%s\"", len,
			    printable(keep_buffer(&received)));
	return keep_buffer(&received);
}

const char *
wire_read_through(int fd, const char *end)
{
	struct buffer received = { 0 };

	for (struct span so_far = SPAN(""); !take_suffix(&so_far, span_of(end));
	     so_far = buffer_span(&received))
		if (receive(fd, &received, 1) <= 0)
			fail("the stream ended before \"%s\", after \"%s\"",
			    printable(span_of(end)), printable(keep_buffer(&received)));
	return keep_buffer(&received).data;
}

struct span
wire_read_rest(int fd, bool *was_reset)
{
	struct buffer received = { 0 };
	ssize_t len;

	do
		len = receive(fd, &received, BUFSIZ);
	while (len > 0);
	if (was_reset != NULL)
		*was_reset = len < 0;
	return keep_buffer(&received);
}

bool
wire_has_more(int fd)
{
	struct buffer received = { 0 };

	receive(fd, &received, 1);
	return keep_buffer(&received).len > 0;
}

void
wire_expect(int fd, struct span expected)
{
	check_equal(printable(wire_read(fd, expected.len)), printable(expected));
}

static bool
ends_in_reset(int fd)
{
	bool was_reset;

	check_equal(printable(wire_read_rest(fd, &was_reset)), "");
	return was_reset;
}

void
wire_expect_close(int fd)
{
	if (ends_in_reset(fd))
		fail("expected an orderly close, but got a reset");
}

void
wire_expect_reset(int fd)
{
	if (!ends_in_reset(fd))
		fail("expected a reset, but got an orderly close");
}

static bool
is_readable(int fd)
{
	return poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, 0) == 1;
}

void
wire_expect_quiet(int fd)
{
	if (is_readable(fd))
		fail("something reached a socket that nothing should have reached");
}

void
wire_expect_no_data(int listener)
{
	while (is_readable(listener))
		ends_in_reset(wire_accept(listener));
}

void
wire_expect_joined(int client, int origin)
{
	wire_say(client, "\1ping");
	wire_expect(origin, SPAN("\1ping"));
	wire_say(origin, "\1pong");
	wire_expect(client, SPAN("\1pong"));
}
