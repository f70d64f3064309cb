#include "sandbox/command.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/report.h"
#include "sandbox/filter.h"
#include "sandbox/privileges.h"
#include "sandbox/proc.h"
#include "sandbox/sandbox.h"

/* In order: mounting needs capabilities, and a filter needs no_new_privs. */
static void
confine(void)
{
	proc_mount();
	privileges_drop();
	filter_install();
}

/* execvp also says EACCES when it found nothing and a folder of PATH was closed to it. */
static bool
is_on_path(const char *name)
{
	const char *const path = getenv("PATH");
	bool found = path == NULL;

	for (struct span rest = span_of(found ? "" : path), folder;
	     !found && take_item(&rest, ':', &folder);) {
		struct buffer file = { 0 };
		buffer_printf(
		    &file, "%.*s%s%s", SPAN_ARGS(folder), folder.len > 0 ? "/" : "", name);
		found = access(buffer_string(&file), F_OK) == 0;
		buffer_free(&file);
	}
	return found;
}

static noreturn void
execute(char *const argv[])
{
	execvp(argv[0], argv);

	const int error = errno;
	if (strchr(argv[0], '/') == NULL && !is_on_path(argv[0])) {
		report("%s: command not found", argv[0]);
		_exit(STATUS_NOT_FOUND);
	}
	report("%s: %s", argv[0], strerror(error));
	_exit(error == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_EXECUTE);
}

void
command_start(
    struct command *command, char *const argv[], struct job *job, const struct boundary *boundary)
{
	int gate[2];
	char byte;

	(void)boundary;
	command->pid = pipe2(gate, O_CLOEXEC) == 0 ? fork() : -1;
	if (command->pid < 0)
		fatal("cannot start the command: %m");
	if (command->pid == 0) {
		close(gate[1]);
		confine();
		job_restore_signals(job);
		if (read(gate[0], &byte, 1) != 1)
			_exit(STATUS_WEIR_FAILED);
		execute(argv);
	}
	close(gate[0]);
	command->gate = gate[1];
	job_adopt(job, command->pid);
}

void
command_release(struct command *command)
{
	write_all(command->gate, SPAN("!"));
	close(command->gate);
	command->gate = -1;
}
