/* The samples of a run, and their table. */
#pragma once

#include "bench/rows.h"

struct results;

struct results *results_new(void);
void results_free(struct results *results);
void results_add(struct results *results, const struct row *row, const struct subject *subject,
    const struct sample *sample);
/* Prints medians, ratios and errors as Markdown. Returns false if there were errors. */
bool results_print(const struct results *results);
