/*
 * The search reads only four bytes in every `stride`. A word that starts anywhere in one stride
 * covers the sample at the stride's end, so a sample that is early in no word clears all of it.
 */
#include "proxy/masking/dictionary.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/report.h"

enum {
	SAMPLE_SIZE = sizeof(uint32_t),
	MAX_STRIDE = 16,
};

static uint32_t
hash_sample(const char *bytes)
{
	uint32_t sample;

	memcpy(&sample, bytes, sizeof(sample));
	return sample * 0x9e3779b1U >> (32 - DICTIONARY_HASH_BITS);
}

static size_t
stride_for(size_t word_len)
{
	return MIN(word_len - SAMPLE_SIZE + 1, MAX_STRIDE);
}

static bool
has_no_controls(struct span text)
{
	for (size_t i = 0; i < text.len; i++)
		if (((uint8_t)text.data[i] < ' ' && text.data[i] != '\t') || text.data[i] == 0x7f)
			return false;
	return true;
}

bool
dictionary_add(struct dictionary *dictionary, struct span string, const char *replacement,
    const struct ruleset *hosts)
{
	INVARIANT(string.len >= WORD_MIN);
	struct word **end = &dictionary->by_first_byte[(uint8_t)string.data[0]];
	for (; *end != NULL; end = &(*end)->next)
		if ((*end)->hosts == hosts &&
		    span_equal((struct span){ (*end)->bytes, (*end)->len }, string))
			return true;

	struct word *word = calloc(1, sizeof(*word) + 2 * string.len);
	if (word == NULL)
		return false;
	word->hosts = hosts;
	word->fits_in_field = has_no_controls((struct span){ replacement, string.len });
	word->len = string.len;
	memcpy(mempcpy(word->bytes, string.data, string.len), replacement, string.len);
	*end = word;
	if (dictionary->longest == 0 || string.len < dictionary->shortest)
		dictionary->shortest = string.len;
	dictionary->longest = MAX(dictionary->longest, string.len);
	for (size_t i = 0; i < stride_for(string.len); i++) {
		const uint32_t hash = hash_sample(string.data + i);
		dictionary->samples[hash / 8] |= (uint8_t)(1U << hash % 8);
	}
	return true;
}

void
dictionary_clear(struct dictionary *dictionary)
{
	for (size_t i = 0; i < COUNT_OF(dictionary->by_first_byte); i++) {
		for (struct word *word = dictionary->by_first_byte[i], *next; word != NULL;
		     word = next) {
			next = word->next;
			explicit_bzero(word->bytes, 2 * word->len);
			free(word);
		}
	}
	explicit_bzero(dictionary, sizeof(*dictionary));
}

size_t
dictionary_skip(const struct dictionary *dictionary, struct span text, size_t *from)
{
	const size_t stride = stride_for(dictionary->shortest);
	size_t at = *from;

	for (; at + stride - 1 + SAMPLE_SIZE <= text.len; at += stride) {
		const uint32_t hash = hash_sample(text.data + at + stride - 1);
		if ((dictionary->samples[hash / 8] >> hash % 8 & 1) != 0)
			break;
	}
	*from = at;
	return MIN(at + stride, text.len);
}

bool
hosts_include(const struct ruleset *hosts, const struct host *host)
{
	struct rule unused;

	return hosts == NULL || ruleset_match(hosts, host, 0, &unused) != MATCH_NONE;
}
