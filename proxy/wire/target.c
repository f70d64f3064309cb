#include "proxy/wire/target.h"

const char *
target_parse(struct span text, struct http_target *target)
{
	struct span rest = text;

	*target = (struct http_target){ 0 };
	if (!take_prefix(&rest, SPAN("/")) && !span_equal(text, SPAN("*"))) {
		if (!take_until(&text, ':', &target->scheme) || !take_prefix(&text, SPAN("//")))
			return "the request target is neither a path nor a URL";
		target->authority = take_before_any(&text, "/?#");
		if (target->authority.len == 0)
			return "the URL has no host";
		if (span_contains(target->authority, SPAN("@"))) /* RFC 9110 4.2.4 */
			return "the URL has a user name before its host";
	}
	target->path = take_before_any(&text, "#");
	return NULL;
}
