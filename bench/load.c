#include "bench/load.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/report.h"
#include "bench/tls.h"
#include "bench/wire.h"

enum {
	MAX_ERRORS = 1000,
	GRACE_SECONDS = 10,
	MAX_HEAD_SIZE = 8192,
	SOCKS_IPV4_REPLY_SIZE = 10,
};

/* The size of a body that ends with the connection. */
static const uint64_t until_close = UINT64_MAX;

enum awaited {
	AWAIT_CONNECTION,
	AWAIT_SOCKS_METHOD,
	AWAIT_SOCKS_REPLY,
	AWAIT_TUNNEL,
	AWAIT_HANDSHAKE,
	AWAIT_HEAD,
	AWAIT_BODY,
};

struct client {
	struct link link;
	enum awaited awaited;
	struct buffer partial; /* the start of a message that arrived in pieces */
	uint64_t body_received, body_size;
};

struct load {
	const struct workload *workload;
	struct buffer tunnel_request, request;
	SSL_CTX *tls; /* NULL in the clear */
	int epoll;
	unsigned connected;
	uint64_t requests_left;
	struct load_result result;
};

void
errors_add(struct errors *total, struct errors more)
{
	if (total->count == 0)
		total->first = more.first;
	total->count += more.count;
}

static void
count_error(struct load *load, const char *cause)
{
	errors_add(&load->result.errors, (struct errors){ 1, cause });
	if (load->result.errors.count >= MAX_ERRORS)
		load->requests_left = 0;
}

static void
connect_client(struct load *load, struct client *client)
{
	client->link.fd = -1;
	while (client->link.fd < 0 && load->requests_left > 0) {
		load->requests_left--;
		if ((client->link.fd = start_connection(PROXY_PORT)) < 0)
			count_error(load, "cannot connect");
	}
	if (client->link.fd < 0)
		return;
	client->awaited = AWAIT_CONNECTION;
	client->partial.len = 0;
	load->connected++;
	watch(load->epoll, client->link.fd, EPOLLIN | EPOLLOUT | EPOLLRDHUP | EPOLLET, client);
}

static const char *
host_of(const struct workload *workload)
{
	if (workload->host != NULL)
		return workload->host;
	return workload->refused ? REFUSED_HOST : ALLOWED_HOST;
}

/* Each function from here to `receive` returns the cause of a failure, or NULL. */
static const char *
ask(struct client *client, struct span message, enum awaited answer)
{
	client->awaited = answer;
	return link_send(&client->link, message, SPAN("")) == (ssize_t)message.len ? NULL
										   : "cannot send";
}

static const char *
send_request(const struct load *load, struct client *client)
{
	return ask(client, buffer_span(&load->request), AWAIT_HEAD);
}

static const char *
shake_hands(const struct load *load, struct client *client)
{
	client->awaited = AWAIT_HANDSHAKE;
	if (link_handshake(&client->link) > 0)
		return send_request(load, client);
	if (errno == EAGAIN)
		return NULL;
	const long verdict = SSL_get_verify_result(client->link.tls);
	return verdict == X509_V_OK ? "handshake failed" : X509_verify_cert_error_string(verdict);
}

static const char *
enter_tunnel(const struct load *load, struct client *client)
{
	if (load->tls == NULL)
		return send_request(load, client);
	link_connect_tls(&client->link, load->tls, host_of(load->workload));
	return shake_hands(load, client);
}

static const char *
greet(const struct load *load, struct client *client)
{
	const struct workload *workload = load->workload;

	if (workload->entrance == BY_SOCKS5)
		return ask(client, SPAN("\5\1\0"), AWAIT_SOCKS_METHOD);
	if (workload->entrance == BY_CONNECT)
		return ask(client, buffer_span(&load->tunnel_request),
		    workload->refused ? AWAIT_HEAD : AWAIT_TUNNEL);
	return send_request(load, client);
}

static bool
take_head(struct span *in, struct span *head)
{
	const char *end = memmem(in->data, in->len, HEAD_END, strlen(HEAD_END));

	return end != NULL && take_span(in, (size_t)(end - in->data) + strlen(HEAD_END), head);
}

