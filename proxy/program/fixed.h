/* What a sandbox settles at its start, so that later settings cannot change it. */
#pragma once

#include "conf/settings.h"

/* The keys whose change would leave the proxy unable to apply any of `fresh`, or NULL. */
const char *fixed_find_obstacle(const struct settings *first, const struct settings *fresh);
/* Reports each other part of `fresh` that differs, and that so will not be in force. */
void fixed_report_changes(
    const char *source, const struct settings *first, const struct settings *fresh);
