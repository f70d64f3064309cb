/* Closing a stream without losing what was written to it. */
#pragma once

#include "proxy/io/stream.h"

enum ending {
	/* The peer has nothing more to send. */
	ENDING_PLAIN,
	/* It may have, and closing on unread input would reset the connection: RFC 9112 9.6. */
	ENDING_LINGER,
	/* The transfer was cut: deliver what there is, then reset. */
	ENDING_RESET,
};

/* Takes the stream, and closes it now or later. A whole transfer waits for any live peer. */
void stream_finish(struct stream *stream, enum ending ending);
