/* Ends a client's TLS, and hands the connection to whatever serves the protocol inside. */
#pragma once

#include "proxy/gate.h"

/*
 * Takes the client, whose input is a ClientHello, the intercepted pass, and an unused connection to
 * the origin. That may be NULL if the origin is known to speak HTTP. The client is shown a
 * certificate for `name`.
 */
void intercept_start(
    struct stream *client, struct stream *origin, struct pass *pass, const struct host *name);
