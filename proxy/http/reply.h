/* The responses that weir itself gives. In HTTP/1.1 each ends its connection. */
#pragma once

#include "proxy/failure.h"
#include "proxy/http/leg.h"

struct reply {
	struct http_head head;
	struct buffer text;
};

struct reply reply_for_failure(const struct failure *failure);
struct reply reply_for_error(const struct http_error *error);

/* Both take the reply. This one leaves out the body if the leg's request was a HEAD. */
void reply_send(struct reply reply, struct leg *client);
/* For a client that has no leg. */
void reply_write(struct reply reply, struct buffer *out);
