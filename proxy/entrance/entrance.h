/* An entrance turns a client's first bytes into a destination, and says yes or no in kind. */
#pragma once

#include "proxy/io/stream.h"

/* Both take the client. This one tells SOCKS from HTTP by the first byte. */
void entrance_proxy(struct stream *client);
/* The destination is the socket's own address. */
void entrance_capture(struct stream *client);
