/* Servers that are ready when these functions return, and that end with the test. */
#pragma once

#include "tests/support/process.h"

enum {
	PROXY_PORT = 3128,
	CURL_CANNOT_CONNECT = 7, /* its exit status where nothing listens */
};

/* Starts `weir proxy --log $LOG OPTIONS`. It listens on PROXY_PORT unless told otherwise. */
struct process start_proxy(const char *options);

/* Ends the proxy, which must exit 0, and so completes the event log. */
void stop_proxy(struct process proxy);

/*
 * Starts fixtures/origin.py on every address. `services` is a list of KIND:PORT, such as
 * "http:8080 https:8443 banner:2525"; that file describes the kinds and the paths. The stdout of
 * the process records what reached it. For https, clients trust $T/origin.pem.
 */
struct process start_origin(const char *services);
/* What the origin answers to a GET of /. */
#define ORIGIN_GREETING "hello from the origin\n"

/*
 * Starts fixtures/resolver.py on port 53 of RESOLVER_ADDRESS. `records` is a list of
 * NAME=ADDRESS[,ADDRESS...][/TTL]. The stdout of the process has a line "TYPE NAME" for each query.
 */
struct process start_resolver(const char *records);
#define RESOLVER_ADDRESS "192.0.2.53"
/* A member for write_network. */
#define USE_RESOLVER "'dnsServers': ['" RESOLVER_ADDRESS "']"

/* Starts sshd on port 2222. It accepts $T/key, which `ssh -F ssh_config` offers. */
void start_sshd(void);