/* Fails while the message is incomplete. */
static bool
take_message(struct span *in, enum awaited awaited, struct span *message)
{
	if (awaited == AWAIT_SOCKS_METHOD)
		return take_span(in, 2, message);
	if (awaited == AWAIT_SOCKS_REPLY)
		return take_span(in, SOCKS_IPV4_REPLY_SIZE, message);
	return awaited == AWAIT_BODY ? take_span(in, in->len, message) : take_head(in, message);
}

static bool
has_status(struct span head, struct span status)
{
	return take_prefix(&head, SPAN("HTTP/1.")) && take_skip(&head, strlen("1 ")) &&
	    take_prefix(&head, status);
}

static uint64_t
content_length(struct span head)
{
	uint64_t length;

	for (struct span line; take_item(&head, '\n', &line);)
		if (take_prefix(&line, SPAN("Content-Length:")) &&
		    span_to_number(span_trim(line), BULK_SIZE, &length))
			return length;
	return until_close;
}

static const char *
check_head(const struct workload *workload, struct client *client, struct span head)
{
	client->awaited = AWAIT_BODY;
	client->body_received = 0;
	client->body_size = content_length(head);
	if (workload->refused)
		return has_status(head, SPAN("403")) ? NULL : "status is not 403";
	if (!has_status(head, SPAN("200")))
		return "status is not 200";
	return client->body_size == (workload->bulk ? BULK_SIZE : SMALL_SIZE) ? NULL
									      : "wrong length";
}

static const char *
check_body(const struct workload *workload, struct client *client, struct span piece)
{
	const struct span expected = body_piece(client->body_received, piece.len);

	client->body_received += piece.len;
	if (client->body_received > client->body_size)
		return "body is too long";
	return workload->refused || span_equal(piece, expected) ? NULL : "wrong body";
}

static const char *
handle_message(const struct load *load, struct client *client, struct span message)
{
	switch (client->awaited) {
	case AWAIT_SOCKS_METHOD:
		if (!span_equal(message, SPAN("\5\0")))
			return "wrong SOCKS method";
		return ask(client, buffer_span(&load->tunnel_request), AWAIT_SOCKS_REPLY);
	case AWAIT_SOCKS_REPLY:
		if (!take_prefix(&message, SPAN("\5\0\0\1")))
			return "SOCKS tunnel refused";
		return enter_tunnel(load, client);
	case AWAIT_TUNNEL:
		return has_status(message, SPAN("200")) ? enter_tunnel(load, client)
							: "CONNECT refused";
	case AWAIT_HEAD:
		return check_head(load->workload, client, message);
	default:
		return check_body(load->workload, client, message);
	}
}

static const char *
handle_bytes(const struct load *load, struct client *client, struct span in)
{
	const bool continues = client->partial.len > 0;
	const char *failure = NULL;

	if (continues) {
		buffer_add(&client->partial, in);
		in = buffer_span(&client->partial);
	}
	for (struct span message;
	     failure == NULL && in.len > 0 && take_message(&in, client->awaited, &message);)
		failure = handle_message(load, client, message);
	if (continues) {
		memmove(client->partial.data, in.data, in.len);
		client->partial.len = in.len;
	} else if (in.len > 0) {
		buffer_add(&client->partial, in);
	}
	return failure == NULL && in.len > MAX_HEAD_SIZE ? "head is too long" : failure;
}

static bool
has_whole_reply(const struct client *client)
{
	return client->awaited == AWAIT_BODY && client->body_received == client->body_size;
}

static const char *
receive(const struct load *load, struct client *client, uint32_t events)
{
	static char bytes[BODY_PIECE_SIZE - MAX_HEAD_SIZE];

	while (!has_whole_reply(client)) {
		const ssize_t got = link_receive(&client->link, bytes, sizeof(bytes));

		if (got < 0)
			return errno == EAGAIN ? NULL : "connection reset";
		if (got == 0) {
			if (client->awaited != AWAIT_BODY || client->body_size != until_close)
				return "closed early";
			client->body_size = client->body_received;
		}
		const char *failure =
		    handle_bytes(load, client, (struct span){ bytes, (size_t)got });
		if (failure != NULL || client->awaited == AWAIT_HANDSHAKE)
			return failure;
		/* With TLS, a short read is one record, and more may be waiting. */
		if (load->tls == NULL && (size_t)got < sizeof(bytes) && !(events & EPOLLRDHUP))
			return NULL;
	}
	return NULL;
}

