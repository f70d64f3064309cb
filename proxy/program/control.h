/* Reads --control-fd: each line is a sandbox's whole settings, and replaces the last. */
#pragma once

#include "proxy/worker.h"

/* Zeroed, it reads nothing. */
struct control {
	struct worker *worker; /* NULL unless fd is open */
	int fd;
	struct watch watch;
	struct buffer line;
	size_t line_count;
	bool is_too_long;
};

/* Takes fd. Applies what is waiting there, and later whatever comes. */
void control_start(struct control *control, struct worker *worker, int fd);
void control_stop(struct control *control);
