/* Whether a request may go to its origin, and in what form. */
#pragma once

#include "proxy/http/passage.h"
#include "proxy/http/reply.h"

struct admission {
	struct host host;     /* the one that the request names */
	struct buffer target; /* holds the target if that was rewritten; the caller frees it */
};

/*
 * Reduces the target to its path, settles the authority, and has the gate judge both. Gives a
 * PASSAGE_PROXY its pass. On a refusal, sends the reply and fails.
 */
bool admit_request(struct passage *passage, struct leg *client, struct admission *admission);

/* Splits HOST[:PORT], and sets *port unless there is none. Judging the host is left to the gate. */
bool split_authority(struct span authority, struct span *host, uint16_t *port);
