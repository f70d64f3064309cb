#include "proxy/tunnel.h"

#include <errno.h>
#include <stdlib.h>

#include "proxy/egress/dial.h"
#include "proxy/http/server.h"
#include "proxy/io/closer.h"
#include "proxy/io/flow.h"
#include "proxy/screen.h"

struct tunnel {
	struct stream *client, *origin;
	struct pass *pass;
	tunnel_answer *answer;
	struct dial *dial;
	bool is_screened; /* until then nothing goes up */
	struct hello *hello;
	struct flow up, down;
	struct timer timer; /* bounds a half-sent hello, then the last bytes after a failure */
};

/* The streams must be closed or handed on afterwards. */
static void
free_tunnel(struct tunnel *tunnel)
{
	timer_stop(&tunnel->timer);
	dial_cancel(tunnel->dial);
	screen_free(&tunnel->hello);
	gate_close(tunnel->pass);
	free(tunnel);
}

static void
reset(struct tunnel *tunnel)
{
	struct stream *client = tunnel->client, *origin = tunnel->origin;

	free_tunnel(tunnel);
	stream_reset(client);
	stream_reset(origin);
}

static void
on_timeout(struct timer *timer)
{
	struct tunnel *tunnel = CONTAINER_OF(timer, struct tunnel, timer);

	if (!tunnel->is_screened)
		gate_note_error(tunnel->pass, "no whole first message within limits.headTimeoutMs");
	reset(tunnel);
}

/* `inbound` is the flow that ran towards the stream. */
static void
close_side(struct stream *stream, const struct flow *inbound, const struct flow *outbound)
{
	if (inbound->state != FLOW_ENDED)
		stream_finish(stream, ENDING_RESET);
	else if (outbound->state != FLOW_ENDED && stream_undelivered(stream) > 0)
		stream_finish(stream, ENDING_LINGER);
	else
		stream_close(stream);
}

static void
finish(struct tunnel *tunnel)
{
	const struct tunnel ended = *tunnel;

	free_tunnel(tunnel);
	close_side(ended.client, &ended.down, &ended.up);
	close_side(ended.origin, &ended.up, &ended.down);
}

static void
pump(struct flow *flow, struct stream *source, struct stream *sink, const struct flow *opposite)
{
	if (flow->state != FLOW_OPEN)
		return;
	flow_pump(flow, source, sink);
	/* If the other flow is over too, the close that follows says the same. */
	if (flow->state == FLOW_ENDED && opposite->state == FLOW_OPEN)
		shutdown(sink->fd, SHUT_WR);
}

/* Once a side has failed, all that is left to do is to pass on what it had sent. */
static bool
is_over(const struct tunnel *tunnel)
{
	const bool goes_up = tunnel->up.state == FLOW_OPEN && !tunnel->origin->failed;
	const bool goes_down = tunnel->down.state == FLOW_OPEN && !tunnel->client->failed;

	return !goes_up && !goes_down;
}

/* The exchange takes over, and judges each request. */
static void
hand_to_http(struct tunnel *tunnel)
{
	const struct tunnel handed = *tunnel;

	tunnel->pass = NULL;
	free_tunnel(tunnel);
	http_serve_tunnel(handed.client, handed.origin, handed.pass);
}

/* Returns whether the tunnel still exists. */
static bool
screen(struct tunnel *tunnel)
{
	switch (screen_client(tunnel->client, tunnel->pass, &tunnel->hello)) {
	case SCREEN_PENDING:
		if (tunnel->client->input.len > 0 && !timer_is_running(&tunnel->timer))
			timer_start(tunnel->client->loop, &tunnel->timer, TIMEOUT_HEAD, on_timeout);
		return true;
	case SCREEN_PASSED:
		timer_stop(&tunnel->timer);
		screen_free(&tunnel->hello);
		tunnel->is_screened = tunnel->up.may_splice = tunnel->down.may_splice = true;
		return true;
	case SCREEN_HTTP:
		hand_to_http(tunnel);
		return false;
	default:
		reset(tunnel);
		return false;
	}
}

static void
on_wake(struct stream *stream)
{
	struct tunnel *tunnel = stream->owner;
	struct stream *client = tunnel->client, *origin = tunnel->origin;

	if (!tunnel->is_screened && !screen(tunnel))
		return;
	if (tunnel->is_screened)
		pump(&tunnel->up, client, origin, &tunnel->down);
	pump(&tunnel->down, origin, client, &tunnel->up);
	/* A failure that a write found comes with no further event. */
	if (tunnel->is_screened && client->failed)
		pump(&tunnel->up, client, origin, &tunnel->down);
	if (is_over(tunnel))
		finish(tunnel);
	else if (client->failed || origin->failed)
		timer_start(stream->loop, &tunnel->timer, TIMEOUT_STALL, on_timeout);
}

static void
start_relay(struct tunnel *tunnel, struct stream *origin)
{
	tunnel->origin = origin;
	stream_own(tunnel->client, on_wake, tunnel);
	stream_own(origin, on_wake, tunnel);
	on_wake(origin);
}

void
tunnel_refuse(struct stream *client, tunnel_answer *answer, const struct failure *failure)
{
	if (answer == NULL) {
		stream_reset(client);
		return;
	}
	answer(client, failure);
	stream_finish(client, ENDING_PLAIN);
}

static void
on_dialled(void *owner, struct stream *origin, const struct failure *failure)
{
	struct tunnel *tunnel = owner;

	tunnel->dial = NULL;
	if (origin == NULL) {
		tunnel_refuse(tunnel->client, tunnel->answer, failure);
		free_tunnel(tunnel);
		return;
	}
	gate_meter(tunnel->pass, origin);
	if (tunnel->answer != NULL)
		tunnel->answer(tunnel->client, NULL);
	start_relay(tunnel, origin);
}

static void
on_wake_while_dialling(struct stream *client)
{
	struct tunnel *tunnel = client->owner;

	if (stream_flush(client) != IO_FAILED)
		return;
	gate_note_error(tunnel->pass, "the client left before the connection was made");
	reset(tunnel);
}

void
tunnel_open(struct stream *client, struct pass *pass, tunnel_answer *answer)
{
	struct tunnel *tunnel = malloc(sizeof(*tunnel));
	struct failure failure;

	if (tunnel == NULL) {
		failure_from_errno(&failure, pass_destination(pass), ENOMEM);
		gate_note_failure(pass, &failure);
		gate_close(pass);
		tunnel_refuse(client, answer, &failure);
		return;
	}
	*tunnel = (struct tunnel){ .client = client, .pass = pass, .answer = answer };
	stream_own(client, on_wake_while_dialling, tunnel);
	tunnel->dial = dial_start(pass, on_dialled, tunnel, &failure);
	if (tunnel->dial == NULL)
		on_dialled(tunnel, NULL, &failure);
}

void
tunnel_join(struct stream *client, struct stream *origin, struct pass *pass)
{
	struct tunnel *tunnel = malloc(sizeof(*tunnel));

	if (tunnel == NULL) {
		gate_close(pass);
		stream_reset(client);
		stream_reset(origin);
		return;
	}
	*tunnel = (struct tunnel){ .client = client, .pass = pass, .is_screened = true };
	tunnel->up.may_splice = tunnel->down.may_splice = true;
	start_relay(tunnel, origin);
}
