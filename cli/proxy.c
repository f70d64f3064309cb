/* `weir proxy` is weir-proxy, so that this program need not link the data plane's libraries. */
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

int
command_proxy(int argc, char *argv[])
{
	static char name[] = "weir-proxy";
	const char *program = proxy_program();

	(void)argc;
	argv[0] = name;
	execv(program, argv);
	fatal("cannot execute %s: %m", program);
}
