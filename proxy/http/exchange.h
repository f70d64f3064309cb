/* One request and its response, streamed both ways at once, each no faster than it is taken. */
#pragma once

#include "proxy/egress/dial.h"
#include "proxy/http/pool.h"

enum exchange_state {
	EXCHANGE_RUNNING,
	EXCHANGE_COMPLETE, /* the client may send another request */
	EXCHANGE_LAST,	   /* a whole response is queued, and the connection ends with it */
	EXCHANGE_UPGRADED, /* both sides now speak another protocol */
	EXCHANGE_CUT,	   /* the response cannot be finished */
};

enum message_state {
	MESSAGE_AWAITED,
	MESSAGE_STREAMING,
	MESSAGE_ENDED,
};

struct exchange {
	/* The caller sets these, and zeroes the rest. */
	struct http1 *client; /* has just received the head, with the target reduced to its path */
	struct pass *pass;
	struct upstream *upstream; /* if NULL, one comes from the pool or a dial */
	bool is_tunnelled;	   /* no other upstream can take that one's place */

	enum exchange_state state;
	enum message_state request, response;
	bool keeps_client, keeps_upstream;
	struct dial *dial;
};

/* Whatever happens at the origin wakes the owner of the client's stream, who calls exchange_pump.
 */
void exchange_start(struct exchange *exchange);
enum exchange_state exchange_pump(struct exchange *exchange);
/*
 * Ends the exchange in any state. Returns its upstream if that was upgraded or is fit for another
 * request, and closes it otherwise. The pass stays with the caller.
 */
struct upstream *exchange_end(struct exchange *exchange);
