#include "proxy/screen.h"

#include <stdlib.h>

#include "proxy/wire/hello.h"
#include "proxy/wire/sniff.h"

enum {
	HTTP_PORT = 80,
};

void
screen_free(struct hello **hello)
{
	if (*hello != NULL)
		buffer_free(&(*hello)->message);
	free(*hello);
	*hello = NULL;
}

static enum screen
refuse_hello(struct pass *pass)
{
	struct failure failure;

	gate_make_refusal(pass, REASON_MALFORMED_HELLO, &failure);
	gate_note_failure(pass, &failure);
	return SCREEN_REFUSED;
}

static enum screen
screen_hello(struct span first, struct pass *pass, struct hello *hello)
{
	struct failure failure;
	const enum parse result = hello_parse(hello, first);

	if (result != PARSE_DONE)
		return result == PARSE_MORE ? SCREEN_PENDING : refuse_hello(pass);
	return !hello->has_name || gate_check_inner(pass, hello->name, &failure) ? SCREEN_PASSED
										 : SCREEN_REFUSED;
}

static enum screen
screen_bytes(struct span first, struct pass *pass, struct hello **hello)
{
	enum sniff sniff = sniff_tls(first);

	if (sniff == SNIFF_YES) {
		if (*hello == NULL)
			*hello = calloc(1, sizeof(**hello));
		return *hello != NULL ? screen_hello(first, pass, *hello) : SCREEN_REFUSED;
	}
	if (sniff == SNIFF_NO && pass_destination(pass)->port == HTTP_PORT)
		sniff = sniff_http(first);
	if (sniff == SNIFF_MORE)
		return SCREEN_PENDING;
	return sniff == SNIFF_YES ? SCREEN_HTTP : SCREEN_PASSED;
}

enum screen
screen_client(struct stream *client, struct pass *pass, struct hello **hello)
{
	for (;;) {
		const enum screen verdict = screen_bytes(client->input, pass, hello);
		if (verdict != SCREEN_PENDING)
			return verdict;
		const enum io result = stream_fill(client);
		if (result == IO_WAIT)
			return SCREEN_PENDING;
		if (result == IO_FAILED)
			return SCREEN_REFUSED;
		/* Bytes too few to tell, with none to follow, name no host. */
		if (result == IO_END)
			return *hello != NULL ? refuse_hello(pass) : SCREEN_PASSED;
	}
}
