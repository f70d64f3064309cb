#pragma once

#include <stdint.h>

/* Points the caller's proxy variables at this port of 127.0.0.1, whatever they named before. */
void environment_name_proxy(uint16_t port);
