/* One measurement of one subject, which is started for it and stopped afterwards. */
#pragma once

#include "bench/subjects.h"

struct trial {
	const struct subject *subject;
	struct setup setup;
	size_t core;
	double seconds;
};

struct sample {
	double cost;	   /* not a number if nothing could be measured */
	uint64_t verified; /* replies or launches */
	struct errors errors;
};

/* Sends this process's stdout and stderr to a file, from which report_output repeats them. */
void capture_output(void);
void report_output(const struct subject *subject);

struct sample microseconds_per_reply(const struct trial *trial);
struct sample milliseconds_per_gib(const struct trial *trial);
struct sample kib_per_idle_tunnel(const struct trial *trial);
