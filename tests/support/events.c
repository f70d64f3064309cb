#include <cjson/cJSON.h>

#include "tests/support/world.h"

static cJSON *
parse_object(const char *source)
{
	cJSON *object = cJSON_ParseWithOpts(source, NULL, true);

	if (!cJSON_IsObject(object))
		fail("not a JSON object: %s", source);
	return object;
}

static bool
event_matches(const char *line, const char *members)
{
	static const char *const always[] = { "time", "verdict", "host", "port", "via", "reason",
		"rule", "source" };
	cJSON *event = parse_object(line), *wanted = parse_object(json(text("{%s}", members)));
	const cJSON *member;
	bool matches = true;

	for (EACH(name, always))
		if (cJSON_GetObjectItemCaseSensitive(event, *name) == NULL)
			fail("no \"%s\" in %s", *name, line);
	cJSON_ArrayForEach (member, wanted)
		if (!cJSON_Compare(
			member, cJSON_GetObjectItemCaseSensitive(event, member->string), true))
			matches = false;
	cJSON_Delete(event);
	cJSON_Delete(wanted);
	return matches;
}

/* Takes whole lines up to the next event that matches. Returns NULL if none does. */
static const char *
take_event(struct span *log, const char *members)
{
	struct span line;

	while (take_until(log, '\n', &line)) {
		line = keep(line);
		if (event_matches(line.data, members))
			return line.data;
	}
	return NULL;
}

static struct span
read_log(void)
{
	return span_of(read_file(world_path("events.jsonl")));
}

const char *
await_event(const char *members, ...)
{
	const char *wanted;

	FORMAT_ARGUMENTS(wanted, members);
	for (int waited = 0;;) {
		struct span log = read_log();
		const char *what = text("an event with %s in:\n%s", wanted, log.data);
		const char *line = take_event(&log, wanted);

		if (line != NULL)
			return line;
		keep_waiting(&waited, what);
	}
}

size_t
count_events(const char *members, ...)
{
	struct span log = read_log();
	const char *wanted;
	size_t count = 0;

	FORMAT_ARGUMENTS(wanted, members);
	while (take_event(&log, wanted) != NULL)
		count++;
	return count;
}

long
event_number(const char *line, const char *name)
{
	cJSON *event = parse_object(line);
	const cJSON *member = cJSON_GetObjectItemCaseSensitive(event, name);
	long number;

	if (!cJSON_IsNumber(member))
		fail("no number \"%s\" in %s", name, line);
	number = (long)member->valuedouble;
	cJSON_Delete(event);
	return number;
}
