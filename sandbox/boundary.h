/* What the path rules leave for the command's own process to enforce. */
#pragma once

#include "conf/confinement.h"

/* Paths are real ones, as the sandbox sees them. One may have gone since it was listed. */
struct boundary {
	const struct confinement *rules;
	bool limits_writes;	   /* false without path rules */
	struct buffer write_roots; /* of char *: the files and folders that are mounted writable */
	struct buffer sockets;	   /* of char *: the host's allowed sockets, or folders of them */
};
