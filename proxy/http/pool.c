#include "proxy/http/pool.h"

#include <stdlib.h>

enum {
	POOL_MAX = 256,
	JUST_USED_MS = 500,
};

struct upstream *
upstream_new(struct stream *stream, const struct destination *to)
{
	struct upstream *upstream = calloc(1, sizeof(*upstream));

	if (upstream == NULL) {
		stream_close(stream);
		return NULL;
	}
	http1_init(&upstream->http, stream, false);
	upstream->to = *to;
	return upstream;
}

struct stream *
upstream_unwrap(struct upstream *upstream)
{
	struct stream *stream = upstream->http.stream;

	http1_parser_clear(&upstream->http.parser);
	free(upstream);
	return stream;
}

void
upstream_close(struct upstream *upstream)
{
	if (upstream != NULL)
		stream_close(upstream_unwrap(upstream));
}

bool
upstream_is_spent(struct upstream *upstream)
{
	struct stream *stream = upstream->http.stream;

	return upstream->is_half_closed || stream->failed || stream->input.len > 0 ||
	    stream_fill(stream) != IO_WAIT;
}

static void
unlink_upstream(struct upstream *upstream)
{
	table_remove(&worker_of(upstream->http.stream)->pool, &upstream->entry);
	list_remove(&upstream->by_age);
	timer_stop(&upstream->timer);
}

static void
evict(struct upstream *upstream)
{
	unlink_upstream(upstream);
	upstream_close(upstream);
}

static void
on_idle_wake(struct stream *stream)
{
	if (upstream_is_spent(stream->owner))
		evict(stream->owner);
}

static void
on_idle_timeout(struct timer *timer)
{
	evict(CONTAINER_OF(timer, struct upstream, timer));
}

struct upstream *
pool_take(const struct pass *pass, bool is_repeatable)
{
	const struct destination *to = pass_destination(pass);
	struct worker *worker = pass_worker(pass);

	for (struct table_entry *entry = table_find(&worker->pool, host_span(&to->host)); entry;
	     entry = entry->next) {
		struct upstream *upstream = CONTAINER_OF(entry, struct upstream, entry);
		if (destination_equal(&upstream->to, to) &&
		    (is_repeatable || worker->loop.now - upstream->idle_since <= JUST_USED_MS)) {
			unlink_upstream(upstream);
			return upstream;
		}
	}
	return NULL;
}

void
pool_put(struct upstream *upstream)
{
	struct worker *worker = worker_of(upstream->http.stream);

	if (worker->pool.count >= POOL_MAX)
		evict(CONTAINER_OF(worker->pool_by_age.next, struct upstream, by_age));
	if (!table_insert(&worker->pool, &upstream->entry, host_span(&upstream->to.host))) {
		upstream_close(upstream);
		return;
	}
	list_append(&worker->pool_by_age, &upstream->by_age);
	upstream->idle_since = worker->loop.now;
	timer_start(&worker->loop, &upstream->timer, TIMEOUT_STALL, on_idle_timeout);
	stream_own(upstream->http.stream, on_idle_wake, upstream);
}
