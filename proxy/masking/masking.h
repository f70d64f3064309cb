/* Real secrets for placeholders on the way to an origin, and the reverse on the way back. */
#pragma once

#include "proxy/masking/secrets.h"
#include "proxy/masking/swap.h"
#include "proxy/wire/head.h"

/* The state of one exchange. */
struct masking;

/*
 * For a request to a host that secrets_cover. Asks for a response that is not compressed and, if
 * `injects`, puts that host's secrets into the field values. Returns NULL without memory.
 */
struct masking *masking_start(const struct secrets *secrets, const struct host *host,
    struct http_head *request, bool injects);
/* Takes NULL. */
void masking_free(struct masking *masking);

/* Masks a response's head or trailers. Returns NULL, or why the response must be withheld. */
const char *masking_hide_in_head(struct masking *masking, struct http_head *head);
/* For the request's body; NULL if that passes as it is. */
struct swap *masking_upward(struct masking *masking);
/* For the response's body. */
struct swap *masking_downward(struct masking *masking);
