/* The syntax of git-config(1). */
#pragma once

#include "base/span.h"

/* key is "section.name" in lower case, without any subsection. */
typedef void git_setting_visitor(void *context, const char *key, const char *value);

/* Passes over what git would reject. */
void git_config_parse(struct span text, git_setting_visitor *visit, void *context);
