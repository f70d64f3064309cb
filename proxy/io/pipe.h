/* A loop's few pipes, lent out while spliced bytes are on their way. */
#pragma once

#include "proxy/io/loop.h"

enum {
	PIPE_SIZE = 1 << 20,
};

/* An empty pipe, or NULL if none is to be had. */
struct pipe *pipe_acquire(struct loop *loop);
/* Drops whatever the pipe holds. Takes NULL. */
void pipe_release(struct pipe *pipe);
void pipes_close(struct loop *loop);
