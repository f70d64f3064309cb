/* The workloads: one row of the printed table each. */
#pragma once

#include "bench/trial.h"

struct row {
	const char *name, *title;
	struct sample (*measure)(const struct trial *trial);
	unsigned needs; /* the features of the subjects that take part */
	const struct workload *workload;
	unsigned rules; /* 0 for the usual number */
	bool logs;
	const char *varies; /* the name of the row that this one differs from in one respect */
};

extern const struct row rows[];
extern const size_t row_count;

/* Returns NULL if there is none. */
const struct row *row_named(struct span name);
struct setup row_setup(const struct row *row, const char *weir_program);
