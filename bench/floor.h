/*
 * The floor: a bare epoll relay, whose cost is the kernel's share of a proxy's. It knows the
 * workload beforehand, so it parses, judges and resolves nothing, and its answers are canned.
 */
#pragma once

#include <stdnoreturn.h>

#include "bench/load.h"

noreturn void floor_serve(const struct workload *workload);
