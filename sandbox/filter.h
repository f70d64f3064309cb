#pragma once

#include "sandbox/isolation.h"

/*
 * Installs the system call filter on the caller and its descendants. Returns the listener for the
 * broker, or -1 if the isolation needs none. Failure is fatal.
 */
int filter_install(const struct isolation *isolation);
