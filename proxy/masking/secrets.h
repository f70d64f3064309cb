/* The secrets of one sandbox, each with its placeholder and the hosts that may get it. */
#pragma once

#include "base/host.h"
#include "conf/ruleset.h"

struct secrets;

/* Running out of memory is fatal in these two. */
struct secrets *secrets_new(void);
/*
 * Copies the value and its placeholder, which have one length, of at least 8 bytes. Borrows hosts,
 * which is NULL for every allowed host.
 */
void secrets_add(struct secrets *secrets, struct span value, struct span placeholder,
    const struct ruleset *hosts);
/* Both take NULL. */
void secrets_free(struct secrets *secrets);
bool secrets_cover(const struct secrets *secrets, const struct host *host);