static void
serve_client(struct load *load, struct client *client, uint32_t events)
{
	const enum afterwards afterwards = load->workload->afterwards;
	const char *failure = NULL;

	if (client->awaited == AWAIT_CONNECTION)
		failure = greet(load, client);
	else if (client->awaited == AWAIT_HANDSHAKE)
		failure = shake_hands(load, client);
	else if (events & EPOLLIN)
		failure = receive(load, client, events);

	if (failure == NULL) {
		if (!has_whole_reply(client))
			return;
		load->result.replies++;
		if (afterwards == THEN_REUSE && load->requests_left > 0) {
			load->requests_left--;
			if ((failure = send_request(load, client)) == NULL)
				return;
		}
	}
	if (failure != NULL)
		count_error(load, failure);
	if (failure == NULL && afterwards == THEN_HOLD) {
		epoll_ctl(load->epoll, EPOLL_CTL_DEL, client->link.fd, NULL);
		buffer_add_bytes(&load->result.held, &client->link.fd, sizeof(client->link.fd));
	} else {
		link_close(&client->link);
	}
	load->connected--;
	connect_client(load, client);
}

static void
compose_requests(struct load *load)
{
	const struct workload *workload = load->workload;
	const char *host = host_of(workload);
	const uint16_t port = load->tls != NULL ? TLS_ORIGIN_PORT : ORIGIN_PORT;
	struct buffer *tunnel = &load->tunnel_request;

	if (workload->entrance == BY_SOCKS5) {
		buffer_add(tunnel, SPAN("\5\1\0\3"));
		buffer_add_u8(tunnel, (uint8_t)strlen(host));
		buffer_add(tunnel, span_of(host));
		buffer_add_u16(tunnel, port);
	} else {
		buffer_printf(tunnel, "CONNECT %s:%d HTTP/1.1\r\nHost: %s:%d" HEAD_END, host, port,
		    host, port);
	}
	buffer_add(&load->request, SPAN("GET "));
	if (workload->entrance == BY_ABSOLUTE_FORM)
		buffer_printf(&load->request, "http://%s:%d", host, port);
	buffer_printf(&load->request,
	    "%s HTTP/1.1\r\nHost: %s:%d\r\nUser-Agent: weir-bench\r\nAccept: */*" HEAD_END,
	    workload->bulk ? BULK_PATH : SMALL_PATH, host, port);
}

struct load_result
load_run(const struct workload *workload, double seconds, uint64_t max_requests)
{
	struct load load = { workload, .epoll = new_epoll(), .requests_left = max_requests };
	struct client *clients = must_have(calloc(workload->clients, sizeof(*clients)));
	const double deadline = now() + seconds;

	if (workload->ca_path != NULL)
		load.tls = tls_client_context(workload->ca_path);
	compose_requests(&load);
	for (unsigned i = 0; i < workload->clients; i++)
		connect_client(&load, &clients[i]);
	while (load.connected > 0 && now() < deadline + GRACE_SECONDS) {
		struct epoll_event events[EVENT_BATCH];
		const int count = epoll_wait(load.epoll, events, EVENT_BATCH, 100);

		if (now() >= deadline)
			load.requests_left = 0;
		for (int i = 0; i < count; i++)
			serve_client(&load, events[i].data.ptr, events[i].events);
	}
	for (unsigned i = 0; i < workload->clients; i++) {
		if (clients[i].link.fd >= 0) {
			count_error(&load, "timed out");
			link_close(&clients[i].link);
		}
		buffer_free(&clients[i].partial);
	}
	free(clients);
	close(load.epoll);
	SSL_CTX_free(load.tls);
	buffer_free(&load.tunnel_request);
	buffer_free(&load.request);
	return load.result;
}

void
load_release(struct load_result *result)
{
	for (size_t i = 0; i < BUFFER_COUNT(&result->held, int); i++) {
		const int fd = BUFFER_ITEMS(&result->held, int)[i];
		char byte;

		if (recv(fd, &byte, 1, 0) >= 0 || errno != EAGAIN)
			errors_add(&result->errors, (struct errors){ 1, "idle tunnel was cut" });
		close(fd);
	}
	buffer_free(&result->held);
}
