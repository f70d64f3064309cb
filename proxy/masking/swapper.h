/* The inside of a swap, for the code that makes one. */
#pragma once

#include "proxy/masking/dictionary.h"
#include "proxy/masking/swap.h"

/* Set the first three members, and zero the rest. */
struct swap {
	const struct dictionary *words;	    /* not empty */
	const struct dictionary *own_words; /* more of them, or NULL */
	const struct host *host;	    /* may be NULL if no word has hosts */
	struct buffer held;
	struct buffer delayed; /* swapped already, and kept back by swap_feed_evenly */
	size_t run;	       /* of visible characters, at the end of the input */
	size_t released;       /* how many of the held bytes a pause has let go */
};

/* Wipes and frees what is held. */
void swap_clear(struct swap *swap);
/*
 * These two work on a whole text, apart from the stream, and return whether a word was in it. For
 * a field, a replacement that could end the line is left out.
 */
bool swap_in_place(const struct swap *swap, char *text, size_t len, bool is_field);
bool swap_finds(const struct swap *swap, struct span text);
