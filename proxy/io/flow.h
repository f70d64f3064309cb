/* One direction of a relay. Small reads are copied, and bulk moves by splice. */
#pragma once

#include "proxy/io/stream.h"
#include "proxy/masking/swap.h"

enum flow_state {
	FLOW_OPEN,
	FLOW_ENDED,   /* the source ended, and all that it sent is with the sink's kernel */
	FLOW_CUT,     /* the source failed */
	FLOW_DROPPED, /* the sink failed */
};

/* A zeroed flow is open. */
struct flow {
	enum flow_state state;
	struct swap *swap; /* borrowed; may be NULL */
	bool may_splice, is_bulk;
};

/* Moves what it can, and reads only as fast as the sink takes it. Closes nothing. */
void flow_pump(struct flow *flow, struct stream *source, struct stream *sink);
