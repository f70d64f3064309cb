/* From a pass to a connected stream: resolve, guard, then race the addresses as in RFC 8305. */
#pragma once

#include "proxy/gate.h"

struct dial;

struct dial_request {
	struct pass *pass;	  /* borrowed */
	bool is_secure;		  /* the origin must then prove to be the pass's name */
	enum offer offer;	  /* if so */
	struct stream *connected; /* if so, a connection that needs only that; taken; may be NULL */
};

/* Gets a stream to own, or NULL and a failure that the pass already knows of. */
typedef void dial_done(void *owner, struct stream *origin, const struct failure *failure);

/*
 * done runs once, never before this returns, and the dial is gone by then.
 * Returns NULL with *failure set if memory has run out.
 */
struct dial *dial_start(
    const struct dial_request *request, dial_done *done, void *owner, struct failure *failure);
/* done will not run. Takes NULL. */
void dial_cancel(struct dial *dial);
