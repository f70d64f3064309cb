/*
 * The made-up addresses by which a sandbox knows allowed names: one in 198.18.0.0/15 and one in
 * fd77:6569:7200::/64 for each. None is ever reused, since programs keep addresses for ever.
 */
#pragma once

#include "base/host.h"
#include "base/table.h"

enum {
	SYNTHETIC_MAX = (1 << 17) - 2,
};

/* A zeroed table is empty. */
struct synthetic {
	struct table by_name;
	struct buffer by_number; /* of pointers */
};

/* Fails if the table is full. */
bool synthetic_assign(
    struct synthetic *table, const struct host *name, bool wants_ipv4, struct address *address);
/* Replaces an address that was given out with its name, and leaves any other as it is. */
void synthetic_find_name(const struct synthetic *table, struct host *host);
void synthetic_free(struct synthetic *table);
