/* Lines for the user, which share stderr with the command. */
#pragma once

#include "sandbox/sandbox.h"

/* Zeroed, it holds none. */
struct notices {
	struct buffer held; /* each ends in a NUL */
	size_t dropped;
	struct buffer silenced; /* of const char * */
};

/* Prints the line, or holds it if that would spoil a full-screen program or have to wait. */
void notices_post(struct notices *notices, const char *text);
void notices_flush(struct notices *notices);

/* Picks the entries of ignoreViolations that concern this command. Borrows from the settings. */
void notices_choose_silences(struct notices *notices, const struct launch *launch);
/* As notices_post, unless ignoreViolations silences the line. */
void notices_post_refusal(struct notices *notices, const char *text);
