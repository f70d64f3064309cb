#include "proxy/io/pipe.h"

#include <fcntl.h>
#include <unistd.h>

static bool
open_pipe(struct pipe *pipe)
{
	int fds[2];

	if (pipe2(fds, O_NONBLOCK | O_CLOEXEC) != 0)
		return false;
	fcntl(fds[0], F_SETPIPE_SZ, PIPE_SIZE); /* past the user's quota a small pipe will do */
	*pipe = (struct pipe){ .read_fd = fds[0], .write_fd = fds[1] };
	return true;
}

static void
close_pipe(struct pipe *pipe)
{
	if (pipe->write_fd != 0) {
		close(pipe->read_fd);
		close(pipe->write_fd);
	}
	*pipe = (struct pipe){ 0 };
}

struct pipe *
pipe_acquire(struct loop *loop)
{
	for (struct pipe *pipe = loop->pipes; pipe < loop->pipes + LOOP_PIPES; pipe++) {
		if (pipe->in_use)
			continue;
		if (pipe->write_fd == 0 && !open_pipe(pipe))
			return NULL;
		pipe->in_use = true;
		return pipe;
	}
	return NULL;
}

void
pipe_release(struct pipe *pipe)
{
	if (pipe == NULL)
		return;
	if (pipe->len > 0)
		close_pipe(pipe);
	pipe->in_use = false;
}

void
pipes_close(struct loop *loop)
{
	for (size_t i = 0; i < LOOP_PIPES; i++)
		close_pipe(&loop->pipes[i]);
}
