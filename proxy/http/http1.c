#include "proxy/http/http1.h"

#include <stdio.h>

#include "proxy/worker.h"

enum {
	/* Smaller pieces are gathered, so that a head and its body leave in one write. */
	GATHER_SIZE = 16 << 10,
	USUAL_MESSAGE_SIZE = 1000,
};

void
http1_init(struct http1 *http, struct stream *stream, bool serves_client)
{
	http->stream = stream;
	http->sending = FRAMING_NONE;
	http1_parser_init(
	    &http->parser, &worker_of(stream)->server->settings->limits, serves_client);
}

enum http_part
http1_receive(struct http1 *http)
{
	enum http_part part;

	while ((part = http1_parse(&http->parser, &http->stream->input)) == PART_NONE) {
		const enum io result = stream_fill(http->stream);
		if (result == IO_WAIT)
			break;
		if (result != IO_DONE)
			return http1_parse_end(&http->parser, result == IO_END);
	}
	return part;
}

static void
add_field(struct buffer *out, struct span name, struct span value)
{
	buffer_add(out, name);
	buffer_add(out, SPAN(": "));
	buffer_add(out, value);
	buffer_add(out, SPAN("\r\n"));
}

static void
add_forwarded_fields(struct buffer *out, const struct http_head *head)
{
	const struct http_field *fields = head_fields(head);

	for (size_t i = 0; i < head_field_count(head); i++)
		if (field_is_forwarded(&fields[i]))
			add_field(out, fields[i].name, fields[i].value);
}

/* Everything after the first line. */
static void
add_fields(struct buffer *out, const struct http_head *head, bool in_http10)
{
	add_forwarded_fields(out, head);
	if (head->has_length) {
		buffer_add(out, SPAN("Content-Length: "));
		buffer_add_decimal(out, head->length);
		buffer_add(out, SPAN("\r\n"));
	} else if (head->framing == FRAMING_CHUNKED) {
		buffer_add(out, SPAN("Transfer-Encoding: chunked\r\n"));
	}
	if (head->upgrade.len > 0) {
		add_field(out, SPAN("Upgrade"), head->upgrade);
		buffer_add(out, SPAN("Connection: Upgrade\r\n"));
	} else if (!head->keep_alive) {
		buffer_add(out, SPAN("Connection: close\r\n"));
	} else if (in_http10) {
		buffer_add(out, SPAN("Connection: keep-alive\r\n"));
	}
	buffer_add(out, SPAN("\r\n"));
}

static void
add_target(struct buffer *out, const struct http_head *head, bool is_absolute)
{
	struct span rest = head->target;

	if (is_absolute) {
		buffer_add(out, SPAN("http://"));
		buffer_add(out, head->authority);
	}
	if (rest.len == 0 && span_equal(head->method, SPAN("OPTIONS"))) /* RFC 9112 3.2.4 */
		buffer_add(out, is_absolute ? SPAN("") : SPAN("*"));
	else if (rest.len == 0 || take_prefix(&rest, SPAN("?")))
		buffer_add(out, SPAN("/"));
	buffer_add(out, head->target);
}

void
http1_send_request(struct http1 *http, const struct http_head *head, bool is_absolute)
{
	struct buffer *out = &http->stream->output;

	buffer_add(out, head->method);
	buffer_add(out, SPAN(" "));
	add_target(out, head, is_absolute);
	buffer_add(out, SPAN(" HTTP/1.1\r\n"));
	add_field(out, SPAN("Host"), head->authority);
	add_fields(out, head, false);
	http->sending = head->framing;
	http->parser.expects_no_body = span_equal(head->method, SPAN("HEAD"));
}

void
http1_add_response(struct buffer *out, const struct http_head *head, bool to_http10)
{
	buffer_reserve(out, USUAL_MESSAGE_SIZE);
	buffer_add(out, SPAN("HTTP/1.1 "));
	buffer_add_decimal(out, head->status);
	buffer_add(out, SPAN(" "));
	buffer_add(out, head->phrase);
	buffer_add(out, SPAN("\r\n"));
	add_fields(out, head, to_http10);
}

void
http1_send_response(struct http1 *http, struct http_head *head)
{
	const bool to_http10 = http->parser.head.is_http10;

	/* Chunks keep the connection, and show a cut body for what it is. */
	if (head->framing == FRAMING_CHUNKED || head->framing == FRAMING_UNTIL_CLOSE)
		head->framing = to_http10 ? FRAMING_UNTIL_CLOSE : FRAMING_CHUNKED;
	if (head->framing == FRAMING_UNTIL_CLOSE)
		head->keep_alive = false;
	http1_add_response(&http->stream->output, head, to_http10);
	http->sending = head->framing;
}

void
http1_send_body(struct http1 *http, struct span bytes)
{
	struct buffer *out = &http->stream->output;
	char size[sizeof(size_t) * 2 + sizeof("\r\n")];

	if (http->sending == FRAMING_CHUNKED)
		buffer_add_bytes(
		    out, size, (size_t)snprintf(size, sizeof(size), "%zx\r\n", bytes.len));
	if (bytes.len >= GATHER_SIZE && http->sending != FRAMING_CHUNKED)
		stream_write(http->stream, bytes);
	else
		buffer_add(out, bytes);
	if (http->sending == FRAMING_CHUNKED)
		buffer_add(out, SPAN("\r\n"));
}

void
http1_send_end(struct http1 *http, const struct http_head *trailers)
{
	struct buffer *out = &http->stream->output;

	if (http->sending != FRAMING_CHUNKED)
		return;
	buffer_add(out, SPAN("0\r\n"));
	add_forwarded_fields(out, trailers);
	buffer_add(out, SPAN("\r\n"));
}

bool
http1_is_congested(struct http1 *http)
{
	return http->stream->output.len >= GATHER_SIZE && stream_flush(http->stream) != IO_DONE;
}
