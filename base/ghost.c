#include "base/ghost.h"

#include <unistd.h>

#include "base/span.h"

bool
is_ghost(int folder, const char *name, const struct stat *file)
{
	char target[sizeof(GHOST_LINK_TARGET)];

	if (!S_ISLNK(file->st_mode))
		return file->st_mode == GHOST_SOCKET_MODE;
	const ssize_t len = readlinkat(folder, name, target, sizeof(target));
	return len > 0 && span_equal((struct span){ target, (size_t)len }, SPAN(GHOST_LINK_TARGET));
}
