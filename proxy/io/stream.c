#include "proxy/io/stream.h"

#include <errno.h>
#include <linux/sockios.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/report.h"
#include "proxy/io/pipe.h"

#define STREAM_EVENTS (EPOLLIN | EPOLLOUT | EPOLLRDHUP | EPOLLPRI | EPOLLET)

static void
on_ready(struct watch *watch, uint32_t events)
{
	struct stream *stream = CONTAINER_OF(watch, struct stream, watch);

	stream->readable |= (events & (EPOLLIN | EPOLLHUP | EPOLLERR)) != 0;
	stream->writable |= (events & (EPOLLOUT | EPOLLHUP | EPOLLERR)) != 0;
	stream->hung_up |= (events & (EPOLLRDHUP | EPOLLHUP | EPOLLERR)) != 0;
	stream->urgent |= (events & EPOLLPRI) != 0;
	stream->failed |= (events & EPOLLERR) != 0;
	stream->wake(stream);
}

struct stream *
stream_open(struct loop *loop, int fd)
{
	struct stream *stream = malloc(sizeof(*stream));

	if (stream == NULL || !loop_watch(loop, EPOLL_CTL_ADD, fd, &stream->watch, STREAM_EVENTS)) {
		free(stream);
		close(fd);
		return NULL;
	}
	*stream = (struct stream){ .watch = { on_ready }, .loop = loop, .fd = fd };
	list_append(&loop->streams, &stream->link);
	return stream;
}

void
stream_close(struct stream *stream)
{
	if (stream == NULL)
		return;
	struct loop *loop = stream->loop;
	if (loop->scratch_user == stream)
		loop->scratch_user = NULL;
	if (stream->is_client)
		atomic_fetch_sub_explicit(loop->client_count, 1, memory_order_relaxed);
	loop_forget(loop, &stream->watch);
	list_remove(&stream->link);
	close(stream->fd);
	pipe_release(stream->pipe);
	buffer_free(&stream->held);
	buffer_free(&stream->output);
	free(stream);
}

void
stream_reset(struct stream *stream)
{
	const struct linger abortive = { .l_onoff = 1, .l_linger = 0 };

	if (stream != NULL)
		setsockopt(stream->fd, SOL_SOCKET, SO_LINGER, &abortive, sizeof(abortive));
	stream_close(stream);
}

/* Memory ran out and bytes were lost, so every later read and write must fail. */
static void
abandon(struct stream *stream)
{
	stream->failed = stream->held.failed = true;
	stream->input = SPAN("");
	stream_yield(stream);
}

/* Moves a stream's untaken input to the start of its own memory, and adds `more`. */
static bool
hold_input(struct stream *stream, struct span more)
{
	struct buffer *held = &stream->held;

	if (stream->loop->scratch_user == stream) {
		stream->loop->scratch_user = NULL;
		held->len = 0;
		buffer_add(held, stream->input);
	} else if (stream->input.data != held->data) {
		memmove(held->data, stream->input.data, stream->input.len);
		held->len = stream->input.len;
	}
	buffer_add(held, more);
	stream->input = buffer_span(held);
	if (held->failed)
		abandon(stream);
	return !held->failed;
}

/* Most input is taken before the next read, and so is never copied. */
static void
free_scratch(struct loop *loop)
{
	if (loop->scratch_user != NULL && loop->scratch_user->input.len > 0)
		hold_input(loop->scratch_user, SPAN(""));
	loop->scratch_user = NULL;
}

enum io
stream_fault(struct stream *stream, bool *is_ready, int error)
{
	if (error == EAGAIN) {
		*is_ready = false;
		return IO_WAIT;
	}
	/* The kernel reports a reset once, as EPIPE if the peer had ended its output before. */
	stream->cut |= error != EPIPE;
	stream->failed = stream->hung_up = stream->readable = true;
	return IO_FAILED;
}

enum io
stream_fill(struct stream *stream)
{
	struct loop *loop = stream->loop;

	if (stream->held.failed || loop->stopping)
		return IO_FAILED;
	if (stream->input.len == 0 && stream->held.data != NULL)
		buffer_free(&stream->held);
	if (!stream->readable)
		return IO_WAIT;
	free_scratch(loop);
	if (stream->held.failed)
		return IO_FAILED;
	const ssize_t len = recv(stream->fd, loop->scratch, sizeof(loop->scratch), 0);
	if (len < 0)
		return stream_fault(stream, &stream->readable, errno);
	if (len == 0)
		return stream->cut ? IO_FAILED : IO_END;

	const struct span got = { loop->scratch, (size_t)len };
	/* A short read emptied the socket, which saves the call that would say so. */
	if (got.len < sizeof(loop->scratch) && !stream->hung_up && !stream->urgent)
		stream->readable = false;
	if (stream->meter != NULL)
		stream->meter->received += got.len;
	if (stream->input.len > 0)
		return hold_input(stream, got) ? IO_DONE : IO_FAILED;
	stream->input = got;
	loop->scratch_user = stream;
	return IO_DONE;
}

