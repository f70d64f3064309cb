#include "proxy/http/reply.h"

#include "proxy/http/http1.h"

static const char *
phrase_of(unsigned status)
{
	switch (status) {
	case 408:
		return "Request Timeout";
	case 431:
		return "Request Header Fields Too Large";
	case 501:
		return "Not Implemented";
	case 502:
		return "Bad Gateway";
	case 503:
		return "Service Unavailable";
	case 504:
		return "Gateway Timeout";
	case 505:
		return "HTTP Version Not Supported";
	default:
		return "Bad Request";
	}
}

/* Takes head and text. */
static void
add_reply(struct buffer *out, struct http_head *head, struct buffer *text, bool has_body)
{
	buffer_add(text, SPAN("\n"));
	head_add_field(head, SPAN("Content-Type"), SPAN("text/plain; charset=utf-8"));
	head_add_field(head, SPAN("X-Content-Type-Options"), SPAN("nosniff"));
	head->has_length = true;
	head->length = text->len;
	http1_add_response(out, head, false);
	if (has_body)
		buffer_add(out, buffer_span(text));
	head_free(head);
	buffer_free(text);
}

void
reply_failure(struct buffer *out, const struct failure *failure, bool has_body)
{
	static const unsigned statuses[] = {
		[FAILURE_REFUSED] = 403,
		[FAILURE_PORT_CLOSED] = 502,
		[FAILURE_UNREACHABLE] = 502,
		[FAILURE_TIMEOUT] = 504,
		[FAILURE_OVERLOAD] = 503,
	};
	const enum reason reason = failure->verdict.reason;
	struct http_head head = { .status = statuses[failure->kind] };
	struct buffer text = { 0 };

	if (failure->kind == FAILURE_REFUSED) {
		/* Of a refused CONNECT, most clients show the status line and nothing else. */
		head.phrase = span_of(reason_text(reason));
		head_add_field(&head, SPAN("X-Proxy-Error"),
		    reason_is_guard(reason) || reason == REASON_DENIED_ADDRESS ||
			    reason == REASON_LISTED_ADDRESS
			? SPAN("blocked-by-sandbox-runtime")
			: SPAN("blocked-by-allowlist"));
	} else {
		head.phrase = span_of(phrase_of(head.status));
	}
	buffer_add(&text, SPAN("weir: "));
	failure_explain(failure, &text);
	add_reply(out, &head, &text, has_body);
}

void
reply_error(struct buffer *out, const struct http_error *error, bool has_body)
{
	struct http_head head = { .status = error->status,
		.phrase = span_of(phrase_of(error->status)) };
	struct buffer text = { 0 };

	buffer_printf(&text, "weir: %s: %s",
	    error->status == 502 ? "no usable response" : "request not served", error->cause);
	add_reply(out, &head, &text, has_body);
}
