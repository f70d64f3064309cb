/* srt's command line, for when this program is called through a link of that name. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/array.h"
#include "base/report.h"
#include "cli/commands.h"
#include "sandbox/control.h"

enum {
	OPTION_CONTROL_FD = OPTION_OWN,
};

struct srt_options {
	const char *settings, *control_fd;
	char *script;
};

static noreturn void
show_help(void)
{
	puts("usage: srt [OPTIONS] [--] COMMAND [ARG...]\n"
	     "       srt [OPTIONS] -c TEXT\n"
	     "\n"
	     "Runs a command in weir's sandbox, with srt's settings and defaults.\n"
	     "\n"
	     "  -s, --settings FILE     read FILE in place of ~/.srt-settings.json\n"
	     "  -c TEXT                 run TEXT with bash\n"
	     "      --control-fd N      read new settings from descriptor N, one on each line\n"
	     "  -d, --debug             say which settings are read, and set SRT_DEBUG\n"
	     "  -V, --version           show weir's version\n"
	     "  -h, --help              show this help");
	exit(EXIT_SUCCESS);
}

static void
refuse_reserved_word(const char *word)
{
	if (strcmp(word, "proxy") == 0)
		fatal(
		    "srt proxy: weir does not speak its decider protocol; see `weir proxy --help`");
	if (strcmp(word, "windows-install") == 0 || strcmp(word, "windows-uninstall") == 0)
		fatal("srt %s: weir runs on Linux only", word);
}

static void
read_options(int argc, char *argv[], struct srt_options *options)
{
	static const struct option words[] = {
		{ "control-fd", required_argument, NULL, OPTION_CONTROL_FD },
		{ "debug", no_argument, NULL, 'd' },
		{ "help", no_argument, NULL, 'h' },
		{ "settings", required_argument, NULL, 's' },
		{ "version", no_argument, NULL, 'V' },
		{ 0 },
	};

	for (;;) {
		const char *word = argv[optind];
		switch (getopt_long(argc, argv, "+:c:dhs:V", words, NULL)) {
		case -1:
			if (optind < argc && strcmp(word, "--") != 0)
				refuse_reserved_word(word);
			return;
		case 'c':
			options->script = optarg;
			break;
		case 'd':
			setenv("SRT_DEBUG", "true", 1);
			break;
		case 'h':
			show_help();
		case 's':
			options->settings = optarg;
			break;
		case 'V':
			puts(WEIR_VERSION);
			exit(EXIT_SUCCESS);
		case OPTION_CONTROL_FD:
			options->control_fd = optarg;
			break;
		case ':':
			fatal("%s: needs a value; see --help", word);
		default:
			fatal("%s: unknown option; see --help", word);
		}
	}
}

/* By way of bash in either form, so that its builtins are commands too. */
static char *const *
make_command(char *script, char *const words[])
{
	static char bash[] = "bash", dash_c[] = "-c", end[] = "--", all_words[] = "\"$@\"";
	static struct buffer command;
	char *const start[] = { bash, dash_c, end, script != NULL ? script : all_words, bash };

	if (script == NULL && words[0] == NULL)
		fatal("no command to run; see `srt --help`");
	if (script != NULL && words[0] != NULL)
		fatal("-c takes the whole command as one word, but `%s` follows it", words[0]);
	array_add(&command, start, sizeof(start));
	do
		array_add(&command, words, sizeof(*words));
	while (*words++ != NULL);
	return BUFFER_ITEMS(&command, char *);
}

static const struct settings *
load_settings(const char *path)
{
	struct policy_options policy = { .is_srt = true };
	const char *debug = getenv("SRT_DEBUG");

	if (path != NULL)
		array_add(&policy.files, &path, sizeof(path));
	const struct settings *settings = settings_load(&policy, SETTINGS_FOR_SANDBOX);
	options_free(&policy);
	if (settings == NULL)
		exit(EXIT_FAILURE);
	settings_print_notices(settings);
	if (settings->extras.commands.excluded.len > 0)
		report(
		    "srt excludes no command from the sandbox; excludedCommands is for `weir run`");
	if (debug != NULL && *debug != '\0') {
		report("[SandboxDebug] this is weir " WEIR_VERSION);
		for (EACH_ITEM(char *, source, &settings->sources))
			report("[SandboxDebug] settings from %s", *source);
	}
	return settings;
}

int
command_srt(int argc, char *argv[])
{
	struct srt_options options = { 0 };
	struct launch launch = { .arguments = argv + 1 };

	set_fatal_status(EXIT_FAILURE);
	sandbox_reserve_stdio();
	read_options(argc, argv, &options);
	launch.command = make_command(options.script, &argv[optind]);
	if (options.control_fd != NULL)
		control_claim(&launch, options.control_fd);
	launch.proxy_program = proxy_program();
	launch.settings = load_settings(options.settings);
	_exit(sandbox_run(&launch)); /* for the same reason as `weir run` */
}
