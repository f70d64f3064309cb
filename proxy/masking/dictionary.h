/* Strings to look for, each with a replacement of its own length. One pass finds them all. */
#pragma once

#include "conf/ruleset.h"

enum {
	WORD_MIN = 8,
	DICTIONARY_HASH_BITS = 15,
};

struct word {
	struct word *next;
	const struct ruleset *hosts; /* where it applies; NULL for everywhere */
	bool fits_in_field;	     /* the replacement has no control character */
	size_t len;
	char bytes[]; /* the string, then its replacement */
};

/* A zeroed dictionary is empty. */
struct dictionary {
	struct word *by_first_byte[UINT8_MAX + 1];
	size_t shortest, longest;
	uint8_t samples[(1 << DICTIONARY_HASH_BITS) / 8]; /* runs of four bytes, early in a word */
};

/* Copies both strings, of at least WORD_MIN bytes, and borrows hosts. Fails without memory. */
bool dictionary_add(struct dictionary *dictionary, struct span string, const char *replacement,
    const struct ruleset *hosts);
/* Wipes and frees the words. */
void dictionary_clear(struct dictionary *dictionary);
/*
 * Moves *from past places where no word starts, not even one that the end of the text cuts short.
 * Returns the place, beyond *from, up to which it cannot tell.
 */
size_t dictionary_skip(const struct dictionary *dictionary, struct span text, size_t *from);

/* NULL includes every host. */
bool hosts_include(const struct ruleset *hosts, const struct host *host);
