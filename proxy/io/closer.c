#include "proxy/io/closer.h"

#include <stdlib.h>

enum {
	LINGER_MS = 1000,
	DISCARDS_PER_TURN = 16,
};

struct closer {
	struct stream *stream;
	enum ending ending;
	bool is_shut;
	struct timer timer; /* no event tells when the kernel's queue is empty */
	size_t undelivered;
	uint64_t progress_time;
};

/* Closes the stream if nothing is left to wait for. */
static bool
try_close(struct stream *stream, enum ending ending, bool input_ended)
{
	const enum io output = stream_flush(stream);

	if (output == IO_FAILED || (ending == ENDING_RESET && stream_undelivered(stream) == 0))
		stream_reset(stream);
	else if (output == IO_DONE &&
	    (ending == ENDING_PLAIN || (ending == ENDING_LINGER && input_ended)))
		stream_close(stream);
	else
		return false;
	return true;
}

/* Returns whether the input has ended. */
static bool
discard_input(struct stream *stream)
{
	for (int i = 0; i < DISCARDS_PER_TURN; i++) {
		take_skip(&stream->input, stream->input.len);
		const enum io result = stream_fill(stream);
		if (result != IO_DONE)
			return result != IO_WAIT;
	}
	stream_yield(stream);
	return false;
}

static void
free_closer(struct closer *closer)
{
	timer_stop(&closer->timer);
	free(closer);
}

static void
on_wake(struct stream *stream)
{
	struct closer *closer = stream->owner;

	if (try_close(stream, closer->ending, discard_input(stream))) {
		free_closer(closer);
	} else if (closer->ending == ENDING_LINGER && stream_backlog(stream) == 0 &&
	    !closer->is_shut) {
		stream_shutdown(stream);
		closer->is_shut = true;
	}
}

static void
on_tick(struct timer *timer)
{
	struct closer *closer = CONTAINER_OF(timer, struct closer, timer);
	struct stream *stream = closer->stream;
	const size_t undelivered = stream_undelivered(stream);

	if (undelivered != closer->undelivered) {
		closer->undelivered = undelivered;
		closer->progress_time = stream->loop->now;
	}
	const uint64_t waited = stream->loop->now - closer->progress_time;
	if (closer->ending == ENDING_RESET && waited >= STALL_MS) {
		stream_reset(stream);
		free_closer(closer);
		return;
	}
	if (closer->ending == ENDING_LINGER && undelivered == 0 && waited >= LINGER_MS)
		closer->ending = ENDING_PLAIN;
	timer_start(stream->loop, timer, TIMEOUT_TICK, on_tick);
	on_wake(stream);
}

void
stream_finish(struct stream *stream, enum ending ending)
{
	if (ending == ENDING_PLAIN && (stream->input.len > 0 || stream->readable))
		ending = ENDING_LINGER;
	if (try_close(stream, ending, false))
		return;

	struct closer *closer = malloc(sizeof(*closer));
	if (closer == NULL) {
		stream_reset(stream);
		return;
	}
	*closer = (struct closer){
		.stream = stream, .ending = ending, .progress_time = stream->loop->now
	};
	stream_own(stream, on_wake, closer);
	timer_start(stream->loop, &closer->timer, TIMEOUT_TICK, on_tick);
	on_wake(stream);
}
