#include "proxy/http/exchange.h"

#include <errno.h>

#include "proxy/http/reply.h"

enum {
	PARTS_PER_TURN = 64,
};

static struct http_head *
request_of(const struct exchange *exchange)
{
	return &exchange->client->parser.head;
}

static bool
wants_body(const struct exchange *exchange)
{
	return !span_equal(request_of(exchange)->method, SPAN("HEAD"));
}

/* RFC 9110 9.2.2. A body is streamed, so it cannot be sent again. */
static bool
is_repeatable(const struct http_head *request)
{
	static const char *const idempotent[] = { "GET", "HEAD", "OPTIONS", "DELETE", "PUT",
		"TRACE" };

	for (size_t i = 0; i < COUNT_OF(idempotent); i++)
		if (span_equal(request->method, span_of(idempotent[i])))
			return request->framing == FRAMING_NONE;
	return false;
}

/* These schemes log in a connection rather than a request, so no other client may get it. */
static bool
authenticates_connection(const struct http_head *request)
{
	for (size_t i = 0; i < head_field_count(request); i++) {
		struct http_field field = head_fields(request)[i];
		if (field.kind == FIELD_AUTHORIZATION &&
		    (take_prefix(&field.value, SPAN("NTLM")) ||
			take_prefix(&field.value, SPAN("Negotiate"))))
			return true;
	}
	return false;
}

static void
fail_with_error(struct exchange *exchange, struct http_error error)
{
	gate_note_error(exchange->pass, error.cause);
	exchange->keeps_upstream = false;
	exchange->state = exchange->response == MESSAGE_STREAMING ? EXCHANGE_CUT : EXCHANGE_LAST;
	if (exchange->response == MESSAGE_AWAITED)
		reply_error(&exchange->client->stream->output, &error, wants_body(exchange));
}

static void
fail_to_connect(struct exchange *exchange, const struct failure *failure)
{
	reply_failure(&exchange->client->stream->output, failure, wants_body(exchange));
	exchange->state = EXCHANGE_LAST;
}

static void
wake_client(const struct exchange *exchange)
{
	struct stream *client = exchange->client->stream;

	client->wake(client);
}

static void
on_origin_wake(struct stream *origin)
{
	wake_client(origin->owner);
}

static void
send_request_head(struct exchange *exchange)
{
	struct upstream *upstream = exchange->upstream;
	struct http_head head = *request_of(exchange);

	/* A tunnel's origin lasts just as long as its client. */
	head.keep_alive |= !exchange->is_tunnelled;
	upstream->is_private |= authenticates_connection(&head);
	stream_own(upstream->http.stream, on_origin_wake, exchange);
	gate_meter(exchange->pass, upstream->http.stream);
	http1_send_request(&upstream->http, &head, pass_route(exchange->pass) == ROUTE_FORWARD);
	if (exchange->request == MESSAGE_AWAITED)
		exchange->request = MESSAGE_STREAMING;
}

static void
on_dialled(void *owner, struct stream *origin, const struct failure *failure)
{
	struct exchange *exchange = owner;
	const struct destination *to = pass_destination(exchange->pass);
	struct failure no_memory;

	exchange->dial = NULL;
	if (origin == NULL) {
		fail_to_connect(exchange, failure);
	} else if ((exchange->upstream = upstream_new(origin, to)) == NULL) {
		failure_from_errno(&no_memory, to, ENOMEM);
		fail_to_connect(exchange, &no_memory);
	} else {
		send_request_head(exchange);
	}
	wake_client(exchange);
}

static void
dial(struct exchange *exchange)
{
	struct failure failure;

	exchange->dial = dial_start(exchange->pass, on_dialled, exchange, &failure);
	if (exchange->dial == NULL)
		fail_to_connect(exchange, &failure);
}

void
exchange_start(struct exchange *exchange)
{
	if (exchange->upstream == NULL)
		exchange->upstream = pool_take(exchange->pass, is_repeatable(request_of(exchange)));
	if (exchange->upstream != NULL)
		send_request_head(exchange);
	else
		dial(exchange);
}

/* Moves a body on until it ends, fails or has to wait, and returns which. */
static enum http_part
forward_body(struct http1 *from, struct http1 *to)
{
	for (int parts = 0; !http1_is_congested(to); parts++) {
		/* Only input that is still in the socket would wake us again. */
		if (parts >= PARTS_PER_TURN && from->stream->input.len == 0 &&
		    from->stream->readable && from->parser.phase == HTTP1_BODY) {
			stream_yield(from->stream);
			break;
		}
		const enum http_part part = http1_receive(from);
		if (part == PART_END)
			http1_send_end(to, &from->parser.trailers);
		if (part != PART_BODY)
			return part;
		http1_send_body(to, from->parser.body);
	}
	return PART_NONE;
}

/* The client may have left, or may only have half-closed. Which it is, the origin must decide. */
static void
pass_on_half_close(struct exchange *exchange)
{
	struct stream *client = exchange->client->stream;
	struct upstream *upstream = exchange->upstream;

	if (upstream->is_half_closed || !client->hung_up || client->input.len > 0 ||
	    stream_fill(client) != IO_END)
		return;
	shutdown(upstream->http.stream->fd, SHUT_WR);
	upstream->is_half_closed = true;
}

/* An origin that stops reading may still have answered, so its failure is left to the response. */
static void
pump_request(struct exchange *exchange)
{
	struct http1 *origin = &exchange->upstream->http;

	if (exchange->request == MESSAGE_STREAMING && !origin->stream->failed) {
		const enum http_part part = forward_body(exchange->client, origin);
		if (part == PART_FAILED) {
			fail_with_error(exchange, exchange->client->parser.error);
			return;
		}
		if (part == PART_END)
			exchange->request = MESSAGE_ENDED;
	}
	if (stream_flush(origin->stream) == IO_DONE && exchange->request == MESSAGE_ENDED)
		pass_on_half_close(exchange);
}

