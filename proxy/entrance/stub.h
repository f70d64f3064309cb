/* A sandbox's DNS server. It never forwards a query, so DNS carries no data out. */
#pragma once

#include "proxy/worker.h"

struct stub {
	struct watch watch;
	struct worker *worker;
	int fd;
};

/* Borrows fd, a bound and non-blocking UDP socket. Failure is fatal. */
void stub_start(struct stub *stub, struct worker *worker, int fd);
