/* Settings files and flags, merged and compiled. */
#pragma once

#include "conf/confinement.h"
#include "conf/interception.h"
#include "conf/options.h"
#include "conf/policy.h"
#include "conf/requests.h"

struct limits {
	uint32_t head_bytes, head_fields;
	uint32_t head_timeout_ms, dial_timeout_ms, idle_timeout_ms;
	uint32_t connections; /* 0: as many as the descriptor limit allows */
	uint32_t settings_bytes, rules;
};

/* A sandbox must enforce every rule. The standalone proxy leaves path and command rules alone. */
enum settings_use {
	SETTINGS_FOR_SANDBOX,
	SETTINGS_FOR_PROXY,
};

/* Never changed once loaded, so threads share it freely. */
struct settings {
	struct policy *policy;
	struct request_rules *requests;
	struct interception interception;
	struct limits limits;
	struct confinement confinement;		    /* empty under SETTINGS_FOR_PROXY */
	uint16_t http_proxy_port, socks_proxy_port; /* 0 where not named */
	struct buffer dns_servers;		    /* of struct destination; all are addresses */
	bool has_sandbox_rules;			    /* path, process or command rules */
	struct buffer sources;			    /* of char *: the name of each layer */
	struct buffer layers;			    /* what settings_export writes */
};

/* Reports every error that it finds, and then returns NULL. */
struct settings *settings_load(const struct policy_options *options, enum settings_use use);
void settings_free(struct settings *settings);

/*
 * Hand the text of a sandbox's settings to its proxy, which so enforces what the launcher read,
 * even from a pipe or a file that changes. settings_export returns a descriptor, or -1 with errno
 * set. settings_import takes that descriptor, and fails as settings_load does.
 */
int settings_export(const struct settings *settings);
struct settings *settings_import(int fd);
