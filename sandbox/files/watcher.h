/*
 * A mount sits on a file, not on its name: when the host replaces the file, as editors and git do,
 * the mount is gone. The watcher mounts again. Failure is fatal.
 */
#pragma once

#include "sandbox/files/view.h"

struct watcher {
	int fd;
	struct buffer folders; /* of nodes, by watch descriptor */
	uint64_t refill_time;  /* when vacated names get placeholders, or 0 */
};

/* Call before building the view, so that no change is missed. */
void watcher_start(struct watcher *watcher, const struct plan *plan);
/* For poll: how long until watcher_serve is due even if fd stays quiet, or -1. */
int watcher_timeout(const struct watcher *watcher);
void watcher_serve(struct watcher *watcher, const struct view *view);
