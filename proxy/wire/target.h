/* The request target: RFC 9112 3.2. */
#pragma once

#include "base/span.h"

struct http_target {
	struct span scheme, authority; /* both empty unless the target is an absolute URL */
	struct span path;	       /* with the query; may be empty, or start with "?" */
};

/* Returns NULL, or what is wrong with the target. */
const char *target_parse(struct span text, struct http_target *target);
