#include "bench/origin.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/socket.h>

#include "base/buffer.h"
#include "base/report.h"
#include "bench/tls.h"
#include "bench/wire.h"

struct resource {
	struct buffer head;
	uint64_t size;
};

struct visitor {
	struct link link;
	struct span unsent_head;
	uint64_t body_sent, body_size;
	size_t request_len;
	char request[1024];
};

static struct resource small, last, bulk, huge;

static struct resource
resource_of_size(unsigned size, const char *extra_fields)
{
	struct resource resource = { .size = size };

	buffer_printf(&resource.head,
	    "HTTP/1.1 200 OK\r\nServer: weir-bench\r\nDate: Thu, 01 Jan 2026 00:00:00 GMT\r\n"
	    "Content-Type: application/octet-stream\r\n%sContent-Length: %u" HEAD_END,
	    extra_fields, size);
	return resource;
}

static const struct resource *
resource_for(struct span request)
{
	take_prefix(&request, SPAN("GET "));
	const struct span target = take_before_any(&request, " ");

	if (span_contains(target, SPAN(BULK_PATH)))
		return &bulk;
	if (span_contains(target, SPAN(HUGE_PATH)))
		return &huge;
	return span_contains(target, SPAN(LAST_PATH)) ? &last : &small;
}

/* This and the next return false when the connection is over. */
static bool
read_request(struct visitor *visitor)
{
	struct span request;

	do {
		const size_t room = sizeof(visitor->request) - visitor->request_len;

		if (room == 0)
			return false;
		const ssize_t got =
		    link_receive(&visitor->link, visitor->request + visitor->request_len, room);
		if (got <= 0)
			return got < 0 && errno == EAGAIN;
		visitor->request_len += (size_t)got;
		request = (struct span){ visitor->request, visitor->request_len };
	} while (!take_suffix(&request, SPAN(HEAD_END)));

	const struct resource *resource = resource_for(request);
	*visitor = (struct visitor){ .link = visitor->link,
		.unsent_head = buffer_span(&resource->head),
		.body_size = resource->size };
	return true;
}

static bool
write_reply(struct visitor *visitor)
{
	while (visitor->body_sent < visitor->body_size) {
		const struct span head = visitor->unsent_head;
		const struct span body =
		    body_piece(visitor->body_sent, visitor->body_size - visitor->body_sent);
		const ssize_t sent = link_send(&visitor->link, head, body);

		if (sent < 0)
			return errno == EAGAIN;
		const size_t of_head = (size_t)sent < head.len ? (size_t)sent : head.len;
		take_skip(&visitor->unsent_head, of_head);
		visitor->body_sent += (size_t)sent - of_head;
	}
	return true;
}

static void
serve_visitor(struct visitor *visitor, uint32_t events)
{
	const bool open = (!(events & EPOLLIN) || read_request(visitor)) && write_reply(visitor);

	if (open && !(events & (EPOLLRDHUP | EPOLLERR)))
		return;
	link_close(&visitor->link);
	free(visitor);
}

static void
accept_visitors(int epoll, int listener, SSL_CTX *tls)
{
	for (int fd; (fd = accept4(listener, NULL, NULL, SOCK_NONBLOCK)) >= 0;) {
		struct visitor *visitor = must_have(calloc(1, sizeof(*visitor)));

		visitor->link.fd = fd;
		if (tls != NULL)
			link_accept_tls(&visitor->link, tls);
		watch(epoll, fd, EPOLLIN | EPOLLOUT | EPOLLRDHUP | EPOLLET, visitor);
	}
}

void
origin_serve(int listener, int tls_listener)
{
	SSL_CTX *tls = tls_origin_context();
	const int epoll = new_epoll();

	small = resource_of_size(SMALL_SIZE, "");
	last = resource_of_size(SMALL_SIZE, "Connection: close\r\n");
	bulk = resource_of_size(BULK_SIZE, "");
	huge = resource_of_size(HUGE_SIZE, "");
	watch(epoll, listener, EPOLLIN, NULL);
	watch(epoll, tls_listener, EPOLLIN, tls);
	for (;;) {
		struct epoll_event events[EVENT_BATCH];
		const int count = epoll_wait(epoll, events, EVENT_BATCH, -1);

		for (int i = 0; i < count; i++) {
			if (events[i].data.ptr == NULL)
				accept_visitors(epoll, listener, NULL);
			else if (events[i].data.ptr == tls)
				accept_visitors(epoll, tls_listener, tls);
			else
				serve_visitor(events[i].data.ptr, events[i].events);
		}
	}
}
