#include "proxy/http/server.h"

#include <stdlib.h>

#include "proxy/http/exchange.h"
#include "proxy/http/reply.h"
#include "proxy/io/closer.h"
#include "proxy/tunnel.h"
#include "proxy/wire/target.h"

enum {
	HTTP_PORT = 80,
};

struct session {
	struct http1 client;
	bool is_tunnelled;
	struct pass *pass;	 /* the tunnel's, or that of the request being served */
	struct upstream *parked; /* between requests, one that is this client's alone */
	bool is_exchanging, is_reading_head;
	struct exchange exchange;
	struct timer timer;
};

/* Whether the session still exists, and has more to do right now. */
enum step {
	STEP_AGAIN,
	STEP_STOP,
};

/* Frees all but the client's stream, which it returns. */
static struct stream *
free_session(struct session *session)
{
	struct stream *client = session->client.stream;

	timer_stop(&session->timer);
	gate_close(session->pass);
	upstream_close(session->parked);
	http1_parser_clear(&session->client.parser);
	free(session);
	return client;
}

static enum step
finish(struct session *session, enum ending ending)
{
	stream_finish(free_session(session), ending);
	return STEP_STOP;
}

static bool
wants_body(const struct session *session)
{
	return !span_equal(session->client.parser.head.method, SPAN("HEAD"));
}

static enum step
reject(struct session *session, unsigned status, const char *cause)
{
	if (session->pass != NULL)
		gate_note_error(session->pass, cause);
	reply_error(&session->client.stream->output, &(struct http_error){ status, cause },
	    wants_body(session));
	return finish(session, ENDING_LINGER);
}

static enum step
refuse(struct session *session, const struct failure *failure)
{
	const bool has_body = session->client.parser.head.framing != FRAMING_NONE;

	reply_failure(&session->client.stream->output, failure, wants_body(session));
	return finish(session, has_body ? ENDING_LINGER : ENDING_PLAIN);
}

static void
answer_connect(struct stream *client, const struct failure *failure)
{
	if (failure != NULL)
		reply_failure(&client->output, failure, true);
	else
		buffer_add(&client->output, SPAN("HTTP/1.1 200 Connection Established\r\n\r\n"));
}

/* Sets *port unless the authority has none. Judging the host is left to the gate. */
static bool
split_authority(struct span authority, struct span *host, uint16_t *port)
{
	struct span digits;

	authority_split(authority, host, &digits);
	return (!span_contains(*host, SPAN(":")) || host->data[0] == '[') &&
	    (digits.len > 0 ? port_parse(digits, port) : *port != 0);
}

static enum step
serve_connect(struct session *session, const struct http_head *request)
{
	struct failure failure;
	struct span host;
	uint16_t port = 0;

	if (session->is_tunnelled)
		return reject(session, 400, "CONNECT inside a tunnel to port 80");
	if (request->framing != FRAMING_NONE || !split_authority(request->target, &host, &port))
		return reject(session, 400, "CONNECT takes HOST:PORT, and no body");

	struct pass *pass =
	    gate_admit_text(worker_of(session->client.stream), VIA_CONNECT, host, port, &failure);
	if (pass == NULL)
		return refuse(session, &failure);
	tunnel_open(free_session(session), pass, answer_connect);
	return STEP_STOP;
}

/* After an upgrade to HTTP/2 or TLS, requests could name any host unseen. */
static bool
upgrade_hides_hosts(struct span protocols)
{
	for (struct span protocol; take_item(&protocols, ',', &protocol);) {
		protocol = span_trim(protocol);
		if (take_prefix(&protocol, SPAN("h2")) || take_prefix(&protocol, SPAN("HTTP")) ||
		    take_prefix(&protocol, SPAN("TLS")))
			return true;
	}
	return false;
}

static enum step
start_exchange(struct session *session, struct http_head *request)
{
	if (upgrade_hides_hosts(request->upgrade))
		request->upgrade = SPAN("");
	if (session->parked != NULL &&
	    !destination_equal(&session->parked->to, pass_destination(session->pass))) {
		upstream_close(session->parked);
		session->parked = NULL;
	}
	session->exchange = (struct exchange){
		.client = &session->client,
		.pass = session->pass,
		.upstream = session->parked,
		.is_tunnelled = session->is_tunnelled,
	};
	session->parked = NULL;
	session->is_exchanging = true;
	exchange_start(&session->exchange);
	return STEP_AGAIN;
}

static enum step
admit(struct session *session, struct http_head *request)
{
	struct failure failure;
	struct span host;
	uint16_t port = HTTP_PORT;

	if (!split_authority(request->authority, &host, &port))
		return reject(session, 400, "the host has a malformed port");
	if (!session->is_tunnelled)
		session->pass = gate_admit_text(
		    worker_of(session->client.stream), VIA_HTTP, host, port, &failure);
	if (session->pass == NULL ||
	    (session->is_tunnelled && !gate_check_inner(session->pass, host, &failure)))
		return refuse(session, &failure);
	return start_exchange(session, request);
}

