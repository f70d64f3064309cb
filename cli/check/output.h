/* The report of `weir check`. Either form is printable ASCII, whatever the settings hold. */
#pragma once

#include <cjson/cJSON.h>

#include "cli/check/remarks.h"

/* As docs/check.md describes it; to be deleted. */
cJSON *output_build(const struct settings *settings, const struct remarks *remarks);
/* These write to stdout, and are fatal if that fails. */
void output_text(const cJSON *output);
void output_json(const cJSON *output);
