/* What origins are verified against: the system's roots, and extra ones. */
#pragma once

#include <openssl/x509_vfy.h>

#include "base/buffer.h"

struct roots;

/* Reads the PEM files, an array of char *, at once. Failure is fatal. */
struct roots *roots_new(const struct buffer *extra_paths);
/* Takes NULL. */
void roots_free(struct roots *roots);
/* A borrowed store, or NULL on failure. The first call reads the system's roots. Thread-safe. */
X509_STORE *roots_store(struct roots *roots);
