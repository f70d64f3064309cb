#pragma once

#include <linux/capability.h>
#include <stdbool.h>
#include <stdint.h>

/* A set of capabilities is a mask of CAP_TO_MASK values. We name none beyond the first 32. */
enum {
	NO_CAPABILITIES = 0,
};

/* Whether the caller may map ids other than its own into a user namespace. */
bool privileges_can_map_ids(void);
/* Gives up all other capabilities, and every way to gain one by exec. Failure is fatal. */
void privileges_drop(uint32_t kept);
/* Leaves the calling thread with the kept capabilities, and only those `in_use` effective. */
void privileges_use(uint32_t kept, uint32_t in_use);
