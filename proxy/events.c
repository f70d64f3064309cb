#include "proxy/events.h"

#include <cjson/cJSON.h>
#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/report.h"

enum {
	BATCH_SIZE = 60 << 10,
	LAST_WAIT_MS = 1000,
	LONGEST_ESCAPE = sizeof("\\u0000") - 1,
};

void
event_batch_init(struct event_batch *batch, struct loop *loop, struct event_log *log)
{
	*batch = (struct event_batch){ .loop = loop, .log = log };
}

/* A pipe that polls as writable takes PIPE_BUF bytes without blocking. */
static bool
write_lines(const struct event_log *log, struct span lines)
{
	struct pollfd ready[] = { { log->fd, POLLOUT, 0 }, { log->stop_fd, POLLIN, 0 } };

	if (lseek(log->fd, 0, SEEK_CUR) >= 0)
		return write_all(log->fd, lines);
	for (struct span piece;
	     lines.len > 0 && take_span(&lines, MIN(lines.len, PIPE_BUF), &piece);) {
		poll(ready, COUNT_OF(ready), -1);
		errno = ETIMEDOUT;
		if (poll(ready, 1, log->is_failing ? 0 : LAST_WAIT_MS) != 1 ||
		    !write_all(log->fd, piece))
			return false;
	}
	return true;
}

void
event_batch_flush(struct event_batch *batch)
{
	struct event_log *log = batch->log;

	timer_stop(&batch->timer);
	if (batch->lines.len > 0) {
		pthread_mutex_lock(&log->lock);
		const bool written = write_lines(log, buffer_span(&batch->lines));
		if (!written && !log->is_failing)
			report("events are being lost: cannot write the log: %m");
		log->is_failing = !written;
		pthread_mutex_unlock(&log->lock);
	}
	buffer_free(&batch->lines);
}

static void
on_flush_due(struct timer *timer)
{
	event_batch_flush(CONTAINER_OF(timer, struct event_batch, timer));
}

/* Prints in place, since building a cJSON tree for each event would cost more than the request. */
static void
add_string(struct buffer *line, struct span key, const char *text)
{
	cJSON item = { .type = text != NULL ? cJSON_String : cJSON_NULL,
		.valuestring = (char *)text };
	const size_t room = (text != NULL ? strlen(text) : 0) * LONGEST_ESCAPE + 16;

	buffer_add(line, key);
	char *end = buffer_reserve(line, room);
	if (end != NULL && cJSON_PrintPreallocated(&item, end, (int)room, false))
		line->len += strlen(end);
}

static void
add_number(struct buffer *line, struct span key, uint64_t value)
{
	buffer_add(line, key);
	buffer_add_decimal(line, value);
}

/* RFC 3339, in UTC, to the millisecond. */
static void
add_time(struct event_batch *batch)
{
	struct timespec now;
	struct tm fields;

	clock_gettime(CLOCK_REALTIME, &now);
	if (now.tv_sec != batch->second) {
		batch->second = now.tv_sec;
		strftime(batch->second_text, sizeof(batch->second_text), "%FT%T",
		    gmtime_r(&now.tv_sec, &fields));
	}
	const long ms = now.tv_nsec / 1000000;
	const char fraction[] = { '.', (char)('0' + ms / 100), (char)('0' + ms / 10 % 10),
		(char)('0' + ms % 10), 'Z', '"' };
	buffer_add(&batch->lines, SPAN("\"time\":\""));
	buffer_add(&batch->lines, span_of(batch->second_text));
	buffer_add_bytes(&batch->lines, fraction, sizeof(fraction));
}

static void
add_line(struct event_batch *batch, const struct event *event)
{
	static const char *const vias[] = {
		[VIA_HTTP] = "http",
		[VIA_CONNECT] = "connect",
		[VIA_SOCKS] = "socks",
		[VIA_CAPTURE] = "capture",
		[VIA_DNS] = "dns",
	};
	const struct verdict *verdict = event->verdict;
	struct buffer *line = &batch->lines;

	buffer_add(line, SPAN("{"));
	add_time(batch);
	add_number(line, SPAN(",\"id\":"), event->id);
	add_string(line, SPAN(",\"verdict\":"), verdict_allows(verdict) ? "allow" : "deny");
	add_string(line, SPAN(",\"host\":"), event->host);
	add_number(line, SPAN(",\"port\":"), event->port);
	add_string(line, SPAN(",\"via\":"), vias[event->via]);
	add_string(line, SPAN(",\"reason\":"), reason_text(verdict->reason));
	add_string(line, SPAN(",\"rule\":"), verdict->rule.text);
	add_string(line, SPAN(",\"source\":"), verdict->rule.source);
	if (verdict->note != NULL)
		add_string(line, SPAN(",\"note\":"), verdict->note);
	if (event->method != NULL) {
		add_string(line, SPAN(",\"method\":"), event->method);
		add_string(line, SPAN(",\"path\":"), event->path);
	}
	if (event->error != NULL)
		add_string(line, SPAN(",\"error\":"), event->error);
	if (event->traffic != NULL) {
		add_number(line, SPAN(",\"bytes_up\":"), event->traffic->sent);
		add_number(line, SPAN(",\"bytes_down\":"), event->traffic->received);
		add_number(line, SPAN(",\"ms\":"), event->ms);
	}
	buffer_add(line, SPAN("}\n"));
}

void
event_batch_add(struct event_batch *batch, const struct event *event)
{
	const size_t whole_lines = batch->lines.len;

	add_line(batch, event);
	if (batch->lines.failed) {
		report("an event was lost: out of memory");
		batch->lines.len = whole_lines;
	}
	if (batch->lines.failed || batch->lines.len >= BATCH_SIZE)
		event_batch_flush(batch);
	else if (!timer_is_running(&batch->timer))
		timer_start(batch->loop, &batch->timer, TIMEOUT_FLUSH, on_flush_due);
}
