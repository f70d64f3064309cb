/* Heads to and from the field lists of HTTP/2: RFC 9113 section 8. */
#pragma once

#include <nghttp2/nghttp2.h>

#include "proxy/wire/head.h"

/* For a head made with head_copy_field from fields that nghttp2 has checked. Sets no framing. */
bool http2_head_interpret(struct http_head *head, struct http_error *error);

struct http2_fields {
	struct buffer list; /* of nghttp2_nv, which borrow from the head and from this */
	char status[sizeof("999")];
	char length[sizeof("18446744073709551615")];
	struct buffer path;
};

/* *fields must be zeroed. These fail without memory. */
bool http2_fields_of_head(struct http2_fields *fields, const struct http_head *head);
bool http2_fields_of_trailers(struct http2_fields *fields, const struct http_head *trailers);
void http2_fields_free(struct http2_fields *fields);
