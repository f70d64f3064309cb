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
	uint64_t replies;
	struct cell cells[]; /* row by row, a subject each */
};

static const struct subject *const weir = &subjects[0];

static size_t
cell_index(const struct row *row, const struct subject *subject)
{
	return (size_t)(row - rows) * subject_count + (size_t)(subject - subjects);
}

struct results *
results_new(void)
{
	return must_have(
	    calloc(1, sizeof(struct results) + row_count * subject_count * sizeof(struct cell)));
}

void
results_free(struct results *results)
{
	for (size_t i = 0; i < row_count * subject_count; i++)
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
	struct cell *cell = &results->cells[cell_index(row, subject)];

	results->replies += sample->replies;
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
	const struct buffer *costs = &results->cells[cell_index(row, subject)].costs;
	const double *sorted = BUFFER_ITEMS(costs, double);
	const size_t count = BUFFER_COUNT(costs, double);

	return count == 0 ? NAN : (sorted[(count - 1) / 2] + sorted[count / 2]) / 2;
}

static void
print_cell(const struct results *results, const struct row *row, const struct subject *subject)
{
	const double cost = median(results, row, subject), ours = median(results, row, weir);

	if (!isnan(cost))
		printf(" %.*f", cost < 10 ? 2 : cost < 100, cost);
	if (subject != weir && isfinite(ours / cost))
		printf(" (%.*f)", ours / cost < 0.01 ? 3 : 2, ours / cost);
	if (subject == weir && row->varies != NULL) {
		const double ratio = ours / median(results, row_named(span_of(row->varies)), weir);

		if (isfinite(ratio))
			printf(" (%.2f × `%s`)", ratio, row->varies);
	}
	if (results->cells[cell_index(row, subject)].errors.count > 0)
		printf(" **errors**");
	printf(" |");
}

static bool
was_tried(const struct results *results, const struct row *row)
{
	for (size_t i = 0; i < subject_count; i++) {
		const struct cell *cell = &results->cells[cell_index(row, &subjects[i])];

		if (cell->costs.len > 0 || cell->errors.count > 0)
			return true;
	}
	return false;
}

static void
print_table(const struct results *results)
{
	printf("| Row | Workload |");
	for (size_t i = 0; i < subject_count; i++)
		printf(" %s |", subjects[i].name);
	printf("\n|---|---|");
	for (size_t i = 0; i < subject_count; i++)
		printf("--:|");
	for (const struct row *row = rows; row < rows + row_count; row++) {
		if (!was_tried(results, row))
			continue;
		printf("\n| `%s` | %s |", row->name, row->title);
		for (size_t i = 0; i < subject_count; i++)
			print_cell(results, row, &subjects[i]);
	}
	printf("\n\nLower is better. In brackets is weir's cost divided by that column's.\n");
}

bool
results_print(const struct results *results)
{
	struct errors total = { 0 };

	print_table(results);
	for (size_t i = 0; i < row_count * subject_count; i++)
		errors_add(&total, results->cells[i].errors);
	printf(
	    "%" PRIu64 " replies verified, %" PRIu64 " errors.\n", results->replies, total.count);
	for (size_t i = 0; i < row_count * subject_count; i++) {
		const struct errors *errors = &results->cells[i].errors;

		if (errors->count > 0)
			printf("- `%s`, %s: %" PRIu64 ", the first being \"%s\"\n",
			    rows[i / subject_count].name, subjects[i % subject_count].name,
			    errors->count, errors->first);
	}
	return total.count == 0;
}
