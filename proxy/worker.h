/* A worker is a thread with a loop of its own. Workers share only what struct server holds. */
#pragma once

#include <pthread.h>

#include "proxy/edition.h"
#include "proxy/egress/interfaces.h"
#include "proxy/egress/resolver.h"
#include "proxy/events.h"
#include "proxy/io/stream.h"
#include "proxy/secure.h"

struct server {
	const struct settings *settings; /* those of the start */
	unsigned connection_limit;
	atomic_uint client_count, intercepted_count;
	atomic_uint_least64_t last_event_id;
	struct event_log log;
	/* NULL without interception. */
	struct authority *authority;
	struct roots *roots;
	/* The proxy of a sandbox has these, and one worker. Elsewhere they are NULL. */
	struct synthetic *synthetic;
	struct edition *editions; /* NULL until --control-fd brings one */
	struct secrets *secrets;  /* NULL without any too */
	struct notices *notices;  /* NULL with --quiet too */
};

struct worker {
	struct server *server;
	pthread_t thread;
	struct watch stop;
	struct link listeners;
	struct resolver resolver;
	struct interfaces interfaces;
	struct event_batch events;
	struct table pool; /* of idle connections to origins */
	struct link pool_by_age;
	struct secure secure;
	struct loop loop;
};

/* The worker stops once stop_fd is readable. Failure is fatal. */
struct worker *worker_new(struct server *server, int stop_fd);
/* Serves until stopped, then ends every connection and writes its event. */
void worker_run(struct worker *worker);
void worker_free(struct worker *worker);

static inline struct worker *
worker_of(const struct stream *stream)
{
	return CONTAINER_OF(stream->loop, struct worker, loop);
}

/* The settings that judge a new connection. */
static inline const struct settings *
server_live_settings(const struct server *server)
{
	return server->editions != NULL ? server->editions->settings : server->settings;
}
