#include "cli/check/output.h"

#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <wchar.h>

#include "base/report.h"

enum {
	MAX_LISTED = 100, /* values of one key in one file */
};

static const struct part {
	const char *member, *title;
} effects[] = {
	[EFFECT_IN_FORCE] = { "inForce", "In force (lists add up; of single values the last holds)" },
	[EFFECT_NONE] = { "noEffect", "No effect here (the agent's, or another system's)" },
	[EFFECT_IGNORED] = { "ignored", "Ignored" },
}, notes = { "notes", "Notes" }, findings = { "findings", "Findings" };

static cJSON *
member(const cJSON *object, const char *name)
{
	return cJSON_GetObjectItemCaseSensitive(object, name);
}

static const char *
text_of(const cJSON *object, const char *name)
{
	return cJSON_GetStringValue(member(object, name));
}

static void
set_text(cJSON *object, const char *name, const char *text)
{
	must_have(cJSON_AddStringToObject(object, name, text));
}

static cJSON *
add_item(cJSON *output, const struct part *part)
{
	cJSON *item = must_have(cJSON_CreateObject());

	cJSON_AddItemToArray(member(output, part->member), item);
	return item;
}

static bool
are_alike(const struct entry *a, const struct entry *b)
{
	return a->source == b->source && a->section == b->section && a->key == b->key &&
	    a->effect == b->effect && a->why == b->why;
}

static void
add_group(cJSON *output, const struct entry *entries, size_t count)
{
	cJSON *group = add_item(output, &effects[entries->effect]);
	char *key = format_string("%s%s", entries->section, entries->key);

	set_text(group, "source", entries->source);
	set_text(group, "key", key);
	if (entries->why != NULL)
		set_text(group, "why", entries->why);
	must_have(cJSON_AddNumberToObject(group, "count", (double)count));

	cJSON *values = must_have(cJSON_AddArrayToObject(group, "values"));
	for (size_t i = 0; i < count && i < MAX_LISTED; i++)
		cJSON_AddItemToArray(values, must_have(cJSON_CreateString(entries[i].value)));
	free(key);
}

cJSON *
output_build(const struct settings *settings, const struct remarks *remarks)
{
	const struct entry *entries = BUFFER_ITEMS(&settings->entries, struct entry);
	const size_t count = BUFFER_COUNT(&settings->entries, struct entry);
	cJSON *output = must_have(cJSON_CreateObject());

	for (size_t i = 0; i < COUNT_OF(effects); i++)
		must_have(cJSON_AddArrayToObject(output, effects[i].member));
	must_have(cJSON_AddArrayToObject(output, notes.member));
	must_have(cJSON_AddArrayToObject(output, findings.member));
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && are_alike(&entries[first], &entries[end]))
			end++;
		add_group(output, &entries[first], end - first);
	}
	for (EACH_ITEM(const struct remark, remark, &remarks->kept)) {
		cJSON *item = add_item(output, lint_is_note(remark->lint) ? &notes : &findings);
		set_text(item, "lint", lint_name(remark->lint));
		set_text(item, "place", remark->place);
		set_text(item, "text", remark->text);
	}
	return output;
}

/* Frees the buffer. */
static void
print(struct buffer *out)
{
	if (out->failed || !write_all(STDOUT_FILENO, buffer_span(out)))
		fatal("cannot write the report: %m");
	buffer_free(out);
}

PRINTF_LIKE(2, 3)
static void
add_line(struct buffer *out, const char *format, ...)
{
	struct buffer line = { 0 };
	va_list arguments;

	va_start(arguments, format);
	buffer_vprintf(&line, format, arguments);
	va_end(arguments);
	buffer_add_printable(out, buffer_span(&line));
	buffer_add(out, SPAN("\n"));
	out->failed |= line.failed;
	buffer_free(&line);
}

static void
show_groups(struct buffer *out, const cJSON *output, const struct part *part)
{
	const cJSON *groups = member(output, part->member), *group, *value;
	const char *source = "";

	if (groups->child == NULL)
		return;
	add_line(out, "%s:", part->title);
	cJSON_ArrayForEach (group, groups) {
		const char *key = text_of(group, "key"), *why = text_of(group, "why");
		const int count = member(group, "count")->valueint;
		if (strcmp(source, text_of(group, "source")) != 0)
			add_line(out, "  %s", source = text_of(group, "source"));
		cJSON_ArrayForEach (value, member(group, "values"))
			add_line(out, "    %s: %.1000s%s", key, value->valuestring,
			    strlen(value->valuestring) > 1000 ? "..." : "");
		if (count > MAX_LISTED)
			add_line(out, "    %s: and %d more", key, count - MAX_LISTED);
		if (why != NULL)
			add_line(out, "      %s", why);
	}
	buffer_add(out, SPAN("\n"));
}

static void
show_remarks(struct buffer *out, const cJSON *output, const struct part *part)
{
	const cJSON *remarks = member(output, part->member), *remark;

	if (remarks->child == NULL)
		return;
	add_line(out, "%s:", part->title);
	cJSON_ArrayForEach (remark, remarks) {
		add_line(out, "  %s", text_of(remark, "place"));
		add_line(out, "    %s [%s]", text_of(remark, "text"), text_of(remark, "lint"));
	}
	if (part != &findings)
		buffer_add(out, SPAN("\n"));
}

void
output_text(const cJSON *output)
{
	struct buffer out = { 0 };

	if (member(output, effects[EFFECT_IN_FORCE].member)->child == NULL)
		buffer_add(&out, SPAN("Only the defaults are in force.\n\n"));
	for (size_t i = 0; i < COUNT_OF(effects); i++)
		show_groups(&out, output, &effects[i]);
	show_remarks(&out, output, &notes);
	show_remarks(&out, output, &findings);
	if (member(output, findings.member)->child == NULL)
		add_line(&out, "No findings.");
	print(&out);
}

/* A byte that is not UTF-8 gives the replacement character. */
static uint32_t
take_character(struct span *in)
{
	wchar_t wide;
	const size_t len = mbrtowc(&wide, in->data, in->len, &(mbstate_t){ 0 });
	const bool is_valid = len > 0 && len <= in->len && wide <= 0x10ffff;

	take_skip(in, is_valid ? len : 1);
	return is_valid ? (uint32_t)wide : 0xfffd;
}

/* cJSON passes on all bytes above ASCII, which may be control characters or not UTF-8 at all. */
void
output_json(const cJSON *output)
{
	char *printed = must_have(cJSON_PrintUnformatted(output));
	struct buffer out = { 0 };

	setlocale(LC_CTYPE, "C.UTF-8");
	for (struct span rest = span_of(printed); rest.len > 0;) {
		const uint32_t code = take_character(&rest), above = code - 0x10000;
		if (code <= '~')
			buffer_add_u8(&out, (uint8_t)code);
		else if (code <= UINT16_MAX)
			buffer_printf(&out, "\\u%04x", code);
		else /* RFC 8259 7 */
			buffer_printf(&out, "\\u%04x\\u%04x", 0xd800 + (above >> 10),
			    0xdc00 + (above & 0x3ff));
	}
	buffer_add(&out, SPAN("\n"));
	cJSON_free(printed);
	print(&out);
}
