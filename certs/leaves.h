/* One thread's cache of the certificates that it shows to clients. */
#pragma once

#include <openssl/ssl.h>

#include "base/host.h"
#include "certs/authority.h"

struct leaves;

/* Borrows the authority. Returns NULL on failure. */
struct leaves *leaves_new(const struct authority *authority);
/* Takes NULL. */
void leaves_free(struct leaves *leaves);
/* Gives a connection the certificate, chain and key for a name or an address. */
bool leaves_install(struct leaves *leaves, const struct host *host, SSL *connection);
