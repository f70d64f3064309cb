/*
 * What origins might take a path for. Servers, and the proxies in front of them, decode, merge,
 * trim and resolve a path in any order and more than once, so every order is tried.
 */
#pragma once

#include "base/buffer.h"

enum {
	READINGS_MAX = 64,
};

struct readings {
	size_t count;
	struct span paths[READINGS_MAX]; /* percent-decoded; each starts with a slash */
	struct buffer text;
};

/*
 * Takes a path without its query, and may borrow it. Fails without memory, or if there are too
 * many readings to try. Call readings_free either way.
 */
bool readings_find(struct readings *readings, struct span path);
void readings_free(struct readings *readings);

/* Whether a path has dot segments, even escaped ones, a backslash, or two slashes at its start. */
bool path_is_ambiguous(struct span path);
/* Adds the path with its backslashes, leading slashes and dot segments resolved. */
void path_normalize(struct span path, struct buffer *out);
/* Adds the text with every layer of percent-encoding undone. Fails on too many layers. */
bool decode_all_layers(struct span text, struct buffer *out);
/* Takes one byte or one percent-escape from text that is not empty. */
char take_decoded(struct span *in);
