/* The files that a sandbox sees with other content than the host does. */
#pragma once

#include "sandbox/files/plan.h"

/* Call once the other marks are in. */
void standins_mark(struct plan *plan);

/* The sandbox sees `content`, which is taken, wherever it could have read the file. */
void standin_replace(struct node *node, struct buffer content);
/* If the path leads to a replaced file, lets that be read in a denied folder or a store too. */
void standin_show(struct plan *plan, const char *path);
