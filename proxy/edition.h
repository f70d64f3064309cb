/* The successive settings of a sandbox with --control-fd. Its proxy has a single thread. */
#pragma once

#include "conf/settings.h"

struct edition {
	struct settings *settings;
	uint64_t serial; /* from 1; the settings of the start count as 0 */
	size_t pass_count;
	struct edition *older;
};

/*
 * Takes the settings and puts them at the head of the list. Frees each older edition that no pass
 * holds: that waits until now because a failure may borrow from one just after its pass has closed.
 */
void editions_add(struct edition **newest, struct settings *settings);
void editions_free(struct edition **newest);
