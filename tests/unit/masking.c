#include <criterion/criterion.h>
#include <string.h>

#include "proxy/masking/masking.h"
#include "tests/support/check.h"

/* For every host, for a.test only, and one that starts with the first. */
#define REAL "s3cr/t+k>y?~ \"1"
#define FAKE "AAAAfakeAAAAfak"
#define REAL_A "tok_tok_toy"
#define FAKE_A "BBBBBBBBBBC"
#define REAL_LONG REAL "\r\nmore\u00e9"
#define FAKE_LONG "CCCCCCCCCCCCCCCCCCCCCCD"

static struct ruleset only_a;
static struct secrets *secrets;
static struct masking *masking;
static struct http_head request, response;

static void
set_up(void)
{
	struct buffer problem = { 0 };
	struct pattern pattern;

	CHECK(pattern_parse(SPAN("a.test"), &pattern, &problem));
	CHECK(ruleset_add(&only_a, &pattern, (struct rule){ "a.test", "test" }));
	secrets = secrets_new();
	secrets_add(secrets, SPAN(REAL), SPAN(FAKE), NULL);
	secrets_add(secrets, SPAN(REAL_A), SPAN(FAKE_A), &only_a);
	secrets_add(secrets, SPAN(REAL_LONG), SPAN(FAKE_LONG), NULL);
}

static void
tear_down(void)
{
	masking_free(masking);
	secrets_free(secrets);
	ruleset_free(&only_a);
	head_free(&request);
	head_free(&response);
}

TestSuite(masking, .init = set_up, .fini = tear_down);

static struct host
host_named(const char *name)
{
	struct host host;

	CHECK(host_parse(span_of(name), &host));
	return host;
}

/* Fields are written as name=value|name=value. */
static void
fill(struct http_head *head, const char *fields)
{
	head_free(head);
	for (struct span rest = keep(span_of(fields)), field, name;
	     take_item(&rest, '|', &field);) {
		CHECK(take_until(&field, '=', &name));
		head_add_field(head, name, field);
	}
}

static const char *
forwarded(const struct http_head *head)
{
	struct buffer out = { 0 };

	for (size_t i = 0; i < head_field_count(head); i++) {
		const struct http_field *field = &head_fields(head)[i];
		if (field_is_forwarded(field))
			buffer_printf(
			    &out, "%.*s=%.*s|", SPAN_ARGS(field->name), SPAN_ARGS(field->value));
	}
	return keep_buffer(&out).data;
}

static void
start(const char *name, const char *fields, bool injects)
{
	const struct host host = host_named(name);

	masking_free(masking);
	fill(&request, fields);
	masking = masking_start(secrets, &host, &request, injects);
	CHECK(masking != NULL);
}

static void
check_every_split(struct swap *swap, const char *input, const char *expected)
{
	const size_t len = strlen(input);
	struct buffer out = { 0 };

	for (size_t first = 0; first <= len; first++) {
		for (size_t second = first; second <= len; second++) {
			out.len = 0;
			swap_feed(swap, (struct span){ input, first }, &out);
			swap_feed(swap, (struct span){ input + first, second - first }, &out);
			swap_feed(swap, span_of(input + second), &out);
			swap_end(swap, &out);
			check_equal(buffer_string(&out), expected);
		}
	}
	buffer_free(&out);
}

static const char *
drip(struct swap *swap, const char *input)
{
	struct buffer out = { 0 };

	for (; *input != '\0'; input++) {
		swap_feed(swap, (struct span){ input, 1 }, &out);
		swap_pause(swap, &out);
	}
	return keep_buffer(&out).data;
}

Test(masking, only_named_hosts_are_covered)
{
	const struct host a = host_named("a.test"), b = host_named("b.test");
	struct secrets *one = secrets_new();

	secrets_add(one, SPAN(REAL_A), SPAN(FAKE_A), &only_a);
	CHECK(secrets_cover(one, &a) && !secrets_cover(one, &b));
	CHECK(secrets_cover(secrets, &b) && !secrets_cover(NULL, &a));
	secrets_free(one);
}

