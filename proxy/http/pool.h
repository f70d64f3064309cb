/* Connections to origins, and a worker's pool of the idle ones. */
#pragma once

#include "proxy/gate.h"
#include "proxy/http/http1.h"

struct upstream {
	struct http1 http;
	struct destination to;
	bool was_used;	 /* so the origin may have closed it just now */
	bool is_private; /* it serves one client alone, and never goes to the pool */
	bool is_half_closed;

	/* While in the pool. */
	struct table_entry entry;
	struct link by_age;
	struct timer timer;
	uint64_t idle_since;
};

/* Takes the stream, even on failure. */
struct upstream *upstream_new(struct stream *stream, const struct destination *to);
/* Frees the rest and returns the stream. */
struct stream *upstream_unwrap(struct upstream *upstream);
/* Takes NULL. */
void upstream_close(struct upstream *upstream);
/* Whether an idle connection is unfit for a request: the origin has closed it, or has spoken. */
bool upstream_is_spent(struct upstream *upstream);

/*
 * An idle connection to the pass's destination, or NULL. A request that cannot be repeated gets
 * only one that was in use a moment ago, which no origin is about to close for idleness.
 */
struct upstream *pool_take(const struct pass *pass, bool is_repeatable);
void pool_put(struct upstream *upstream);
