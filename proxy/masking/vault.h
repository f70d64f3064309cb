/* The inside of struct secrets. Never changed once filled, so threads share it freely. */
#pragma once

#include "proxy/masking/dictionary.h"

struct secrets {
	struct dictionary upward;   /* placeholders, each with its secret */
	struct dictionary downward; /* every form of every secret */
	struct buffer hosts;	    /* of const struct ruleset *: one for each secret */
};
