/* Lines for the user, which share stderr with the command. */
#pragma once

#include "base/buffer.h"

/* Zeroed, it holds none. */
struct notices {
	struct buffer held; /* each ends in a NUL */
	size_t dropped;
};

/* Prints the line, or holds it if that would spoil a full-screen program or have to wait. */
void notices_post(struct notices *notices, const char *text);
void notices_flush(struct notices *notices);
