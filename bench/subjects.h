/* The programs that are measured, each with the best settings that still do the job. */
#pragma once

#include "bench/load.h"

enum feature {
	SPEAKS_HTTP = 1 << 0,
	SPEAKS_SOCKS = 1 << 1,
	KEEPS_ALIVE = 1 << 2, /* takes several plain HTTP requests on a connection */
	FILTERS = 1 << 3,
	IS_WEIR = 1 << 4,
};

struct setup {
	struct workload workload;
	unsigned rules;
	bool logs;
	const char *weir_program;
};

struct subject {
	const char *name;
	unsigned features;
	/* Turns the calling process into the subject, serving on PROXY_PORT. Does not return. */
	void (*become)(const struct setup *setup);
};

/* The first is weir, with which the others are compared. */
extern const struct subject subjects[];
extern const size_t subject_count;
