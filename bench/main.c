/* weir-bench: measures weir, its peers and the floor side by side. See docs/performance.md. */
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/report.h"
#include "bench/isolate.h"
#include "bench/origin.h"
#include "bench/process.h"
#include "bench/results.h"
#include "bench/wire.h"

enum {
	EXIT_UNUSABLE = 2,
	MAX_ROUNDS = 100,
	MAX_SECONDS = 600,
};

struct options {
	const char *rows, *subjects; /* names with commas between them, or NULL for all */
	uint64_t rounds;
	double seconds;
	const char *weir_program;
};

static noreturn void
print_help(void)
{
	printf("usage: weir-bench [OPTION...]\n"
	       "  -r, --rows NAME,...      the rows to measure (all)\n"
	       "  -s, --subjects NAME,...  the subjects to measure (all)\n"
	       "  -n, --rounds N           trials of each, of which the median counts (3)\n"
	       "  -t, --seconds S          length of a trial (1)\n"
	       "      --weir PROGRAM       the weir to measure (this build's)\n"
	       "\nSubjects:");
	for (size_t i = 0; i < subject_count; i++)
		printf(" %s", subjects[i].name);
	printf("\n\nRows:\n");
	for (size_t i = 0; i < row_count; i++)
		printf("  %-12s %s\n", rows[i].name, rows[i].title);
	exit(EXIT_SUCCESS);
}

static bool
is_chosen(const char *list, const char *name)
{
	if (list == NULL)
		return true;
	for (struct span rest = span_of(list), item; take_item(&rest, ',', &item);)
		if (span_equal_nocase(item, span_of(name)))
			return true;
	return false;
}

static bool
is_row(struct span name)
{
	return row_named(name) != NULL;
}

static bool
is_subject(struct span name)
{
	for (size_t i = 0; i < subject_count; i++)
		if (span_equal_nocase(name, span_of(subjects[i].name)))
			return true;
	return false;
}

static const char *
checked_names(const char *list, const char *kind, bool (*is_known)(struct span))
{
	for (struct span rest = span_of(list), name; take_item(&rest, ',', &name);)
		if (!is_known(name))
			fatal("no %s is named \"%.*s\"; --help lists them", kind, SPAN_ARGS(name));
	return list;
}

static uint64_t
parse_rounds(const char *text)
{
	uint64_t rounds;

	if (!span_to_number(span_of(text), MAX_ROUNDS, &rounds) || rounds == 0)
		fatal("--rounds takes a number from 1 to %d", MAX_ROUNDS);
	return rounds;
}

static double
parse_seconds(const char *text)
{
	char *end;
	const double seconds = strtod(text, &end);

	if (*end != '\0' || !(seconds > 0 && seconds <= MAX_SECONDS))
		fatal("--seconds takes a number above 0 and up to %d", MAX_SECONDS);
	return seconds;
}

static struct options
parse_options(int argc, char *argv[])
{
	static const struct option known[] = {
		{ "rows", required_argument, NULL, 'r' },
		{ "subjects", required_argument, NULL, 's' },
		{ "rounds", required_argument, NULL, 'n' },
		{ "seconds", required_argument, NULL, 't' },
		{ "weir", required_argument, NULL, 'w' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	struct options options = { .rounds = 3, .seconds = 1, .weir_program = WEIR_PROGRAM };

	for (int option; (option = getopt_long(argc, argv, "r:s:n:t:h", known, NULL)) != -1;) {
		if (option == 'r')
			options.rows = checked_names(optarg, "row", is_row);
		else if (option == 's')
			options.subjects = checked_names(optarg, "subject", is_subject);
		else if (option == 'n')
			options.rounds = parse_rounds(optarg);
		else if (option == 't')
			options.seconds = parse_seconds(optarg);
		else if (option == 'w')
			options.weir_program = optarg;
		else if (option == 'h')
			print_help();
		else
			exit(EXIT_UNUSABLE);
	}
	if (optind < argc)
		fatal("unexpected argument \"%s\"; see --help", argv[optind]);
	return options;
}

static pid_t
start_origin(void)
{
	const int listener = listen_on(ORIGIN_PORT);
	const pid_t pid = process_fork();

	if (pid == 0)
		origin_serve(listener);
	close(listener);
	return pid;
}

static void
measure_row(
    const struct options *options, const struct row *row, size_t core, struct results *results)
{
	for (size_t i = 0; i < subject_count; i++) {
		const struct subject *subject = &subjects[i];

		if ((row->needs & ~subject->features) != 0 ||
		    !is_chosen(options->subjects, subject->name))
			continue;
		const struct trial trial = { subject, row_setup(row, options->weir_program), core,
			options->seconds };
		const struct sample sample = row->measure(&trial);

		fprintf(stderr, "  %-12s %-11s %9.2f %9" PRIu64 " replies %5" PRIu64 " errors\n",
		    row->name, subject->name, sample.cost, sample.replies, sample.errors.count);
		results_add(results, row, subject, &sample);
	}
}

int
main(int argc, char *argv[])
{
	set_fatal_status(EXIT_UNUSABLE);
	const struct options options = parse_options(argc, argv);

	isolate();
	const size_t subject_core = share_out_cores();
	const pid_t origin = start_origin();
	struct results *results = results_new();

	/* Rounds are outermost, so that a slow spell of the machine spoils one sample of each. */
	for (uint64_t round = 1; round <= options.rounds; round++) {
		fprintf(stderr, "round %" PRIu64 " of %" PRIu64 "\n", round, options.rounds);
		for (size_t i = 0; i < row_count; i++)
			if (is_chosen(options.rows, rows[i].name))
				measure_row(&options, &rows[i], subject_core, results);
	}
	process_stop(origin);

	const bool clean = results_print(results);
	results_free(results);
	return clean ? EXIT_SUCCESS : EXIT_FAILURE;
}
