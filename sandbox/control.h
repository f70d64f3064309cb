/* --control-fd: whoever can write to it sets the policy, so the command must not. */
#pragma once

#include "sandbox/sandbox.h"

/* Fills in the launch's control members, and leaves /dev/null at the number. Failure is fatal. */
void control_claim(struct launch *launch, const char *number);
/* Puts /dev/null over each inherited descriptor (of int) that leads to the same pipe or file. */
void control_withhold(const struct launch *launch, const struct buffer *inherited);
