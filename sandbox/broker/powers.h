/*
 * The broker's capabilities, all in the sandbox's user namespace. A thread takes them up only to
 * look at a caller, and never holds them while it acts for one.
 */
#pragma once

#include "sandbox/privileges.h"

enum {
	POWERS = CAP_TO_MASK(CAP_SYS_PTRACE) | /* for callers that are not dumpable */
	    CAP_TO_MASK(CAP_SYS_CHROOT) |      /* to resolve paths from a caller's root */
	    CAP_TO_MASK(CAP_NET_ADMIN),	       /* for SIOCUNIXFILE */
};

static inline void
powers_raise(void)
{
	privileges_use(POWERS, POWERS);
}

/* Preserves errno. */
static inline void
powers_lower(void)
{
	privileges_use(POWERS, NO_CAPABILITIES);
}
