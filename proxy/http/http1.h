/* An HTTP/1.1 connection, to a client or an origin. Heads and chunks are always written afresh. */
#pragma once

#include "proxy/io/stream.h"
#include "proxy/wire/http1_parser.h"

struct http1 {
	struct stream *stream;
	struct http1_parser parser; /* holds what was received */
	enum framing sending;
};

/* Borrows the stream. Free with http1_parser_clear. */
void http1_init(struct http1 *http, struct stream *stream, bool serves_client);
/* Reads if need be. After PART_NONE the stream's owner will be woken. */
enum http_part http1_receive(struct http1 *http);

/* These queue the bytes, mostly; flush the stream afterwards. */
void http1_send_request(struct http1 *http, const struct http_head *head, bool is_absolute);
/* Clears head->keep_alive if only a close can end the body for this client. */
void http1_send_response(struct http1 *http, struct http_head *head);
void http1_send_body(struct http1 *http, struct span bytes);
void http1_send_end(struct http1 *http, const struct http_head *trailers);
/* Whether the peer is so far behind that no more should be read for it. May flush. */
bool http1_is_congested(struct http1 *http);

/* Writes a whole response head, for a client that has no struct http1. */
void http1_add_response(struct buffer *out, const struct http_head *head, bool to_http10);
