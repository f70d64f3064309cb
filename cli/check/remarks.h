/* What the lints have to say. */
#pragma once

#include "base/array.h"
#include "conf/settings.h"

enum lint {
	LINT_INVALID,
	LINT_SANDBOX_DISABLED,
	LINT_OUTSIDE_SANDBOX,
	LINT_PATHS_DISABLED,
	LINT_NOT_ABSOLUTE,
	LINT_USER_RELATIVE,
	LINT_SHADOWED,
	LINT_ONE_PROXY_PORT,
	LINT_PUBLIC_SUFFIX,
	LINT_BARE_EXCLUSION,
	LINT_DEAD_EXCLUSION,
	LINT_WRITABLE_PATH,
	LINT_WRITE_RULE,
	LINT_UNUSED_REASON,
	LINT_NO_INTERCEPTION,
	/* Notes; these stay last. */
	LINT_NO_MATCH,
	LINT_NO_APEX,
	LINT_EXCLUSIONS,
	LINT_COUNT,
};

struct remark {
	enum lint lint;
	char *place, *text;
};

/* Zeroed, it holds none. */
struct remarks {
	struct buffer kept; /* of struct remark: the first few of each lint */
	size_t counts[LINT_COUNT];
};

void remark_at(struct remarks *remarks, enum lint lint, const char *place, const char *format, ...)
    PRINTF_LIKE(4, 5);
void remark_on(struct remarks *remarks, enum lint lint, const struct entry *entry,
    const char *format, ...) PRINTF_LIKE(4, 5);
/* Whether no more of this lint are kept. Notes are then not even counted. */
bool remarks_are_full(const struct remarks *remarks, enum lint lint);
/* Tells of those that were not kept. */
void remarks_finish(struct remarks *remarks);
bool remarks_have_findings(const struct remarks *remarks);
void remarks_free(struct remarks *remarks);

const char *lint_name(enum lint lint);

static inline bool
lint_is_note(enum lint lint)
{
	return lint >= LINT_NO_MATCH;
}
