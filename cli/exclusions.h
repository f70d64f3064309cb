/* excludedCommands: whether the command given to `weir run` is to run outside the sandbox. */
#pragma once

#include "conf/settings.h"

struct exclusion {
	bool is_excluded;
	struct rule rule; /* that matched the first command; NULLs if none did */
	char *why;	  /* one sentence for the user, either way; to be freed */
};

/* For shell text, as `weir run -c` and `weir explain --command` take it. */
struct exclusion exclusion_judge_text(const struct settings *settings, const char *text);
