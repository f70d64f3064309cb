/* A certificate authority that signs the leaves of intercepted hosts. Failure is fatal. */
#pragma once

/* Never changed once made, so threads share it freely. */
struct authority;

/* One for a single run. Its key is only ever in memory. */
struct authority *authority_generate(void);
/* A user's, from PEM files: RSA or EC, a root or an intermediate followed by its chain. */
struct authority *authority_load(const char *certificate_path, const char *key_path);
/* Takes NULL. */
void authority_free(struct authority *authority);
