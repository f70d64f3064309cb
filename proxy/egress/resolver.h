/* Names to addresses: a cache in front of c-ares, in which equal lookups share one query. */
#pragma once

#include "base/table.h"
#include "proxy/egress/dns_client.h"

struct resolver {
	struct dns_client client;
	struct table names;
	struct link answered; /* least recently used first */
	size_t pending;
};

struct lookup {
	struct link link;
	/* Gets addresses, IPv6 first, or none and a static error. Must not start another lookup. */
	void (*done)(struct lookup *lookup, struct address_list addresses, const char *error);
};

void resolver_init(struct resolver *resolver, struct loop *loop, const struct settings *settings);
void resolver_free(struct resolver *resolver);

/* lookup->done runs once, perhaps before this returns, unless the lookup is cancelled. */
void resolver_start(struct resolver *resolver, const struct host *host, struct lookup *lookup);

static inline void
lookup_cancel(struct lookup *lookup)
{
	list_remove(&lookup->link);
}
