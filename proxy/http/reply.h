/* The responses that weir itself gives. Each ends its connection. */
#pragma once

#include "proxy/failure.h"
#include "proxy/wire/head.h"

/* has_body is false in the reply to a HEAD. */
void reply_failure(struct buffer *out, const struct failure *failure, bool has_body);
void reply_error(struct buffer *out, const struct http_error *error, bool has_body);
