/* A client's HTTP/1.1 connection: reads each request, has it judged, and runs its exchange. */
#pragma once

#include "proxy/gate.h"

/* Takes a client of the proxy, which sends absolute URLs or CONNECT. */
void http_serve(struct stream *client);
/* Takes all three of an open tunnel. Every request goes to that origin, if its Host is allowed. */
void http_serve_tunnel(struct stream *client, struct stream *origin, struct pass *pass);
