/* What origins are verified against: the system's roots, and extra ones. */
#pragma once

#include <openssl/x509_vfy.h>

#include "certs/pem.h"

struct roots;

/* Reads the PEM files, an array of char *, at once. Failure is fatal. */
struct roots *roots_new(const struct buffer *extra_paths);
/* Takes NULL. */
void roots_free(struct roots *roots);
/* Those that are not the system's. More may be added until roots_store is first called. */
certificate_list *roots_extra(struct roots *roots);
/* A borrowed store, or NULL on failure. The first call reads the system's roots. Thread-safe. */
X509_STORE *roots_store(struct roots *roots);
