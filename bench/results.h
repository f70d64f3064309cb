/* The samples of a run, and their table. */
#pragma once

#include "bench/rows.h"

struct results;

struct results *results_new(const struct suite *suite);
void results_free(struct results *results);
void results_add(struct results *results, const struct row *row, const struct subject *subject,
    const struct sample *sample);
/* Prints medians, ratios and errors as Markdown, if any. Returns false after errors. */
bool results_print(const struct results *results);
