/* Scopes by host, so that a lookup sees only those that may be about its destination. */
#pragma once

#include "base/table.h"
#include "conf/scope.h"

/* A zeroed index is empty. */
struct scope_index {
	struct table groups;
	struct buffer scopes; /* of struct scope */
	bool has_prefix_length[ADDRESS_BITS + 1];
};

typedef bool scope_test(const struct scope *scope, const void *context);

/* Takes over what the scope owns. Running out of memory is fatal. */
void scope_index_add(struct scope_index *index, const struct scope *scope);
void scope_index_free(struct scope_index *index);
/* A scope for the destination that passes the test, or NULL. Narrower hosts come first. */
const struct scope *scope_index_find(const struct scope_index *index, const struct destination *to,
    scope_test *test, const void *context);
