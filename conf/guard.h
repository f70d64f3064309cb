/* The ranges that the address guard keeps names out of. */
#pragma once

#include "base/address.h"
#include "conf/reason.h"

/* REASON_ALLOWED, or the kind of range that the address, or the IPv4 that it wraps, lies in. */
enum reason guard_classify(const struct address *address);