Test(masking, a_host_gets_its_own_secrets_only)
{
	const char *fields = "x=" FAKE_A ";" FAKE "|lines=" FAKE_LONG;

	start("a.test", fields, true);
	check_contains(forwarded(&request), "x=" REAL_A ";" REAL "|lines=" FAKE_LONG "|");
	check_every_split(
	    masking_upward(masking), "B" FAKE_A FAKE_LONG "AAAA", "B" REAL_A REAL_LONG "AAAA");
	start("b.test", fields, true);
	check_contains(forwarded(&request), "x=" FAKE_A ";" REAL "|");
	check_every_split(masking_upward(masking), FAKE_A FAKE, FAKE_A REAL);
	start("a.test", fields, false);
	check_contains(forwarded(&request), fields);
	CHECK(masking_upward(masking) == NULL);
	start("a.test", "Content-Encoding=gzip", true);
	CHECK(masking_upward(masking) == NULL);
}

Test(masking, basic_credentials_go_there_and_back)
{
	static const struct {
		const char *fake, *real;
	} cases[] = {
		{ "dTpCQkJCQkJCQkJCQw==", "dTp0b2tfdG9rX3RveQ==" },
		{ "QkJCQkJCQkJCQkM6", "dG9rX3Rva190b3k6" },
		{ "dXM6QkJCQkJCQkJCQkM", "dXM6dG9rX3Rva190b3k" },
		{ "dXNlcjpwYXNzd29yZA==", "dXNlcjpwYXNzd29yZA==" },
		{ "not base64!", "not base64!" },
	};

	for (EACH(row, cases)) {
		start("a.test", text("Authorization=basic %s", row->fake), true);
		check_contains(forwarded(&request), text("basic %s|", row->real));
		check_every_split(masking_downward(masking), text("<%s>" REAL_A, row->real),
		    text("<%s>" FAKE_A, row->fake));
	}
}

Test(masking, every_secret_is_hidden_however_the_stream_is_split)
{
	start("b.test", "", true);
	check_every_split(masking_downward(masking),
	    "tok_" REAL_A REAL_A " and a longer stretch " REAL_LONG REAL "\r\nmor",
	    "tok_" FAKE_A FAKE_A " and a longer stretch " FAKE_LONG FAKE "\r\nmor");
}

Test(masking, encoded_forms_are_hidden)
{
	static const struct {
		const char *echoed, *masked;
	} cases[] = {
		{ "s3cr%2Ft%2Bk%3Ey%3F~%20%221", "AAAAfakeAAAAfak____________" },
		{ "s3cr/t%2Bk%3Ey%3F~%20%221", "AAAAfakeAAAAfak__________" },
		{ "s3cr%2Ft%2Bk%3Ey%3F~+%221", "AAAAfakeAAAAfak__________" },
		{ "s3cr/t+k>y?~ \\\"1", "AAAAfakeAAAAfak_" },
		{ "s3cr\\/t+k>y?~ \\\"1", "AAAAfakeAAAAfak__" },
		{ "s3cr/t+k\\u003ey?~ \\\"1", "AAAAfakeAAAAfak______" },
		{ "s3cr/t+k>y?~ \\\"1\\r\\nmore\\u00e9", "CCCCCCCCCCCCCCCCCCCCCCD_______" },
		{ "czNjci90K2s+eT9+ICIxeXo=", "QUFBQWZha2VBQUFBZmFreXo=" },
		{ "czNjci90K2s-eT9-ICIxeXo=", "QUFBQWZha2VBQUFBZmFreXo=" },
		{ "eHMzY3IvdCtrPnk/fiAiMXl6", "eHFBQUFmYWtlQUFBQWZhaXl6" },
		{ "eHMzY3IvdCtrPnk_fiAiMXl6", "eHFBQUFmYWtlQUFBQWZhaXl6" },
		{ "eHhzM2NyL3Qraz55P34gIjF5eg==", "eHhBQUFBZmFrZUFBQUFmYWF5eg==" },
	};

	start("a.test", "", true);
	for (EACH(row, cases))
		check_every_split(masking_downward(masking), row->echoed, row->masked);
}

