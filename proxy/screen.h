/* Decides from the first bytes that a client sends into a tunnel what becomes of it. */
#pragma once

#include "proxy/gate.h"
#include "proxy/wire/hello.h"

enum screen {
	SCREEN_PENDING,
	SCREEN_PASSED,
	SCREEN_HTTP,	  /* whose every request must be judged */
	SCREEN_INTERCEPT, /* the pass is now intercepted */
	SCREEN_REFUSED,
};

/* The progress through a ClientHello. */
struct screening {
	struct hello hello;
	struct host name; /* after SCREEN_INTERCEPT, the one that the client expects */
};

/* Reads ahead, but takes nothing from the input. *screening is NULL at first. */
enum screen screen_client(struct stream *client, struct pass *pass, struct screening **screening);
void screen_free(struct screening **screening);
/* Records that the rules cannot see inside, and returns SCREEN_REFUSED. */
enum screen screen_refuse_opaque(struct pass *pass);
