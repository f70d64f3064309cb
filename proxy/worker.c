#include "proxy/worker.h"

#include <stdlib.h>

#include "base/report.h"
#include "proxy/entrance/listener.h"

static void
on_stop(struct watch *watch, uint32_t events)
{
	(void)events;
	CONTAINER_OF(watch, struct worker, stop)->loop.stopping = true;
}

struct worker *
worker_new(struct server *server, int stop_fd)
{
	struct worker *worker = must_have(calloc(1, sizeof(*worker)));

	worker->server = server;
	worker->stop.ready = on_stop;
	list_init(&worker->listeners);
	list_init(&worker->pool_by_age);
	loop_init(&worker->loop, server->settings, &server->client_count);
	resolver_init(&worker->resolver, &worker->loop, server->settings);
	event_batch_init(&worker->events, &worker->loop, &server->log);
	if (!loop_watch(&worker->loop, EPOLL_CTL_ADD, stop_fd, &worker->stop, EPOLLIN))
		fatal("cannot watch for signals: %m");
	return worker;
}

void
worker_run(struct worker *worker)
{
	loop_run(&worker->loop);
	streams_abort(&worker->loop);
	event_batch_flush(&worker->events);
}

void
worker_free(struct worker *worker)
{
	listeners_free(worker);
	table_free(&worker->pool, NULL);
	interfaces_free(&worker->interfaces);
	resolver_free(&worker->resolver);
	secure_free(&worker->secure);
	loop_free(&worker->loop);
	free(worker);
}
