#include "proxy/masking/forms.h"

#include <openssl/evp.h>
#include <string.h>

#include "base/report.h"

enum {
	MAX_GROWTH = 6, /* a byte that becomes \u00XX */
};

struct escaping {
	void (*escape)(const struct escaping *style, struct span *in, struct buffer *out);
	const char *marks; /* in a URL, the punctuation that stays; in JSON, more to escape */
	bool is_upper;
	bool space_is_plus, keeps_unicode;
};

static struct buffer
make_room(size_t size)
{
	struct buffer buffer = { 0 };

	must_have(buffer_reserve(&buffer, size));
	return buffer;
}

static void
add_hex(const struct escaping *style, unsigned value, unsigned digits, struct buffer *out)
{
	const char *alphabet = style->is_upper ? "0123456789ABCDEF" : "0123456789abcdef";

	while (digits-- > 0)
		buffer_add_bytes(out, &alphabet[value >> 4 * digits & 0xf], 1);
}

static bool
is_one_of(const char *bytes, uint8_t byte)
{
	return byte != '\0' && strchr(bytes, byte) != NULL;
}

static void
escape_for_url(const struct escaping *style, struct span *in, struct buffer *out)
{
	uint8_t byte;

	take_u8(in, &byte);
	if (ascii_is_alnum((char)byte) || is_one_of(style->marks, byte)) {
		buffer_add_u8(out, byte);
	} else if (byte == ' ' && style->space_is_plus) {
		buffer_add_u8(out, '+');
	} else {
		buffer_add_u8(out, '%');
		add_hex(style, byte, 2, out);
	}
}

static void
add_utf16(const struct escaping *style, unsigned code, struct buffer *out)
{
	if (code > 0xffff) {
		add_utf16(style, 0xd800 | ((code - 0x10000) >> 10 & 0x3ff), out);
		code = 0xdc00 | (code & 0x3ff);
	}
	buffer_add(out, SPAN("\\u"));
	add_hex(style, code, 4, out);
}

/* Takes the rest of the UTF-8 character that starts with `lead`. */
static unsigned
take_character(struct span *in, uint8_t lead)
{
	unsigned more = (unsigned)(lead >= 0xc0) + (lead >= 0xe0) + (lead >= 0xf0);
	unsigned code = more > 0 ? lead & 0x3fU >> more : lead;

	for (uint8_t byte; more > 0 && take_u8(in, &byte); more--)
		code = code << 6 | (byte & 0x3fU);
	return code;
}

static void
escape_for_json(const struct escaping *style, struct span *in, struct buffer *out)
{
	static const char named[] = "\"\\\b\f\n\r\t/", names[] = "\"\\bfnrt/";
	uint8_t byte;

	take_u8(in, &byte);
	if (byte >= ' ' && !is_one_of("\"\\", byte) && !is_one_of(style->marks, byte) &&
	    (byte < 0x80 || style->keeps_unicode)) {
		buffer_add_u8(out, byte);
	} else if (is_one_of(named, byte)) {
		buffer_add_u8(out, '\\');
		buffer_add_bytes(out, &names[strchr(named, byte) - named], 1);
	} else {
		add_utf16(style, take_character(in, byte), out);
	}
}

/* What common libraries do. */
static const struct escaping styles[] = {
	{ escape_for_url, "-._~", .is_upper = true },
	{ escape_for_url, "-._~", .is_upper = false },
	{ escape_for_url, "-._~/", .is_upper = true },
	{ escape_for_url, "-._~!*'()", .is_upper = true },
	{ escape_for_url, "-._~", .is_upper = true, .space_is_plus = true },
	{ escape_for_url, "-._*", .is_upper = true, .space_is_plus = true },
	{ escape_for_url, "-._", .is_upper = true, .space_is_plus = true },
	{ escape_for_url, "-._!*()", .is_upper = false, .space_is_plus = true },
	{ escape_for_json, "", .keeps_unicode = true },
	{ escape_for_json, "", .keeps_unicode = false },
	{ escape_for_json, "/", .keeps_unicode = false },
	{ escape_for_json, "<>&", .keeps_unicode = true },
	{ escape_for_json, "<>&='", .keeps_unicode = true },
	{ escape_for_json, "<>&'+`", .is_upper = true },
};

static void
add_form(struct dictionary *dictionary, struct span form, const char *replacement)
{
	if (!dictionary_add(dictionary, form, replacement, NULL))
		fatal("out of memory");
}

/* An escaped form is longer, so its replacement is the placeholder with padding. */
static void
add_with_escapes(struct dictionary *dictionary, struct span value, struct span placeholder)
{
	const size_t size = MAX_GROWTH * value.len;
	struct buffer form = make_room(size), padded = make_room(size);

	memset(padded.data, '_', size);
	buffer_add(&padded, placeholder);
	add_form(dictionary, value, padded.data);
	for (size_t i = 0; i < COUNT_OF(styles); i++) {
		form.len = 0;
		for (struct span rest = value; rest.len > 0;)
			styles[i].escape(&styles[i], &rest, &form);
		add_form(dictionary, buffer_span(&form), padded.data);
	}
	buffer_wipe(&form);
	buffer_free(&padded);
}

/* The base64 digits that the bytes alone decide, when `offset` others come before them. */
static struct span
encode_at(struct span bytes, size_t offset, struct buffer *room)
{
	struct buffer shifted = make_room(offset + bytes.len);
	const size_t first = (8 * offset + 5) / 6, end = 8 * (offset + bytes.len) / 6;

	buffer_add_bytes(&shifted, "\0\0", offset);
	buffer_add(&shifted, bytes);
	EVP_EncodeBlock((uint8_t *)room->data, (uint8_t *)shifted.data, (int)shifted.len);
	buffer_wipe(&shifted);
	return (struct span){ room->data + first, end - first };
}

/* RFC 4648 5 */
static void
use_url_alphabet(char *digits)
{
	while ((digits = strpbrk(digits, "+/")) != NULL)
		*digits = *digits == '+' ? '-' : '_';
}

void
forms_add(struct dictionary *dictionary, struct span value, struct span placeholder)
{
	const size_t size = 2 * value.len + WORD_MIN;
	struct buffer real = make_room(size), fake = make_room(size);

	add_with_escapes(dictionary, value, placeholder);
	for (size_t offset = 0; offset < 3; offset++) {
		const struct span form = encode_at(value, offset, &real);
		const struct span replacement = encode_at(placeholder, offset, &fake);
		add_with_escapes(dictionary, form, replacement);
		use_url_alphabet(real.data);
		use_url_alphabet(fake.data);
		add_form(dictionary, form, replacement.data);
	}
	buffer_wipe(&real);
	buffer_free(&fake);
}
