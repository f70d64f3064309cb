/*
 * The sandbox's view of the files: a tree of mounts that is stacked on top of "/". Absolute paths
 * do not enter a mount on "/", so whoever has not changed root still sees the host's files as they
 * are, and can mount from them at any time. Failure is fatal.
 */
#pragma once

#include "sandbox/files/plan.h"

struct view {
	const struct plan *plan;
	int root, staging;
	int stacked; /* how many mounts are on "/" */
};

/* terminal is the path of the caller's, or NULL. */
void view_build(struct view *view, const struct plan *plan, const char *terminal);
/* Mounts anew whatever is missing at and below a node. */
void view_mend(const struct view *view, const struct node *node);
/* Unmounts everything, also after a failure half way. */
void view_dismantle(struct view *view);
