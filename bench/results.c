#include "bench/results.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/report.h"

struct cell {
	struct buffer costs; /* of double, in rising order */
	struct errors errors;
};

struct results {
	const struct suite *suite;
	uint64_t verified;
	struct cell cells[]; /* row by row, a subject each */
};

static size_t
cell_count(const struct suite *suite)
{
	return suite->row_count * suite->subject_count;
}

static size_t
cell_index(const struct suite *suite, const struct row *row, const struct subject *subject)
{
	return (size_t)(row - suite->rows) * suite->subject_count +
	    (size_t)(subject - suite->subjects);
}

struct results *
results_new(const struct suite *suite)
{
	struct results *results =
	    must_have(calloc(1, sizeof(*results) + cell_count(suite) * sizeof(struct cell)));

	results->suite = suite;
	return results;
}

void
results_free(struct results *results)
{
	for (size_t i = 0; i < cell_count(results->suite); i++)
		buffer_free(&results->cells[i].costs);
	free(results);
}

static int
compare_costs(const void *a, const void *b)
{
	const double left = *(const double *)a, right = *(const double *)b;

	return (left > right) - (left < right);
}

void
results_add(struct results *results, const struct row *row, const struct subject *subject,
    const struct sample *sample)
{
	struct cell *cell = &results->cells[cell_index(results->suite, row, subject)];

	results->verified += sample->verified;
	errors_add(&cell->errors, sample->errors);
	if (isnan(sample->cost))
		return;
	buffer_add_bytes(&cell->costs, &sample->cost, sizeof(double));
	qsort(must_have(cell->costs.data), BUFFER_COUNT(&cell->costs, double), sizeof(double),
	    compare_costs);
}

/* Not a number for what was not measured. */
static double
median(const struct results *results, const struct row *row, const struct subject *subject)
{
	const struct buffer *costs =
	    &results->cells[cell_index(results->suite, row, subject)].costs;
	const double *sorted = BUFFER_ITEMS(costs, double);
	const size_t count = BUFFER_COUNT(costs, double);

	return count == 0 ? NAN : (sorted[(count - 1) / 2] + sorted[count / 2]) / 2;
}

static void
print_cell(const struct results *results, const struct row *row, const struct subject *subject)
{
	const struct subject *weir = &results->suite->subjects[0];
	const double cost = median(results, row, subject), ours = median(results, row, weir);

	if (!isnan(cost))
		printf(" %.*f", cost < 10 ? 2 : cost < 100, cost);
	if (subject != weir && isfinite(ours / cost))
		printf(" (%.*f)", ours / cost < 0.05 ? 3 : 2, ours / cost);
	if (subject == weir && row->varies != NULL) {
		const double ratio =
		    ours / median(results, row_named(results->suite, span_of(row->varies)), weir);

		if (isfinite(ratio))
			printf(" (%.2f × `%s`)", ratio, row->varies);
	}
	if (results->cells[cell_index(results->suite, row, subject)].errors.count > 0)
		printf(" **errors**");
	printf(" |");
}

static bool
was_tried(const struct results *results, const struct row *row)
{
	for (size_t i = 0; i < results->suite->subject_count; i++) {
		const struct cell *cell =
		    &results->cells[cell_index(results->suite, row, &results->suite->subjects[i])];

		if (cell->costs.len > 0 || cell->errors.count > 0)
			return true;
	}
	return false;
}

static void
print_table(const struct results *results)
{
	const struct suite *suite = results->suite;

	printf("| Row | Workload |");
	for (size_t i = 0; i < suite->subject_count; i++)
		printf(" %s |", suite->subjects[i].name);
	printf("\n|---|---|");
	for (size_t i = 0; i < suite->subject_count; i++)
		printf("--:|");
	for (const struct row *row = suite->rows; row < suite->rows + suite->row_count; row++) {
		if (!was_tried(results, row))
			continue;
		printf("\n| `%s` | %s |", row->name, row->title);
		for (size_t i = 0; i < suite->subject_count; i++)
			print_cell(results, row, &suite->subjects[i]);
	}
	printf("\n\nLower is better. In brackets is weir's cost divided by that column's.\n");
}

static void
print_errors(const struct results *results, const struct row *row)
{
	for (size_t i = 0; i < results->suite->subject_count; i++) {
		const struct subject *subject = &results->suite->subjects[i];
		const struct errors *errors =
		    &results->cells[cell_index(results->suite, row, subject)].errors;

		if (errors->count > 0)
			printf("- `%s`, %s: %" PRIu64 ", the first being \"%s\"\n", row->name,
			    subject->name, errors->count, errors->first);
	}
}

bool
results_print(const struct results *results)
{
	const struct suite *suite = results->suite;
	struct errors total = { 0 };

	for (size_t i = 0; i < cell_count(results->suite); i++)
		errors_add(&total, results->cells[i].errors);
	if (results->verified == 0 && total.count == 0)
		return true;
	print_table(results);
	printf("%" PRIu64 " %s verified, %" PRIu64 " errors.\n", results->verified, suite->verifies,
	    total.count);
	for (size_t i = 0; i < suite->row_count; i++)
		print_errors(results, &suite->rows[i]);
	printf("\n");
	fflush(stdout);
	return total.count == 0;
}
