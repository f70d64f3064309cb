#include "conf/loader.h"

#include <string.h>

#include "base/report.h"

enum {
	MAX_REPORTED_ERRORS = 50,
};

const char *
loader_place(struct loader *loader)
{
	const char *path = buffer_string(&loader->path);

	loader->place.len = 0;
	if (strcmp(loader->source, COMMAND_LINE) == 0)
		buffer_printf(&loader->place, "--%s", option_for_key(path));
	else
		buffer_printf(
		    &loader->place, "%s%s%.200s", loader->source, *path != '\0' ? ": " : "", path);
	return buffer_string(&loader->place);
}

bool
loader_takes_sandbox_rule(struct loader *loader)
{
	loader->settings->has_sandbox_rules = true;
	return loader->use == SETTINGS_FOR_SANDBOX;
}

void
loader_error(struct loader *loader, const char *format, ...)
{
	struct buffer problem = { 0 };
	va_list arguments;

	if (++loader->errors > MAX_REPORTED_ERRORS) {
		if (loader->errors == MAX_REPORTED_ERRORS + 1)
			report("further errors are not shown");
		return;
	}
	va_start(arguments, format);
	buffer_vprintf(&problem, format, arguments);
	va_end(arguments);
	report("%s: %s", loader_place(loader), buffer_string(&problem));
	buffer_free(&problem);
}

size_t
loader_enter(struct loader *loader, const char *name)
{
	const size_t outer = loader->path.len;

	buffer_add(&loader->path, outer > 0 ? SPAN(".") : SPAN(""));
	buffer_add(&loader->path, span_of(name));
	return outer;
}

void
loader_leave(struct loader *loader, size_t outer)
{
	loader->path.len = outer;
}

static bool
expect(struct loader *loader, bool is_right, const char *kind)
{
	if (!is_right)
		loader_error(loader, "expected %s", kind);
	return is_right;
}

bool
expect_object(struct loader *loader, const cJSON *value)
{
	if (!expect(loader, cJSON_IsObject(value), "an object in { }"))
		return false;

	const char *repeated = json_repeated_key(value);
	if (repeated != NULL)
		loader_error(loader, "the key \"%.200s\" appears twice; merge the two", repeated);
	return true;
}

bool
expect_boolean(struct loader *loader, const cJSON *value)
{
	return expect(loader, cJSON_IsBool(value), "true or false, without quotes");
}

bool
expect_list(struct loader *loader, const cJSON *value)
{
	return expect(loader, cJSON_IsArray(value), "a list in [ ]");
}

bool
expect_string(struct loader *loader, const cJSON *value)
{
	return expect(loader, cJSON_IsString(value), "text in double quotes");
}

bool
expect_number(
    struct loader *loader, const cJSON *value, uint32_t min, uint32_t max, uint32_t *number)
{
	const double real = value->valuedouble;

	if (!cJSON_IsNumber(value) || real < min || real > max || real != (uint32_t)real) {
		loader_error(
		    loader, "expected a whole number from %u to %u, without quotes", min, max);
		return false;
	}
	*number = (uint32_t)real;
	return true;
}

bool
loader_parse_pattern(struct loader *loader, const char *text, struct pattern *pattern)
{
	struct buffer problem = { 0 };
	const bool parsed = pattern_parse(span_of(text), pattern, &problem);

	if (!parsed)
		loader_error(loader, "\"%.300s\": %s", text, buffer_string(&problem));
	buffer_free(&problem);
	return parsed;
}

bool
expect_pattern(struct loader *loader, const cJSON *value, struct pattern *pattern)
{
	return expect_string(loader, value) &&
	    loader_parse_pattern(loader, value->valuestring, pattern);
}

bool
loader_count_rule(struct loader *loader)
{
	const uint32_t limit = loader->settings->limits.rules;

	if (++loader->rules > limit)
		loader_error(loader, "more than %u rules; raise limits.rules", limit);
	return loader->rules <= limit;
}

void
load_nothing(struct loader *loader, const cJSON *value)
{
	(void)loader;
	(void)value;
}

void
load_unsupported(struct loader *loader, const cJSON *value)
{
	if (!cJSON_IsFalse(value) && !(cJSON_IsArray(value) && value->child == NULL))
		loader_error(loader, "this version of weir cannot enforce it; remove it");
}
