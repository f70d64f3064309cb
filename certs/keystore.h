/* Java's stores of trusted certificates. */
#pragma once

#include "certs/pem.h"

/*
 * Writes a JKS store, which every JDK reads, with the certificates of a `cacerts` file and then
 * `more`. Fails, leaving *store empty, unless the original is JKS without keys, or PKCS #12.
 */
bool keystore_extend(struct span original, const certificate_list *more, struct buffer *store);
