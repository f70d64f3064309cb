#include "proxy/masking/swap.h"

#include <string.h>
#include <sys/param.h>

#include "proxy/masking/swapper.h"

enum {
	MAX_RELEASED = 3,
};

/* The first word in a text, and of those at one place the longest. */
struct hit {
	const struct word *word; /* NULL for none */
	size_t at;		 /* the text's length for none */
};

struct search {
	const struct swap *swap;
	struct span text;
	bool may_go_on; /* so a word counts even if the end of the text cuts it short */
};

static const struct word *
longest_word_at(const struct search *search, const struct dictionary *dictionary, size_t at)
{
	const char *start = search->text.data + at;
	const size_t left = search->text.len - at;
	const struct word *longest = NULL;

	for (const struct word *word = dictionary->by_first_byte[(uint8_t)*start]; word != NULL;
	     word = word->next)
		if ((word->len <= left || search->may_go_on) &&
		    (longest == NULL || word->len > longest->len) &&
		    memcmp(word->bytes, start, MIN(word->len, left)) == 0 &&
		    hosts_include(word->hosts, search->swap->host))
			longest = word;
	return longest;
}

static struct hit
find_in(const struct search *search, const struct dictionary *dictionary, size_t at)
{
	while (dictionary != NULL && at < search->text.len) {
		for (const size_t end = dictionary_skip(dictionary, search->text, &at); at < end;
		     at++) {
			const struct word *word = longest_word_at(search, dictionary, at);
			if (word != NULL)
				return (struct hit){ word, at };
		}
	}
	return (struct hit){ NULL, search->text.len };
}

static bool
comes_first(struct hit a, struct hit b)
{
	return a.word != NULL &&
	    (b.word == NULL || a.at < b.at || (a.at == b.at && a.word->len >= b.word->len));
}

/* Works on the searched text. Returns where a word that is cut short starts, or else the length. */
static size_t
replace_all(const struct search *search, char *text, bool is_field)
{
	const struct swap *swap = search->swap;
	struct hit shared = find_in(search, swap->words, 0);
	struct hit own = find_in(search, swap->own_words, 0);

	for (;;) {
		const struct hit hit = comes_first(own, shared) ? own : shared;
		if (hit.word == NULL || hit.word->len > search->text.len - hit.at)
			return hit.at;
		const size_t len = hit.word->len, end = hit.at + len;
		if (!is_field || hit.word->fits_in_field)
			memcpy(text + hit.at, hit.word->bytes + len, len);
		if (shared.at < end)
			shared = find_in(search, swap->words, end);
		if (own.at < end)
			own = find_in(search, swap->own_words, end);
	}
}

bool
swap_finds(const struct swap *swap, struct span text)
{
	const struct search search = { swap, text, false };

	return find_in(&search, swap->words, 0).word != NULL ||
	    find_in(&search, swap->own_words, 0).word != NULL;
}

bool
swap_in_place(const struct swap *swap, char *text, size_t len, bool is_field)
{
	const struct search search = { swap, { text, len }, false };
	const bool found = swap_finds(swap, search.text);

	if (found)
		replace_all(&search, text, is_field);
	return found;
}

void
swap_clear(struct swap *swap)
{
	buffer_wipe(&swap->held);
	buffer_free(&swap->delayed);
	swap->released = 0;
}

static void
hold(struct swap *swap, struct span tail)
{
	if (tail.len > swap->held.capacity)
		buffer_wipe(&swap->held);
	swap->held.len = 0;
	buffer_add(&swap->held, tail);
}

/* The held bytes and the new ones are joined, and searched, at the end of *out. */
static void
pass(struct swap *swap, struct span bytes, bool may_go_on, struct buffer *out)
{
	const size_t len = swap->held.len + bytes.len, released = swap->released;
	char *text = len > 0 ? buffer_reserve(out, len) : NULL;

	if (text == NULL)
		return;
	buffer_add(out, buffer_span(&swap->held));
	buffer_add(out, bytes);

	const size_t done =
	    replace_all(&(struct search){ swap, { text, len }, may_go_on }, text, false);
	const size_t repeated = MIN(released, done);
	hold(swap, (struct span){ text + done, len - done });
	swap->released = released - repeated;
	if (repeated > 0)
		memmove(text, text + repeated, done - repeated);
	out->len -= len - done + repeated;
	out->failed |= swap->held.failed;
}

void
swap_feed(struct swap *swap, struct span bytes, struct buffer *out)
{
	pass(swap, bytes, true, out);
}

static void
release_delayed(struct swap *swap, struct buffer *out)
{
	buffer_add(out, buffer_span(&swap->delayed));
	swap->delayed.len = 0;
}

void
swap_feed_evenly(struct swap *swap, struct span bytes, struct buffer *out)
{
	const size_t longest =
	    MAX(swap->words->longest, swap->own_words != NULL ? swap->own_words->longest : 0);
	const size_t start = out->len;
	size_t run = 0;

	while (run < MIN(bytes.len, longest) && bytes.data[bytes.len - 1 - run] > ' ')
		run++;
	swap->run = MIN(longest, run == bytes.len ? swap->run + run : run);
	release_delayed(swap, out);
	pass(swap, bytes, true, out);

	const size_t held = swap->held.len - swap->released;
	const size_t more = MIN(swap->run - MIN(held, swap->run), out->len - start);
	if (more == 0)
		return;
	out->len -= more;
	buffer_add_bytes(&swap->delayed, out->data + out->len, more);
	out->failed |= swap->delayed.failed;
}

void
swap_pause(struct swap *swap, struct buffer *out)
{
	struct span tail = buffer_span(&swap->held);

	release_delayed(swap, out);
	if (tail.len == swap->released || tail.len > MAX_RELEASED)
		return;
	take_skip(&tail, swap->released);
	buffer_add(out, tail);
	swap->released = swap->held.len;
}

void
swap_end(struct swap *swap, struct buffer *out)
{
	release_delayed(swap, out);
	pass(swap, SPAN(""), false, out);
}
