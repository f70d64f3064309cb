/* The sandbox's one interface. Failure is fatal. */
#pragma once

#include "base/address.h"

void routes_raise_loopback(void);
/* Gives loopback the address `own`, and makes every address of its family deliverable there. */
void routes_deliver_locally(const struct address *own);
