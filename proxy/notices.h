/* Tells the user of a sandbox, through the launcher, about each distinct refusal. */
#pragma once

#include "base/table.h"
#include "proxy/failure.h"

struct notices {
	int channel;
	struct table told;
};

/* Does nothing if notices is NULL. */
void notices_add(struct notices *notices, const struct failure *failure);
void notices_free(struct notices *notices);
