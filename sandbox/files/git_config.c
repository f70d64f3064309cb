#include "sandbox/files/git_config.h"

#include "base/buffer.h"

static void
skip_blanks(struct span *in)
{
	while (take_prefix(in, SPAN(" ")) || take_prefix(in, SPAN("\t")) ||
	    take_prefix(in, SPAN("\r")))
		continue;
}

static void
take_name(struct span *in, struct buffer *name)
{
	for (; in->len > 0 && (ascii_is_alnum(in->data[0]) || in->data[0] == '-'); take_skip(in, 1))
		buffer_add_u8(name, (uint8_t)ascii_lower(in->data[0]));
}

static void
skip_section_rest(struct span *in)
{
	bool is_quoted = false;

	for (uint8_t byte; take_u8(in, &byte) && byte != '\n' && (is_quoted || byte != ']');) {
		is_quoted ^= byte == '"';
		if (byte == '\\')
			take_skip(in, 1);
	}
}

static void
take_escape(struct span *in, struct buffer *value)
{
	uint8_t byte;

	take_prefix(in, SPAN("\r"));
	if (take_u8(in, &byte) && byte != '\n')
		buffer_add_u8(value, byte == 'n' ? '\n' : byte == 't' ? '\t' : byte);
}

/* Takes up to the end of the line, or up to a comment. */
static void
take_value(struct span *in, struct buffer *value)
{
	bool is_quoted = false;
	size_t kept = 0; /* the length without final blanks */

	for (uint8_t byte; in->len > 0 && in->data[0] != '\n';) {
		if (!is_quoted && (in->data[0] == '#' || in->data[0] == ';'))
			break;
		take_u8(in, &byte);
		if (byte == '"')
			is_quoted = !is_quoted;
		else if (byte == '\\')
			take_escape(in, value);
		else
			buffer_add_u8(value, byte);
		if (is_quoted || byte > ' ')
			kept = value->len;
	}
	value->len = kept;
}

void
git_config_parse(struct span text, git_setting_visitor *visit, void *context)
{
	struct buffer key = { 0 }, value = { 0 };
	size_t section_len = 0;

	take_prefix(&text, SPAN("\ufeff"));
	for (struct span unused; skip_blanks(&text), text.len > 0;) {
		if (take_prefix(&text, SPAN("["))) {
			key.len = 0;
			take_name(&text, &key);
			buffer_add(&key, SPAN("."));
			section_len = key.len;
			skip_section_rest(&text);
			continue;
		}
		key.len = section_len;
		value.len = 0;
		take_name(&text, &key);
		skip_blanks(&text);
		if (take_prefix(&text, SPAN("="))) {
			skip_blanks(&text);
			take_value(&text, &value);
			visit(context, buffer_string(&key), buffer_string(&value));
		}
		take_item(&text, '\n', &unused);
	}
	buffer_free(&key);
	buffer_free(&value);
}
