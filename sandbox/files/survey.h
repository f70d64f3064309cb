/* Finds the repositories that a run made, whose hooks and configuration nothing protected. */
#pragma once

#include <time.h>

#include "sandbox/files/plan.h"

/* start is when the run began, by CLOCK_REALTIME_COARSE, which is the clock of file times. */
void survey_report(struct plan *plan, struct timespec start, uint64_t run_ms);
