/* Asking an external proxy for a tunnel, by CONNECT or SOCKS 5. */
#pragma once

#include "proxy/gate.h"

struct parent_handshake;

/* Borrows the pass, and queues the first message. Returns NULL without memory. */
struct parent_handshake *parent_handshake_start(const struct pass *pass, struct stream *parent);
/* IO_DONE once the tunnel stands, IO_WAIT, or IO_FAILED with *failure set. */
enum io parent_handshake_step(
    struct parent_handshake *handshake, struct stream *parent, struct failure *failure);
/* Takes NULL. */
void parent_handshake_free(struct parent_handshake *handshake);
