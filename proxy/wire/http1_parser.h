/* HTTP/1.1 messages, piece by piece. Wraps llhttp, and refuses what it would let pass. */
#pragma once

#include <llhttp.h>

#include "conf/settings.h"
#include "proxy/wire/head.h"

enum http1_phase {
	HTTP1_IDLE,
	HTTP1_HEAD,
	HTTP1_BODY,
	HTTP1_END, /* PART_END is all that is left to give */
};

struct http1_parser {
	llhttp_t llhttp;
	const struct limits *limits;
	bool reads_requests;
	bool
	    expects_no_body; /* set by the caller while it awaits the answer to a HEAD or CONNECT */

	/* The caller may change these, and frees them with http1_parser_clear once it is done. */
	struct http_head head, trailers;
	struct span body;	 /* after PART_BODY; lies in the input */
	struct http_error error; /* after PART_FAILED */

	enum http1_phase phase;
	enum framing framing;
	uint64_t remaining; /* of the head's limit, then of the body's length */
	size_t start_len;   /* of the target or the phrase, with which the head's text starts */
	size_t skipped;	    /* line ends since the last message */
	bool in_name, at_line_start;
};

void http1_parser_init(
    struct http1_parser *parser, const struct limits *limits, bool reads_requests);
void http1_parser_clear(struct http1_parser *parser);
/* Takes from *in up to the end of the next part. */
enum http_part http1_parse(struct http1_parser *parser, struct span *in);
/* What it means that the input has ended, cleanly or not. */
enum http_part http1_parse_end(struct http1_parser *parser, bool is_clean);
