/* Replaces strings in a stream with others of the same length, however the stream is split. */
#pragma once

#include "base/buffer.h"

struct swap;

/* Adds the bytes to *out, but for a tail that may be the start of a match, which is held back. */
void swap_feed(struct swap *swap, struct span bytes, struct buffer *out);
/*
 * The same, for a reader who must not learn whether a text of its choosing starts a match. What is
 * held back is the last word, whether or not it does.
 */
void swap_feed_evenly(struct swap *swap, struct span bytes, struct buffer *out);
/*
 * The stream has paused, and its reader may be waiting for the last byte. Lets go of a held tail of
 * up to three bytes. If the rest of that match follows after all, the rest is still replaced.
 */
void swap_pause(struct swap *swap, struct buffer *out);
/* The stream has ended. Lets go of what is held. */
void swap_end(struct swap *swap, struct buffer *out);
