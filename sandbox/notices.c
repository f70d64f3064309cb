#include "sandbox/notices.h"

#include <poll.h>
#include <string.h>
#include <termios.h>
#include <unistd.h>

#include "base/array.h"
#include "base/report.h"

enum {
	HELD_MAX_BYTES = 16384,
};

static bool
can_print(void)
{
	struct pollfd output = { .fd = STDERR_FILENO, .events = POLLOUT };
	struct termios modes;

	if (tcgetattr(STDERR_FILENO, &modes) == 0 && (modes.c_lflag & ICANON) == 0)
		return false;
	return poll(&output, 1, 0) == 1;
}

void
notices_post(struct notices *notices, const char *text)
{
	if (can_print()) {
		notices_flush(notices);
		report("%s", text);
	} else if (notices->held.len < HELD_MAX_BYTES) {
		buffer_add_bytes(&notices->held, text, strlen(text) + 1);
	} else {
		notices->dropped++;
	}
}

void
notices_flush(struct notices *notices)
{
	for (struct span rest = buffer_span(&notices->held), line; take_until(&rest, '\0', &line);)
		report("%.*s", SPAN_ARGS(line));
	if (notices->dropped > 0)
		report("%zu more notices are not shown; --log records every refusal",
		    notices->dropped);
	buffer_free(&notices->held);
	notices->dropped = 0;
}

void
notices_choose_silences(struct notices *notices, const struct launch *launch)
{
	struct buffer line = { 0 };

	for (char *const *word = launch->command; *word != NULL; word++)
		buffer_printf(&line, "%s%s", word > launch->command ? " " : "", *word);
	for (EACH_ITEM(const struct silence, silence, &launch->settings->extras.silences))
		if (strcmp(silence->command, "*") == 0 ||
		    strstr(buffer_string(&line), silence->command) != NULL)
			array_add(&notices->silenced, &silence->notice, sizeof(silence->notice));
	buffer_free(&line);
}

void
notices_post_refusal(struct notices *notices, const char *text)
{
	for (EACH_ITEM(const char *, part, &notices->silenced))
		if (strstr(text, *part) != NULL)
			return;
	notices_post(notices, text);
}
