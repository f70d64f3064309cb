/* The calls that keep the host's Unix sockets closed. Each returns the caller's answer. */
#pragma once

#include "sandbox/broker/caller.h"

int serve_connect(const struct caller *caller);
int serve_listen(const struct caller *caller);
int serve_datagram_pair(const struct caller *caller);
