#include <stdlib.h>

#include "proxy/http/exchange.h"
#include "proxy/http/reply.h"
#include "proxy/http/server.h"

static void
pump(void *owner)
{
	struct exchange *exchange = owner;

	if (exchange_pump(exchange) == EXCHANGE_RUNNING)
		return;
	upstream_close(exchange_end(exchange));
	http2_release(exchange->client);
	free(exchange);
}

static void
on_request(void *passage, struct leg *client)
{
	struct exchange *exchange = NULL;

	if (client->ops->receive(client) != PART_HEAD)
		reply_send(reply_for_error(&client->error), client);
	else
		exchange = malloc(sizeof(*exchange));
	if (exchange == NULL) {
		http2_release(client);
		return;
	}
	client->wake = pump;
	client->owner = exchange;
	exchange_start(exchange, passage, client);
	pump(exchange);
}

static void
on_closing(void *passage)
{
	passage_free(passage);
	free(passage);
}

void
http2_serve(struct stream *client, struct stream *origin, struct pass *pass)
{
	static const struct http2_handlers handlers = { on_request, on_closing };
	struct passage *passage = malloc(sizeof(*passage));

	if (passage != NULL && http2_new(client, &handlers, passage) != NULL) {
		passage_init(passage, PASSAGE_INTERCEPTED, pass, origin);
		return;
	}
	free(passage);
	gate_close(pass);
	stream_close(origin);
	stream_reset(client);
}
