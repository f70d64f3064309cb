/* Certificates and keys as PEM text. Failure is fatal, and messages begin with `what`. */
#pragma once

#include <openssl/x509.h>

#include "base/buffer.h"

typedef STACK_OF(X509) certificate_list;

/* Adds every certificate in the file, which must have one. Other blocks are passed over. */
void pem_read_certificates(const char *what, const char *path, certificate_list *list);
/* Never prompts for a passphrase. */
EVP_PKEY *pem_read_key(const char *what, const char *path);

void pem_add_certificates(struct buffer *text, const certificate_list *list);
void pem_add_key(struct buffer *text, const EVP_PKEY *key);
