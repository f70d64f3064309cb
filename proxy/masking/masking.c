#include "proxy/masking/masking.h"

#include <openssl/evp.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "proxy/masking/swapper.h"
#include "proxy/masking/vault.h"

enum {
	/* Bounds the search. Longer credentials are still masked as base64 of their secret. */
	MAX_OWN_CREDENTIALS = 4096,
};

struct masking {
	struct host host;
	struct swap upward, downward;
	struct dictionary *credentials; /* the Basic ones that were sent, if they hold a secret */
	bool injects_body;
	bool is_head;
};

static bool
is_named(const struct http_field *field, const char *const names[])
{
	for (; *names != NULL; names++)
		if (span_equal_nocase(field->name, span_of(*names)))
			return true;
	return false;
}

static bool
is_encoded(const struct http_head *head)
{
	static const char *const names[] = { "content-encoding", "grpc-encoding",
		"connect-content-encoding", "sec-websocket-extensions", NULL };

	for (EACH_ITEM(const struct http_field, field, &head->fields))
		if (is_named(field, names) && field->value.len > 0 &&
		    !span_equal_nocase(field->value, SPAN("identity")))
			return true;
	return false;
}

/* Neither in pieces nor compressed, since a secret could be found in neither. */
static void
ask_for_whole_text(struct http_head *request)
{
	static const char *const dropped[] = { "accept-encoding", "sec-websocket-extensions",
		"a-im", "available-dictionary", "range", "if-range", "request-range", "x-ms-range",
		NULL };
	/* Without these, a server may answer in the request's own encoding. */
	static const char *const narrowed[] = { "grpc-accept-encoding", "connect-accept-encoding",
		NULL };

	for (EACH_ITEM(struct http_field, field, &request->fields)) {
		if (is_named(field, dropped))
			field->kind = FIELD_HOP_BY_HOP;
		else if (is_named(field, narrowed))
			field->value = SPAN("identity");
	}
	/* RFC 9110 12.5.3: a request without the field accepts anything. */
	head_add_field(request, SPAN("accept-encoding"), SPAN("identity"));
}

/* For text that lies in a head, which only lends it as constant. */
static char *
writable(struct span text)
{
	const union {
		const char *constant;
		char *data;
	} pointer = { text.data };

	return pointer.data;
}

static bool
remember_credentials(struct masking *masking, struct span real, const char *fake)
{
	if (masking->credentials != NULL || real.len > MAX_OWN_CREDENTIALS)
		return true;
	masking->credentials = calloc(1, sizeof(*masking->credentials));
	if (masking->credentials == NULL || !dictionary_add(masking->credentials, real, fake, NULL))
		return false;
	masking->downward.own_words = masking->credentials;
	return true;
}

/* RFC 7617. Takes base64 without its padding. Fails without memory. */
static bool
inject_in_basic(struct masking *masking, struct span digits)
{
	const size_t padded_len = (digits.len + 3) / 4 * 4, size = 2 * padded_len + 1;
	uint8_t *encoded = malloc(size);
	bool has_memory = true;

	if (encoded == NULL)
		return false;
	uint8_t *decoded = encoded + padded_len + 1;
	memset(mempcpy(encoded, digits.data, digits.len), 'A', padded_len - digits.len);
	const int len = EVP_DecodeBlock(decoded, encoded, (int)padded_len);
	if ((size_t)len == padded_len / 4 * 3 &&
	    swap_in_place(&masking->upward, (char *)decoded, digits.len * 6 / 8, false)) {
		EVP_EncodeBlock(encoded, decoded, len);
		has_memory = remember_credentials(
		    masking, (struct span){ (char *)encoded, digits.len }, digits.data);
		memcpy(writable(digits), encoded, digits.len);
	}
	explicit_bzero(encoded, size);
	free(encoded);
	return has_memory;
}

static bool
inject_in_fields(struct masking *masking, struct http_head *request)
{
	for (EACH_ITEM(const struct http_field, field, &request->fields)) {
		struct span value = field->value;
		if (!field_is_forwarded(field) ||
		    swap_in_place(&masking->upward, writable(value), value.len, true) ||
		    !take_prefix(&value, SPAN("Basic ")))
			continue;
		value = span_trim(value);
		while (take_suffix(&value, SPAN("=")))
			continue;
		if (!inject_in_basic(masking, value))
			return false;
	}
	return true;
}

struct masking *
masking_start(
    const struct secrets *secrets, const struct host *host, struct http_head *request, bool injects)
{
	struct masking *masking = malloc(sizeof(*masking));

	if (masking == NULL)
		return NULL;
	*masking = (struct masking){
		.host = *host,
		.upward = { .words = &secrets->upward, .host = &masking->host },
		.downward = { .words = &secrets->downward },
		/* After an upgrade, a WebSocket client scrambles what it sends. */
		.injects_body = injects && !is_encoded(request) &&
		    (request->upgrade.len == 0 || request->framing != FRAMING_NONE),
		.is_head = span_equal(request->method, SPAN("HEAD")),
	};
	ask_for_whole_text(request);
	if (request->fields.failed || (injects && !inject_in_fields(masking, request))) {
		masking_free(masking);
		return NULL;
	}
	return masking;
}

void
masking_free(struct masking *masking)
{
	if (masking == NULL)
		return;
	if (masking->credentials != NULL)
		dictionary_clear(masking->credentials);
	free(masking->credentials);
	swap_clear(&masking->upward);
	swap_clear(&masking->downward);
	free(masking);
}

/* RFC 9110 6.4.1. Trailers have the status 0. */
static bool
is_followed_by_content(const struct masking *masking, const struct http_head *head)
{
	return head->status == 101 ||
	    (head->status >= 200 && head->status != 204 && head->status != 304 &&
		!masking->is_head && !(head->has_length && head->length == 0));
}

const char *
masking_hide_in_head(struct masking *masking, struct http_head *head)
{
	const struct swap *swap = &masking->downward;

	swap_in_place(swap, writable(head->phrase), head->phrase.len, false);
	for (EACH_ITEM(struct http_field, field, &head->fields)) {
		swap_in_place(swap, writable(field->value), field->value.len, false);
		if (swap_finds(swap, field->name))
			field->kind = FIELD_HOP_BY_HOP;
	}
	if (head->status == 206)
		return "the response is partial, so it cannot be searched for secrets";
	if (is_followed_by_content(masking, head) && is_encoded(head))
		return "the response is compressed, so it cannot be searched for secrets";
	return NULL;
}

struct swap *
masking_upward(struct masking *masking)
{
	return masking->injects_body ? &masking->upward : NULL;
}

struct swap *
masking_downward(struct masking *masking)
{
	return &masking->downward;
}
