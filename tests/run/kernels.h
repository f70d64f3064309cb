/* Running weir as on older kernels, which fixtures/older.py describes. */
#pragma once

#include <sys/syscall.h>
#include <unistd.h>

#include "tests/support/world.h"

/* Takes the kernel's name. */
#define WEIR_ON "python3 -S $FIXTURES/older.py %s weir run "

/* Defines a scenario for each way in which weir isolates. Its body has `kernel` for WEIR_ON. */
#define ON_EACH_KERNEL(suite, name) \
	static void suite##_##name(const char *kernel); \
	ON_KERNEL(suite, name, this_kernel, "this") \
	ON_KERNEL(suite, name, 6_12, "6.12") \
	ON_KERNEL(suite, name, 5_15, "5.15") \
	static void suite##_##name(const char *kernel)

#define ON_KERNEL(suite, name, label, kernel) \
	SCENARIO(suite, name##_on_##label) \
	{ \
		suite##_##name(kernel); \
	}

static inline void
need_landlock(long abi)
{
	if (syscall(SYS_landlock_create_ruleset, NULL, 0UL, 1U) < abi)
		cr_skip_test("this kernel's Landlock is older than ABI %ld", abi);
}
