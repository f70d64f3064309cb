#pragma once

#include "base/buffer.h"

/* Points the caller's proxy variables at this port of 127.0.0.1, whatever they named before. */
void environment_name_proxy(uint16_t port);
/* Has git take these folders, and those below, as safe whoever owns them. Of char *. */
void environment_trust_repositories(const struct buffer *folders);
