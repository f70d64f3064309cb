/* The HTTP server behind every proxy. It takes one request at a time on each connection. */
#pragma once

#include <stdnoreturn.h>

/* Answers BULK_PATH with BULK_SIZE bytes and any other target with SMALL_SIZE, until killed. */
noreturn void origin_serve(int listener);
