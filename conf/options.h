/* The command-line options that every command with a policy shares. */
#pragma once

#include <getopt.h>

#include "base/buffer.h"

/* Zeroed, it holds no options. It borrows from argv. */
struct policy_options {
	struct buffer files; /* of const char *: each --settings, in order */
	bool reads_claude, trusts_project;
	bool is_srt;	     /* its default file and its defaults */
	struct cJSON *flags; /* the other options, as the settings that they stand for */
};

/* Values for a command's own long options start here. */
enum {
	OPTION_OWN = 0x1000,
};

/*
 * getopt_long for a command that reads a policy. Stores policy options in *options and returns
 * the next of the command's own, or -1 at the first word that is no option, which is argv[optind].
 * A wrong option is fatal. own_long ends in a zeroed entry; argv[0] is the command's name.
 */
int options_next(int argc, char *const argv[], const char *own_short, const struct option *own_long,
    struct policy_options *options);
void options_free(struct policy_options *options);
/* The long name of the option that sets a key such as network.allowedDomains. */
const char *option_for_key(const char *path);

/* Lines that describe the policy options in a command's --help. */
extern const char policy_options_help[];
