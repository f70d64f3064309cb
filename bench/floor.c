#include "bench/floor.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/report.h"
#include "bench/wire.h"

enum {
	PIPE_SIZE = 1 << 20,
	COPY_SIZE = 16 << 10,
};

enum phase {
	AWAIT_GREETING,
	AWAIT_REQUEST,
	AWAIT_ORIGIN,
	RELAYING,
	CLOSED,
};

/* One socket, and the bytes on their way from it to the other. */
struct side {
	struct relay *relay;
	int fd, pipe[2];
	size_t piped;
	bool ended;
};

struct relay {
	struct side client, origin;
	enum phase phase;
	struct relay *next_closed;
};

struct floor {
	const struct workload *workload;
	int epoll;
	struct relay *closed; /* freed after the batch of events, which may still name them */
};

static char bytes[COPY_SIZE];

static void
open_side(const struct floor *floor, struct relay *relay, struct side *side, int fd)
{
	const bool awaits_room = floor->workload->bulk || relay->phase == AWAIT_ORIGIN;

	*side = (struct side){ .relay = relay, .fd = fd };
	if (floor->workload->bulk &&
	    (pipe2(side->pipe, O_NONBLOCK) < 0 ||
		fcntl(side->pipe[0], F_SETPIPE_SZ, PIPE_SIZE) < 0))
		fatal("pipe: %m");
	watch(
	    floor->epoll, fd, EPOLLIN | EPOLLRDHUP | EPOLLET | (awaits_room ? EPOLLOUT : 0), side);
}

static void
close_side(const struct floor *floor, const struct side *side)
{
	if (side->relay == NULL)
		return;
	close(side->fd);
	if (floor->workload->bulk) {
		close(side->pipe[0]);
		close(side->pipe[1]);
	}
}

/* The functions from here to `advance` return false when the relay is over. */
static bool
dial(const struct floor *floor, struct relay *relay)
{
	const int fd = start_connection(ORIGIN_PORT);

	if (fd >= 0)
		open_side(floor, relay, &relay->origin, fd);
	return fd >= 0;
}

/* Passes a half-close on, as any correct relay must. */
static bool
pass_end(struct side *from, const struct side *to)
{
	from->ended = true;
	return !to->ended && shutdown(to->fd, SHUT_WR) == 0;
}

/* A short read shows that the socket is drained, unless its end has arrived too. */
static bool
copy_bytes(struct side *from, const struct side *to, uint32_t events)
{
	while (!from->ended) {
		const ssize_t got = recv(from->fd, bytes, sizeof(bytes), 0);

		if (got < 0)
			return errno == EAGAIN;
		if (got == 0)
			return pass_end(from, to);
		if (!send_whole(to->fd, (struct span){ bytes, (size_t)got }))
			return false;
		if ((size_t)got < sizeof(bytes) && !(events & EPOLLRDHUP))
			break;
	}
	return true;
}

static bool
splice_bytes(struct side *from, const struct side *to)
{
	while (!from->ended) {
		const bool filling = from->piped == 0;
		const ssize_t moved = filling
		    ? splice(from->fd, NULL, from->pipe[1], NULL, PIPE_SIZE, SPLICE_F_NONBLOCK)
		    : splice(from->pipe[0], NULL, to->fd, NULL, from->piped, SPLICE_F_NONBLOCK);

		if (moved < 0)
			return errno == EAGAIN;
		if (moved == 0)
			return pass_end(from, to);
		from->piped = filling ? (size_t)moved : from->piped - (size_t)moved;
	}
	return true;
}

static bool
relay_bytes(const struct floor *floor, struct side *side, uint32_t events)
{
	struct relay *relay = side->relay;
	struct side *other = side == &relay->client ? &relay->origin : &relay->client;

	if (!floor->workload->bulk)
		return !(events & EPOLLIN) || copy_bytes(side, other, events);
	return (!(events & EPOLLIN) || splice_bytes(side, other)) &&
	    (other->piped == 0 || splice_bytes(other, side));
}

static bool
answer_client(const struct floor *floor, struct relay *relay)
{
	const int fd = relay->client.fd;

	if (recv(fd, bytes, sizeof(bytes), 0) <= 0)
		return false;
	if (relay->phase == AWAIT_GREETING) {
		relay->phase = AWAIT_REQUEST;
		return send_whole(fd, SPAN("\5\0"));
	}
	if (floor->workload->refused) {
		send_whole(fd, SPAN("HTTP/1.1 403 Forbidden\r\nContent-Length: 0" HEAD_END));
		return false;
	}
	relay->phase = AWAIT_ORIGIN;
	return dial(floor, relay);
}

static bool
confirm_tunnel(const struct floor *floor, struct relay *relay)
{
	const enum entrance entrance = floor->workload->entrance;

	relay->phase = RELAYING;
	if (entrance == BY_ABSOLUTE_FORM)
		return copy_bytes(&relay->client, &relay->origin, EPOLLRDHUP);
	return send_whole(relay->client.fd,
	    entrance == BY_SOCKS5 ? SPAN("\5\0\0\1\0\0\0\0\0\0")
				  : SPAN("HTTP/1.1 200 OK" HEAD_END));
}

static bool
advance(const struct floor *floor, struct side *side, uint32_t events)
{
	struct relay *relay = side->relay;

	if (relay->phase == RELAYING)
		return relay_bytes(floor, side, events);
	if (relay->phase == AWAIT_ORIGIN)
		return side == &relay->client || confirm_tunnel(floor, relay);
	return !(events & EPOLLIN) || answer_client(floor, relay);
}

static void
close_relay(struct floor *floor, struct relay *relay)
{
	close_side(floor, &relay->client);
	close_side(floor, &relay->origin);
	relay->phase = CLOSED;
	relay->next_closed = floor->closed;
	floor->closed = relay;
}

static void
accept_clients(struct floor *floor, int listener)
{
	static const enum phase first_phase[] = { [BY_CONNECT] = AWAIT_REQUEST,
		[BY_SOCKS5] = AWAIT_GREETING,
		[BY_ABSOLUTE_FORM] = AWAIT_ORIGIN };

	for (int fd; (fd = accept4(listener, NULL, NULL, SOCK_NONBLOCK)) >= 0;) {
		struct relay *relay = must_have(calloc(1, sizeof(*relay)));

		relay->phase = first_phase[floor->workload->entrance];
		open_side(floor, relay, &relay->client, fd);
		if (relay->phase == AWAIT_ORIGIN && !dial(floor, relay))
			close_relay(floor, relay);
	}
}

void
floor_serve(const struct workload *workload)
{
	struct floor floor = { workload, .epoll = new_epoll() };
	const int listener = listen_on(PROXY_PORT);

	watch(floor.epoll, listener, EPOLLIN, NULL);
	for (;;) {
		struct epoll_event events[EVENT_BATCH];
		const int count = epoll_wait(floor.epoll, events, EVENT_BATCH, -1);

		for (int i = 0; i < count; i++) {
			struct side *side = events[i].data.ptr;

			if (side == NULL)
				accept_clients(&floor, listener);
			else if (side->relay->phase != CLOSED &&
			    !advance(&floor, side, events[i].events))
				close_relay(&floor, side->relay);
		}
		for (struct relay *relay; (relay = floor.closed) != NULL; free(relay))
			floor.closed = relay->next_closed;
	}
}