static enum step
serve_request(struct session *session, struct http_head *request)
{
	struct http_target target;

	if (span_equal(request->method, SPAN("CONNECT")))
		return serve_connect(session, request);

	const char *problem = target_parse(request->target, &target);
	if (problem != NULL)
		return reject(session, 400, problem);
	request->target = target.path;
	if (target.scheme.len > 0) {
		if (!span_equal_nocase(target.scheme, SPAN("http")))
			return reject(
			    session, 501, "only http URLs are fetched; use CONNECT for the rest");
		request->authority = target.authority; /* RFC 9112 3.2.2 */
	} else if (!session->is_tunnelled) {
		return reject(
		    session, 400, "this is a proxy, which takes absolute URLs and CONNECT");
	} else if (request->authority.len == 0) {
		if (!request->is_http10)
			return reject(session, 400, "no Host field");
		request->authority = host_span(&pass_destination(session->pass)->host);
	}
	return admit(session, request);
}

static void
on_head_timeout(struct timer *timer)
{
	reject(CONTAINER_OF(timer, struct session, timer), 408,
	    "no whole head within limits.headTimeoutMs");
}

static void
on_idle_timeout(struct timer *timer)
{
	finish(CONTAINER_OF(timer, struct session, timer), ENDING_PLAIN);
}

static void
await_request(struct session *session)
{
	struct loop *loop = session->client.stream->loop;

	if (session->client.parser.phase == HTTP1_HEAD && !session->is_reading_head) {
		session->is_reading_head = true;
		timer_start(loop, &session->timer, TIMEOUT_HEAD, on_head_timeout);
	} else if (!session->is_tunnelled && !timer_is_running(&session->timer)) {
		timer_start(loop, &session->timer, TIMEOUT_IDLE, on_idle_timeout);
	}
}

static enum step
read_request(struct session *session)
{
	struct http1 *client = &session->client;

	/* A client that does not read its responses gets no more of them. */
	const enum io output = stream_flush(client->stream);
	if (output == IO_FAILED)
		return finish(session, ENDING_RESET);
	if (output == IO_WAIT)
		return STEP_STOP;
	if (session->parked != NULL && upstream_is_spent(session->parked)) {
		if (session->is_tunnelled)
			return finish(session, ENDING_LINGER);
		upstream_close(session->parked);
		session->parked = NULL;
	}
	switch (http1_receive(client)) {
	case PART_NONE:
		await_request(session);
		return STEP_STOP;
	case PART_HEAD:
		timer_stop(&session->timer);
		session->is_reading_head = false;
		return serve_request(session, &client->parser.head);
	case PART_FAILED:
		return reject(session, client->parser.error.status, client->parser.error.cause);
	default:
		return finish(session, ENDING_PLAIN);
	}
}

static enum step
switch_protocols(struct session *session, struct upstream *upstream)
{
	struct pass *pass = session->pass;

	session->pass = NULL;
	tunnel_join(free_session(session), upstream_unwrap(upstream), pass);
	return STEP_STOP;
}

static stream_wake on_wake;

static void
keep_upstream(struct session *session, struct upstream *upstream)
{
	if (upstream->is_private) {
		session->parked = upstream;
		stream_own(upstream->http.stream, on_wake, session);
	} else {
		pool_put(upstream);
	}
}

static enum step
run_exchange(struct session *session)
{
	const enum exchange_state state = exchange_pump(&session->exchange);

	if (state == EXCHANGE_RUNNING)
		return STEP_STOP;
	session->is_exchanging = false;
	struct upstream *upstream = exchange_end(&session->exchange);
	if (state == EXCHANGE_UPGRADED)
		return switch_protocols(session, upstream);
	if (!session->is_tunnelled) {
		gate_close(session->pass);
		session->pass = NULL;
	}
	if (upstream != NULL)
		keep_upstream(session, upstream);
	if (state == EXCHANGE_CUT)
		return finish(session, ENDING_RESET);

	const bool client_is_done =
	    !session->client.parser.head.keep_alive && session->exchange.request == MESSAGE_ENDED;
	if (state == EXCHANGE_LAST || (session->is_tunnelled && upstream == NULL))
		return finish(session, client_is_done ? ENDING_PLAIN : ENDING_LINGER);
	http1_parser_clear(&session->client.parser);
	return STEP_AGAIN;
}

static void
on_wake(struct stream *stream)
{
	struct session *session = stream->owner;

	while (
	    (session->is_exchanging ? run_exchange(session) : read_request(session)) == STEP_AGAIN)
		continue;
}

static struct session *
new_session(struct stream *client)
{
	struct session *session = malloc(sizeof(*session));

	if (session == NULL)
		return NULL;
	*session = (struct session){ 0 };
	http1_init(&session->client, client, true);
	stream_own(client, on_wake, session);
	return session;
}

void
http_serve(struct stream *client)
{
	if (new_session(client) != NULL)
		on_wake(client);
	else
		stream_reset(client);
}

void
http_serve_tunnel(struct stream *client, struct stream *origin, struct pass *pass)
{
	gate_meter(pass, NULL);
	struct upstream *upstream = upstream_new(origin, pass_destination(pass));
	struct session *session = upstream != NULL ? new_session(client) : NULL;

	if (session == NULL) {
		gate_close(pass);
		upstream_close(upstream);
		stream_reset(client);
		return;
	}
	session->is_tunnelled = upstream->is_private = true;
	session->pass = pass;
	keep_upstream(session, upstream);
	on_wake(client);
}
