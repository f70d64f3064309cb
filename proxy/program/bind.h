/* The listening sockets of the standalone proxy. */
#pragma once

#include "base/buffer.h"

struct bound {
	int fd;
	struct buffer name; /* as --listen would spell it, with the port that was picked */
};

/* Both add to an array of struct bound. Failure is fatal. */
void bind_address(struct buffer *all, const char *address);
/* On 127.0.0.1, and on ::1 if this host has it, since clients are told "localhost". */
void bind_localhost(struct buffer *all, uint16_t port);
/* Closes the sockets and removes their files. */
void unbind_all(struct buffer *all);
