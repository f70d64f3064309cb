/* The HTTP server behind every proxy. It takes one request at a time on each connection. */
#pragma once

#include <stdnoreturn.h>

/* Answers the paths of wire.h, and any other target as SMALL_PATH, until killed. */
noreturn void origin_serve(int listener, int tls_listener);
