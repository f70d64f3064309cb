/*
 * Raw TCP, with which a test plays the client, the origin or both. Reads take no byte more than
 * they return. Descriptors need not be closed.
 */
#pragma once

#include <openssl/types.h>

#include "base/macros.h"
#include "base/span.h"

/* "::" listens on every address of both families. */
int wire_listen(const char *address, uint16_t port);
int wire_accept(int listener);
int wire_connect(const char *address, uint16_t port);
/* For tls.h: what is sent and read on fd goes through `tls` from now on. Takes it. */
void wire_use_tls(int fd, SSL *tls);

void wire_send(int fd, struct span bytes);
void wire_say(int fd, const char *format, ...) PRINTF_LIKE(2, 3);
/* Sends one byte a segment, each once the peer, an IPv4 socket in this world, has read the last. */
void wire_trickle(int fd, struct span bytes);
/* Closes with a reset. */
void wire_abort(int fd);

struct span wire_read(int fd, size_t len);
/* Reads up to and including `end`. */
const char *wire_read_through(int fd, const char *end);
/* Reads until the peer closes or resets. was_reset may be NULL. */
struct span wire_read_rest(int fd, bool *was_reset);
/* Reads a byte, unless the peer closes or resets first. */
bool wire_has_more(int fd);
/* The next bytes must be these. */
void wire_expect(int fd, struct span expected);
/* The peer must close, or reset, with no further byte. */
void wire_expect_close(int fd);
void wire_expect_reset(int fd);
/* Nothing may be waiting right now: no byte on a connection, no connection on a listener. */
void wire_expect_quiet(int fd);
/* Each connection that is waiting on the listener must end without a byte. */
void wire_expect_no_data(int listener);
/* Bytes must pass both ways between the two. */
void wire_expect_joined(int client, int origin);
