/* The sandboxes that are measured. Each becomes a command that runs the setup's job. */
#pragma once

#include "bench/subjects.h"

enum {
	SANDBOX_COUNT = 4,
	SECRET_NAMES = 15, /* as in tree.sh */
};

struct job {
	const char *tree; /* as named in tree.sh */
	const char *const *command;
	/* 0, 1 or SECRET_NAMES globs, which together match all of the tree's secrets. */
	unsigned denials;
};

extern const struct subject sandboxes[SANDBOX_COUNT];
