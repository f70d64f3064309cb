#include "conf/scope.h"

#include <string.h>

#include "base/array.h"
#include "conf/readings.h"

#define PARAMETER_SEPARATORS "&;?#"

static bool
refuse(struct buffer *problem, const char *cause)
{
	buffer_add(problem, span_of(cause));
	return false;
}

static bool
has_any(struct span text, const char *bytes)
{
	take_before_any(&text, bytes);
	return text.len > 0;
}

static bool
take_scheme(struct span *text)
{
	return take_prefix(text, SPAN("https://")) || take_prefix(text, SPAN("http://"));
}

/* Unless a scheme came first, a number after an address is the length of a range. */
static struct span
take_hosts(struct span *text)
{
	const bool is_url = take_scheme(text);
	struct span hosts = take_before_any(text, "/?"), rest = *text;
	struct span first = hosts;
	struct host host;
	uint64_t number;

	take_prefix(&first, SPAN("["));
	take_suffix(&first, SPAN("]"));
	if (is_url || !take_prefix(&rest, SPAN("/")) || !host_parse(first, &host) ||
	    !host.is_address)
		return hosts;
	struct span length = take_before_any(&rest, "/?");
	if (span_to_number(take_before_any(&length, ":]"), ADDRESS_BITS, &number)) {
		hosts.len += text->len - rest.len;
		*text = rest;
	}
	return hosts;
}

/* The names below the labels that follow the last star, or else every host. */
static void
widen_to_suffix(struct span glob, struct pattern *hosts)
{
	struct span suffix, label;

	take_after_last(&glob, '*', &suffix);
	const bool has_suffix =
	    take_until(&suffix, '.', &label) && host_parse(suffix, &hosts->name);
	hosts->kind = has_suffix ? PATTERN_BELOW : PATTERN_ANY;
}

static bool
parse_host_glob(struct span text, struct scope *scope, struct buffer *problem)
{
	char sample[GLOB_MAX];

	for (size_t i = 0; i < text.len; i++)
		sample[i] = (char)(text.data[i] == '*' ? 'x' : text.data[i]);
	if (!pattern_parse((struct span){ sample, text.len }, &scope->hosts, problem))
		return false;
	if (scope->hosts.kind != PATTERN_NAME || !span_is_ascii(text) || has_any(text, " \t"))
		return refuse(problem, "write a name with stars in ASCII, with no leading dot");

	struct span name = take_before_any(&text, ":");
	take_suffix(&name, SPAN("."));
	glob_compile(&scope->host_glob, name);
	widen_to_suffix(name, &scope->hosts);
	return true;
}

static bool
parse_hosts(struct span text, bool denies, struct scope *scope, struct buffer *problem)
{
	struct span rest = text;

	if (!take_prefix(&rest, SPAN("*.")) && !take_prefix(&rest, SPAN("*:")) && rest.len == 1)
		take_prefix(&rest, SPAN("*"));
	if (denies && has_any(rest, "*"))
		return parse_host_glob(text, scope, problem);
	return pattern_parse(text, &scope->hosts, problem);
}

static bool
parse_path(struct span path, bool denies, struct glob *glob, struct buffer *problem)
{
	if (path_is_ambiguous(path) || span_contains(path, SPAN("//")) || has_any(path, ";#"))
		return refuse(problem,
		    "origins disagree on dot segments, backslashes, //, ; and #; write the plain "
		    "path");
	if (has_any(path, "{[ \t"))
		return refuse(problem,
		    "only * and ** are wildcards, and one entry holds one path; percent-encode a "
		    "space, { or [");

	const bool is_subtree = take_suffix(&path, SPAN("/**")) || denies || !has_any(path, "*");
	if (is_subtree)
		take_suffix(&path, SPAN("/"));
	/* To many origins /a is /a/, which a final star matches. */
	if (denies && !take_suffix(&path, SPAN("/**")))
		take_suffix(&path, SPAN("/*"));
	glob->star_crosses_slash = denies;
	if (is_subtree)
		glob->tails = denies ? "/.;" : "/";
	glob_compile(glob, path);
	return true;
}

static bool
parse_query(struct span query, struct scope *scope, struct buffer *problem)
{
	for (struct span parameter; take_item(&query, '&', &parameter);) {
		struct glob glob = { .star_crosses_slash = true,
			.tails = has_any(parameter, "=") ? NULL : "=[" };
		struct buffer decoded = { 0 };
		const bool is_plain = parameter.len > 0 && decode_all_layers(parameter, &decoded) &&
		    !has_any(buffer_span(&decoded), PARAMETER_SEPARATORS);
		if (is_plain) {
			glob_compile(&glob, buffer_span(&decoded));
			array_add(&scope->parameters, &glob, sizeof(glob));
		}
		buffer_free(&decoded);
		if (!is_plain)
			return refuse(problem,
			    "write a query as name=value&name, with * in place of a ;, ? or #");
	}
	return true;
}

bool
scope_parse(struct span text, bool denies, struct scope *scope, struct buffer *problem)
{
	text = span_trim(text);
	if (text.len > GLOB_MAX)
		return refuse(problem, "too long; shorten it with a star");
	if (!parse_hosts(take_hosts(&text), denies, scope, problem) ||
	    !parse_path(take_before_any(&text, "?"), denies, &scope->path, problem))
		return false;
	if (!take_prefix(&text, SPAN("?")))
		return true;
	if (!denies)
		return refuse(problem, "only a deny rule can name a query; leave it out");
	return parse_query(text, scope, problem);
}

void
scope_free(struct scope *scope)
{
	for (EACH_ITEM(struct glob, glob, &scope->parameters))
		glob_free(glob);
	buffer_free(&scope->parameters);
	glob_free(&scope->host_glob);
	glob_free(&scope->path);
}

static bool
has_parameter(struct span query, const struct glob *glob)
{
	size_t start = 0;

	/* A NUL ends a parameter too, as it does for an origin written in C. */
	for (size_t i = 0; i <= query.len; i++) {
		if (i < query.len && strchr(PARAMETER_SEPARATORS, query.data[i]) == NULL)
			continue;
		if (i > start &&
		    glob_matches(glob, span_trim((struct span){ query.data + start, i - start })))
			return true;
		start = i + 1;
	}
	return false;
}

bool
scope_matches_query(const struct scope *scope, struct span query)
{
	for (EACH_ITEM(const struct glob, glob, &scope->parameters))
		if (!has_parameter(query, glob))
			return false;
	return true;
}
