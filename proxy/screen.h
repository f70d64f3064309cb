/* The fronting check on the first bytes that a client sends into a tunnel. */
#pragma once

#include "proxy/gate.h"

struct hello;

enum screen {
	SCREEN_PENDING,
	SCREEN_PASSED,
	SCREEN_HTTP, /* on port 80, where every request's Host must be judged */
	SCREEN_REFUSED,
};

/* Reads ahead, but takes nothing from the input. *hello holds the progress, and is NULL at first.
 */
enum screen screen_client(struct stream *client, struct pass *pass, struct hello **hello);
void screen_free(struct hello **hello);