static ssize_t
send_both(int fd, struct span first, struct span second)
{
	struct iovec parts[] = { { (void *)first.data, first.len },
		{ (void *)second.data, second.len } };

	if (first.len > 0 && second.len > 0)
		return sendmsg(fd, &(struct msghdr){ .msg_iov = parts, .msg_iovlen = 2 }, 0);
	return first.len > 0 ? send(fd, first.data, first.len, 0)
			     : send(fd, second.data, second.len, 0);
}

/* Makes one attempt, and takes what it sent from the output and then from *bytes. */
static void
send_some(struct stream *stream, struct span *bytes)
{
	struct span queued = buffer_span(&stream->output);

	take_skip(&queued, stream->output_sent);
	const ssize_t result = send_both(stream->fd, queued, *bytes);
	if (result < 0) {
		stream_fault(stream, &stream->writable, errno);
		return;
	}
	const size_t sent = (size_t)result;
	if (stream->meter != NULL)
		stream->meter->sent += sent;
	if (sent < queued.len) {
		stream->output_sent += sent;
		return;
	}
	take_skip(bytes, sent - queued.len);
	buffer_free(&stream->output);
	stream->output_sent = 0;
}

enum io
stream_write(struct stream *stream, struct span bytes)
{
	if (stream->output.failed && !stream->failed)
		abandon(stream);
	while ((stream->output.len > 0 || bytes.len > 0) && stream->writable && !stream->failed)
		send_some(stream, &bytes);
	if (stream->failed)
		return IO_FAILED;
	buffer_add(&stream->output, bytes);
	if (stream->output.failed) {
		abandon(stream);
		return IO_FAILED;
	}
	return stream->output.len > 0 ? IO_WAIT : IO_DONE;
}

enum io
stream_flush(struct stream *stream)
{
	return stream_write(stream, SPAN(""));
}

void
stream_yield(struct stream *stream)
{
	/* Modifying an edge-triggered watch reports the socket's present state anew. */
	loop_watch(stream->loop, EPOLL_CTL_MOD, stream->fd, &stream->watch, STREAM_EVENTS);
}

static size_t
queue_length(int fd, unsigned long request)
{
	int len = 0;

	return ioctl(fd, request, &len) == 0 ? (size_t)len : 0;
}

size_t
stream_undelivered(const struct stream *stream)
{
	return stream->output.len - stream->output_sent + (stream->pipe ? stream->pipe->len : 0) +
	    queue_length(stream->fd, SIOCOUTQ);
}

static void
set_option(int fd, int level, int name, int value)
{
	setsockopt(fd, level, name, &value, sizeof(value));
}

void
socket_disable_delay(int fd)
{
	set_option(fd, IPPROTO_TCP, TCP_NODELAY, 1);
}

void
socket_probe_peer(int fd)
{
	set_option(fd, IPPROTO_TCP, TCP_KEEPIDLE, 60);
	set_option(fd, IPPROTO_TCP, TCP_KEEPINTVL, 15);
	set_option(fd, IPPROTO_TCP, TCP_KEEPCNT, 8);
	set_option(fd, SOL_SOCKET, SO_KEEPALIVE, 1);
}

static bool
has_upload(const struct stream *stream)
{
	if (stream->failed)
		return false;
	if (stream->is_client)
		return !stream->hung_up || stream->holds_request || stream->input.len > 0 ||
		    queue_length(stream->fd, SIOCINQ) > 0;
	/* The kernel counts a SYN or a FIN as one byte, and needs no help with either. */
	return stream_undelivered(stream) > 1;
}

bool
streams_have_uploads(const struct loop *loop)
{
	for (struct link *at = loop->streams.next; at != &loop->streams; at = at->next)
		if (has_upload(CONTAINER_OF(at, struct stream, link)))
			return true;
	return false;
}

void
streams_abort(struct loop *loop)
{
	for (struct link *at = loop->streams.next; at != &loop->streams; at = at->next)
		CONTAINER_OF(at, struct stream, link)->failed = true;
	while (!list_is_empty(&loop->streams)) {
		struct link *first = loop->streams.next;
		struct stream *stream = CONTAINER_OF(first, struct stream, link);
		stream->wake(stream);
		INVARIANT(loop->streams.next != first);
	}
	pipes_close(loop);
}
