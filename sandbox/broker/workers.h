/* The broker's threads. There is always one to spare, so a call that blocks holds up no other. */
#pragma once

#include <stdnoreturn.h>

#include "sandbox/broker/caller.h"

/* Returns the caller's answer. A call that blocks in it gets EINTR if the caller is interrupted. */
typedef int call_handler(const struct caller *caller);

/* Call with every signal blocked. Each thread has a root and a working directory of its own. */
noreturn void workers_serve(int listener, call_handler *handler);