static void
drop_upstream(struct exchange *exchange)
{
	gate_meter(exchange->pass, NULL);
	struct stream *origin = upstream_unwrap(exchange->upstream);
	exchange->upstream = NULL;
	if (exchange->request == MESSAGE_ENDED)
		stream_close(origin);
	else
		stream_reset(origin);
}

static void
on_no_response(struct exchange *exchange)
{
	if (exchange->is_tunnelled) { /* the client knows best whether to try again */
		exchange->state = EXCHANGE_LAST;
	} else if (exchange->upstream->was_used && is_repeatable(request_of(exchange))) {
		drop_upstream(exchange);
		exchange->request = MESSAGE_ENDED;
		dial(exchange);
	} else {
		fail_with_error(
		    exchange, (struct http_error){ 502, "the origin closed without a response" });
	}
}

static void
forward_interim(struct exchange *exchange, struct http_head *head)
{
	head->keep_alive = true;
	head->has_length = false;
	if (head->status != 101) {
		if (!request_of(exchange)->is_http10)
			http1_send_response(exchange->client, head);
	} else if (request_of(exchange)->upgrade.len == 0 || head->upgrade.len == 0 ||
	    exchange->request != MESSAGE_ENDED) {
		fail_with_error(
		    exchange, (struct http_error){ 502, "the origin switched protocols unasked" });
	} else {
		http1_send_response(exchange->client, head);
		exchange->state = EXCHANGE_UPGRADED;
	}
}

static void
forward_final(struct exchange *exchange, struct http_head *head)
{
	exchange->keeps_upstream = head->keep_alive;
	/* After an early answer there is no telling whether the rest of the body will come. */
	head->keep_alive = request_of(exchange)->keep_alive && exchange->request == MESSAGE_ENDED &&
	    (head->keep_alive || !exchange->is_tunnelled);
	http1_send_response(exchange->client, head);
	exchange->keeps_client = head->keep_alive;
	exchange->response = MESSAGE_STREAMING;
}

static void
pump_response_head(struct exchange *exchange)
{
	struct http1 *origin = &exchange->upstream->http;
	enum http_part part;

	do {
		part = http1_is_congested(exchange->client) ? PART_NONE : http1_receive(origin);
		if (part == PART_CLOSED)
			on_no_response(exchange);
		else if (part == PART_FAILED)
			fail_with_error(
			    exchange, (struct http_error){ 502, origin->parser.error.cause });
		else if (part == PART_HEAD && origin->parser.head.status < 200)
			forward_interim(exchange, &origin->parser.head);
		else if (part == PART_HEAD)
			forward_final(exchange, &origin->parser.head);
	} while ((part == PART_HEAD || part == PART_END) && exchange->state == EXCHANGE_RUNNING &&
	    exchange->response == MESSAGE_AWAITED);
}

static void
pump_response_body(struct exchange *exchange)
{
	struct http1 *origin = &exchange->upstream->http;
	const enum http_part part = forward_body(origin, exchange->client);

	if (part == PART_END)
		exchange->response = MESSAGE_ENDED;
	else if (part == PART_FAILED)
		fail_with_error(exchange, (struct http_error){ 502, origin->parser.error.cause });
}

/* An origin may answer first and read the body afterwards, so the request runs to its end too. */
static void
check_completion(struct exchange *exchange)
{
	const struct stream *origin = exchange->upstream->http.stream;
	const bool is_sent = exchange->request == MESSAGE_ENDED && origin->output.len == 0;

	if (!is_sent && !origin->hung_up && !origin->failed)
		return;
	exchange->keeps_upstream &= is_sent;
	exchange->state = exchange->keeps_client ? EXCHANGE_COMPLETE : EXCHANGE_LAST;
}

static bool
is_live(const struct exchange *exchange)
{
	return exchange->state == EXCHANGE_RUNNING && exchange->upstream != NULL;
}

enum exchange_state
exchange_pump(struct exchange *exchange)
{
	struct stream *client = exchange->client->stream;

	if (is_live(exchange) && !client->failed)
		pump_request(exchange);
	if (is_live(exchange) && !client->failed && exchange->response == MESSAGE_AWAITED)
		pump_response_head(exchange);
	if (is_live(exchange) && !client->failed && exchange->response == MESSAGE_STREAMING)
		pump_response_body(exchange);
	if (is_live(exchange) && exchange->response == MESSAGE_ENDED)
		check_completion(exchange);
	if (exchange->state == EXCHANGE_RUNNING && stream_flush(client) == IO_FAILED) {
		gate_note_error(exchange->pass, "the client left");
		exchange->state = EXCHANGE_CUT;
	}
	client->holds_request = exchange->state == EXCHANGE_RUNNING && exchange->dial != NULL;
	return exchange->state;
}

struct upstream *
exchange_end(struct exchange *exchange)
{
	struct upstream *upstream = exchange->upstream;

	dial_cancel(exchange->dial);
	if (upstream == NULL || exchange->state == EXCHANGE_UPGRADED)
		return upstream;
	if (exchange->state == EXCHANGE_CUT || !exchange->keeps_upstream ||
	    upstream_is_spent(upstream)) {
		drop_upstream(exchange);
		return NULL;
	}
	http1_parser_clear(&upstream->http.parser);
	upstream->was_used = true;
	return upstream;
}
