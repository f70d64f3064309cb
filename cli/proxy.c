/* These commands run in weir-proxy, so that this program need not link its libraries. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/report.h"
#include "cli/commands.h"

const char *
proxy_program(void)
{
	static char program[PATH_MAX];
	char self[PATH_MAX], relative[2 * PATH_MAX];

	if (realpath("/proc/self/exe", self) == NULL)
		fatal("cannot find weir's own program through /proc/self/exe: %m");
	snprintf(relative, sizeof(relative), "%.*s/%s", (int)(strrchr(self, '/') - self), self,
	    WEIR_PROXY_PROGRAM);
	if (realpath(relative, program) == NULL)
		fatal("%s: %m; install weir whole, with cmake --install", relative);
	return program;
}

/* argv[0] tells it which command is meant. */
static noreturn void
hand_over(char *argv[])
{
	const char *program = proxy_program();

	execv(program, argv);
	fatal("cannot execute %s: %m", program);
}

int
command_ca(int argc, char *argv[])
{
	(void)argc;
	hand_over(argv);
}

int
command_proxy(int argc, char *argv[])
{
	static char name[] = "weir-proxy";

	(void)argc;
	argv[0] = name;
	hand_over(argv);
}
