/* The sandbox's table. */
#include "bench/launch.h"
#include "bench/rows.h"
#include "bench/sandboxes.h"
#include "bench/wire.h"

#define COMMAND(...) ((const char *const[]){ __VA_ARGS__, NULL })
#define SCRIPT(...) COMMAND((BENCH_SOURCES "/job.sh"), __VA_ARGS__)
#define ORIGIN "http://" ALLOWED_HOST ":" TEXT_OF(ORIGIN_PORT)
#define DOWNLOAD(route) SCRIPT("fetch", (ORIGIN HUGE_PATH), "1", TEXT_OF(HUGE_SIZE), route)
#define REQUESTS(route) SCRIPT("fetch", (ORIGIN LAST_PATH), "300", TEXT_OF(SMALL_SIZE), route)

static const struct job small_start = { "small", .command = COMMAND("true") };
static const struct job large_start = { "large", .command = COMMAND("true") };
static const struct job one_glob = { "large", SCRIPT("denials"), .denials = 1 };
static const struct job many_globs = { "large", SCRIPT("denials"), .denials = SECRET_NAMES };
static const struct job compile = { "small", .command = SCRIPT("compile") };
static const struct job status = { "large", .command = SCRIPT("status") };
static const struct job download = { "small", .command = DOWNLOAD("tunnel") };
static const struct job captured_download = { "small", .command = DOWNLOAD("direct") };
static const struct job request = { "small", .command = REQUESTS("tunnel") };
static const struct job captured_request = { "small", .command = REQUESTS("direct") };
static const struct job idle = { "small", .command = COMMAND("cat") };

static const struct row rows[] = {
	{ "start", "Start and exit of `true`, small repository (ms)", launch_milliseconds,
	    .job = &small_start, .extra_turns = 4 },
	{ "start-large", "The same among 300,000 files (ms)", launch_milliseconds,
	    .job = &large_start, .extra_turns = 1 },
	{ "glob-1", "The same with 1 `**/` denial, beside `find` (ms)", start_up_milliseconds,
	    MATCHES_THOUSANDS, .job = &one_glob },
	{ "glob-15", "The same with 15 (ms)", start_up_milliseconds, MATCHES_THOUSANDS,
	    .job = &many_globs, .varies = "glob-1" },
	{ "compile", "Compile and link, without start-up (ms)", work_milliseconds, .job = &compile,
	    .extra_turns = 3 },
	{ "git-status", "`git status`, without start-up (ms)", work_milliseconds, .job = &status,
	    .extra_turns = 2 },
	{ "download", "1 GiB by curl, tunnelled (ms)", work_milliseconds, REACHES_OUT,
	    .job = &download },
	{ "download-captured", "The same, captured (ms)", work_milliseconds,
	    NEEDS_NO_PROXY_VARIABLE, .job = &captured_download },
	{ "request", "New connection and one request, tunnelled (ms)", work_milliseconds,
	    REACHES_OUT, .job = &request },
	{ "request-captured", "The same, captured (ms)", work_milliseconds, NEEDS_NO_PROXY_VARIABLE,
	    .job = &captured_request },
	{ "memory", "The wrapper's processes (MiB resident)", wrapper_mib, WRAPS, .job = &idle },
};

const struct suite sandbox_suite = { "sandbox", "launches", rows, COUNT_OF(rows), sandboxes,
	SANDBOX_COUNT };