Test(masking, a_pause_lets_go_of_three_bytes_at_most)
{
	start("a.test", "", true);
	check_equal(drip(masking_downward(masking), "1 tok"), "1 tok");
	check_equal(drip(masking_downward(masking), "_tok_to"), "");
	check_equal(drip(masking_downward(masking), "y."), text("%s.", &FAKE_A[3]));
	check_equal(drip(masking_downward(masking), "tok_totok_x."), "tok_totok_x.");
}

Test(masking, compression_is_not_asked_for)
{
	start("a.test",
	    "Accept-Encoding=gzip|x=1|grpc-accept-encoding=gzip|Sec-WebSocket-Extensions=deflate",
	    false);
	check_equal(
	    forwarded(&request), "x=1|grpc-accept-encoding=identity|accept-encoding=identity|");
}

Test(masking, a_head_is_masked)
{
	start("b.test", "", false);
	fill(&response, "echo=a " REAL_A "|" REAL_A "=1");
	response.phrase = keep(SPAN("No " REAL));
	CHECK(masking_hide_in_head(masking, &response) == NULL);
	check_equal(forwarded(&response), "echo=a " FAKE_A "|");
	check_equal(response.phrase.data, "No " FAKE);
}

Test(masking, an_encoded_body_is_withheld)
{
	static const struct {
		const char *fields;
		unsigned status;
		bool is_withheld;
	} cases[] = {
		{ "Content-Encoding=gzip", 200, true },
		{ "Content-Encoding=identity|Content-Encoding=br", 404, true },
		{ "grpc-encoding=gzip", 200, true },
		{ "Sec-WebSocket-Extensions=permessage-deflate", 101, true },
		{ "Content-Encoding=Identity", 200, false },
		{ "Content-Encoding=gzip", 304, false },
	};

	start("a.test", "", true);
	for (EACH(row, cases)) {
		in_case("%u %s", row->status, row->fields);
		fill(&response, row->fields);
		response.status = row->status;
		CHECK((masking_hide_in_head(masking, &response) != NULL) == row->is_withheld);
	}
}

Test(masking, no_range_is_asked_for_or_passed_on)
{
	const struct host host = host_named("a.test");

	head_add_field(&request, SPAN("Range"), SPAN("bytes=0-3"));
	masking = masking_start(secrets, &host, &request, true);
	cr_assert(!field_is_forwarded(&head_fields(&request)[0]));
	response.status = 200;
	cr_assert_null(masking_hide_in_head(masking, &response));
	response.status = 206;
	check_contains(masking_hide_in_head(masking, &response), "partial");
}

Test(masking, what_is_held_back_does_not_tell_a_right_guess_from_a_wrong_one)
{
	static const char *const guesses[] = { "a --tok_to", "a --tok_ta", ("a --" REAL_A) };
	static const char *const wholes[] = { "a --tok_to", "a --tok_ta", ("a --" FAKE_A) };
	const struct host host = host_named("a.test");

	for (size_t i = 0; i < COUNT_OF(guesses); i++) {
		struct buffer out = { 0 };

		masking_free(masking);
		masking = masking_start(secrets, &host, &request, true);
		for (struct span rest = span_of(guesses[i]), byte; take_span(&rest, 1, &byte);)
			swap_feed_evenly(masking_downward(masking), byte, &out);
		check_equal(buffer_string(&out), "a ");
		swap_end(masking_downward(masking), &out);
		check_equal(keep_buffer(&out).data, wholes[i]);
	}
}
