#include "sandbox/broker/task.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/report.h"

enum {
	STATUS_MAX_BYTES = 1 << 20,
};

static int proc = -1;

void
tasks_open(void)
{
	proc = open("/proc", O_PATH | O_CLOEXEC);
	if (proc < 0)
		fatal("cannot open /proc: %m");
}

int
tasks_folder(void)
{
	return proc;
}

int
task_open(pid_t thread, const char *name, int flags)
{
	char path[NAME_MAX];

	snprintf(path, sizeof(path), "%d/%s", thread, name);
	return openat(proc, path, flags | O_CLOEXEC);
}

/* The rest of the line. A thread cannot forge one: the kernel escapes newlines in its name. */
static const char *
field(const char *status, const char *label)
{
	const char *const line = strstr(status, label);

	return line != NULL ? line + strlen(label) : "";
}

static struct task_status
parse_status(const char *text)
{
	struct span rest = span_of(field(text, "\nNStgid:"));
	struct span ids = take_before_any(&rest, "\n");

	return (struct task_status){
		.process = (pid_t)strtol(field(text, "\nTgid:"), NULL, 10),
		.is_only_thread = strtol(field(text, "\nThreads:"), NULL, 10) == 1,
		.is_init = take_suffix(&ids, SPAN("\t1")),
		.pending = strtoull(field(text, "\nSigPnd:"), NULL, 16),
		.pending_for_process = strtoull(field(text, "\nShdPnd:"), NULL, 16),
		.blocked = strtoull(field(text, "\nSigBlk:"), NULL, 16),
		.caught = strtoull(field(text, "\nSigCgt:"), NULL, 16),
	};
}

bool
task_read_status(pid_t thread, struct task_status *status)
{
	struct buffer text = { 0 };
	const int fd = task_open(thread, "status", O_RDONLY);

	if (fd < 0)
		return false;

	const bool whole = buffer_read_all(&text, fd, STATUS_MAX_BYTES);
	*status = parse_status(buffer_string(&text));
	buffer_free(&text);
	close(fd);
	return whole;
}
