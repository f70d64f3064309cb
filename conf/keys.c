#include "conf/keys.h"

#include <string.h>
#include <sys/param.h>

#include "base/report.h"
#include "conf/credentials.h"
#include "conf/filesystem.h"
#include "conf/network.h"
#include "conf/request_keys.h"
#include "conf/tls.h"

enum {
	KEY_MAX = 40,
};

struct key {
	const char *name;
	load_function *load;
};

struct section {
	const char *prefix;
	const struct key *keys; /* ends in a zeroed one */
	bool is_shared;		/* with Claude Code, whose other keys are none of our business */
};

static load_function load_network, load_filesystem, load_credentials, load_permissions;
static load_function load_limits, load_limit, load_sandbox, load_tls;

/* A path or command rule that this version lacks. */
static void
load_unsupported_in_sandbox(struct loader *loader, const cJSON *value)
{
	if (loader_takes_sandbox_rule(loader))
		load_unsupported(loader, value);
}

/* An empty bound would let nothing through. */
static void
load_unsupported_bound(struct loader *loader, const cJSON *value)
{
	(void)value;
	load_unsupported(loader, &(cJSON){ .type = cJSON_True });
}

static void
load_default(struct loader *loader, const cJSON *value)
{
	if (expect_string(loader, value) && strcmp(value->valuestring, "deny") != 0)
		loader_error(loader, "only \"deny\" is possible; to allow every host, allow \"*\"");
}

/* Some of the agent's permission rules also feed its sandbox, so they cannot be passed over. */
static void
load_permission_rules(struct loader *loader, const cJSON *value)
{
	const cJSON *item;

	if (!expect_list(loader, value))
		return;
	cJSON_ArrayForEach (item, value) {
		if (!expect_string(loader, item))
			continue;
		struct span rule = span_trim(span_of(item->valuestring));
		if (take_prefix(&rule, SPAN("WebFetch(")))
			loader_error(loader,
			    "\"%s\": this version of weir reads domains only from "
			    "network.allowedDomains "
			    "and network.deniedDomains",
			    item->valuestring);
		else if (take_prefix(&rule, SPAN("Read(")) || take_prefix(&rule, SPAN("Edit(")))
			load_unsupported_in_sandbox(loader, item);
	}
}

static const struct key top_keys[] = {
	{ "sandbox", load_sandbox },
	{ "limits", load_limits },
	{ "network", load_network },
	{ "filesystem", load_filesystem },
	{ "credentials", load_credentials },
	{ "permissions", load_permissions },
	{ "default", load_default },
	{ "clients", load_unsupported },
	{ "presets", load_unsupported },
	{ "allowNestedUserNamespaces", load_switch },
	{ "enableWeakerNestedSandbox", load_switch },
	{ "excludedCommands", load_unsupported_in_sandbox },
	{ "git", load_unsupported_in_sandbox },
	{ "ignoreViolations", load_unsupported_in_sandbox },
	{ "mandatoryDenySearchDepth", load_search_depth },
	{ "allowAppleEvents", load_nothing },
	{ "allowPty", load_nothing },
	{ "allowUnsandboxedCommands", load_nothing },
	{ "autoAllowBashIfSandboxed", load_nothing },
	{ "bwrapPath", load_nothing },
	{ "enabled", load_nothing },
	{ "enableWeakerNetworkIsolation", load_nothing },
	{ "failIfUnavailable", load_nothing },
	{ "javaAgentJarPath", load_nothing },
	{ "ripgrep", load_nothing },
	{ "seccomp", load_nothing },
	{ "socatPath", load_nothing },
	{ "windows", load_nothing },
	{ 0 },
};

static const struct key network_keys[] = {
	{ "allowedDomains", load_allowed_domains },
	{ "deniedDomains", load_denied_domains },
	{ "allowedResolvedAddresses", load_allowed_resolved },
	{ "deniedResolvedAddresses", load_denied_resolved },
	{ "hosts", load_hosts },
	{ "dnsServers", load_dns_servers },
	{ "httpProxyPort", load_http_proxy_port },
	{ "socksProxyPort", load_socks_proxy_port },
	{ "mode", load_mode },
	{ "default", load_default },
	{ "allowAllUnixSockets", load_switch },
	{ "allowUnixSockets", load_unix_sockets },
	{ "allowedDomainFiles", load_unsupported },
	{ "deniedDomainFiles", load_unsupported },
	{ "deniedDomainReasons", load_unsupported },
	{ "allowedPorts", load_unsupported_bound },
	{ "allowManagedDomainsOnly", load_unsupported },
	{ "allowRead", load_request_rules },
	{ "allowWrite", load_request_rules },
	{ "askRead", load_unsupported },
	{ "askWrite", load_unsupported },
	{ "denyRead", load_request_rules },
	{ "denyWrite", load_request_rules },
	{ "ambiguousRequestTarget", load_ambiguous_target },
	{ "mitmProxy", load_unsupported },
	{ "parentProxy", load_unsupported },
	{ "refuseOpaqueTunnels", load_refuse_opaque_tunnels },
	{ "requireHostMatch", load_require_host_match },
	{ "stripResponseHeaders", load_stripped_fields },
	{ "tlsTerminate", load_tls },
	{ "allowLocalBinding", load_nothing },
	{ "allowLocalPorts", load_nothing },
	{ "allowMachLookup", load_nothing },
	{ "strictAllowlist", load_nothing },
	{ 0 },
};

static const struct key tls_keys[] = {
	{ "caCertPath", load_ca_certificate_path },
	{ "caKeyPath", load_ca_key_path },
	{ "excludeDomains", load_excluded_domains },
	{ "extraCaCertPaths", load_extra_ca_paths },
	{ "handshakeTimeoutMs", load_handshake_timeout },
	{ "maxTunnels", load_max_tunnels },
	{ 0 },
};

static const struct key filesystem_keys[] = {
	{ "allowRead", load_allow_read },
	{ "allowWrite", load_allow_write },
	{ "denyRead", load_deny_read },
	{ "denyWrite", load_deny_write },
	{ "allowGitConfig", load_switch },
	{ "allowManagedReadPathsOnly", load_unsupported_in_sandbox },
	{ "default", load_filesystem_default },
	{ "disabled", load_switch },
	{ 0 },
};

static const struct key credentials_keys[] = {
	{ "envVars", load_credential_variables },
	{ "files", load_credential_files },
	{ "allowPlaintextInject", load_unsupported_in_sandbox },
	{ "awsPairs", load_unsupported_in_sandbox },
	{ "sigv4", load_unsupported_in_sandbox },
	{ 0 },
};

static const struct key permissions_keys[] = {
	{ "allow", load_permission_rules },
	{ "deny", load_permission_rules },
	{ "additionalDirectories", load_unsupported_in_sandbox },
	{ "blockReadsOutsideWorkingDirectories", load_unsupported_in_sandbox },
	{ 0 },
};

/* In the order of the members of struct limits. */
static const struct key limits_keys[] = {
	{ "headBytes", load_limit },
	{ "headFields", load_limit },
	{ "headTimeoutMs", load_limit },
	{ "dialTimeoutMs", load_limit },
	{ "idleTimeoutMs", load_limit },
	{ "connections", load_limit },
	{ "settingsBytes", load_limit },
	{ "rules", load_limit },
	{ 0 },
};

static const struct section top = { "", top_keys, true };
static const struct section network = { "network.", network_keys, false };
static const struct section tls = { "network.tlsTerminate.", tls_keys, false };
static const struct section filesystem = { "filesystem.", filesystem_keys, false };
static const struct section credentials = { "credentials.", credentials_keys, false };
static const struct section permissions = { "permissions.", permissions_keys, true };
static const struct section limits = { "limits.", limits_keys, false };

/* Where a stray key is looked for, most likely place first. */
static const struct section *const sections[] = { &filesystem, &network, &credentials, &limits,
	&top, &permissions, &tls };

static const struct key *
find_key(const struct section *section, const char *name)
{
	for (const struct key *key = section->keys; key->name != NULL; key++)
		if (strcmp(key->name, name) == 0)
			return key;
	return NULL;
}

/* Insertions, deletions, replacements and swaps, regardless of letter case. */
static size_t
edit_distance(struct span a, struct span b)
{
	size_t cost[KEY_MAX + 1][KEY_MAX + 1];

	if (a.len > KEY_MAX || b.len > KEY_MAX)
		return KEY_MAX;
	for (size_t i = 0; i <= a.len; i++) {
		for (size_t j = 0; j <= b.len; j++) {
			if (i == 0 || j == 0) {
				cost[i][j] = i + j;
				continue;
			}
			const bool differ =
			    ascii_lower(a.data[i - 1]) != ascii_lower(b.data[j - 1]);
			cost[i][j] = MIN(
			    cost[i - 1][j - 1] + differ, MIN(cost[i - 1][j], cost[i][j - 1]) + 1);
			if (i > 1 && j > 1 && a.data[i - 1] == b.data[j - 2] &&
			    a.data[i - 2] == b.data[j - 1])
				cost[i][j] = MIN(cost[i][j], cost[i - 2][j - 2] + 1);
		}
	}
	return cost[a.len][b.len];
}

/* The key that a name most likely stands for, if any is close enough. */
static const struct key *
find_similar_key(const struct section *section, const char *name)
{
	const struct key *closest = NULL;
	size_t least = KEY_MAX;
	struct span last_part = span_trim(span_of(name));

	take_after_last(&(struct span){ last_part.data, last_part.len }, '.', &last_part);
	for (const struct key *key = section->keys; key->name != NULL; key++) {
		const struct span known = span_of(key->name);
		const size_t distance = edit_distance(last_part, known);
		if (distance < least && distance <= known.len / 5) {
			least = distance;
			closest = key;
		}
	}
	return closest;
}

/* For a key that exists under both network and filesystem: an entry that belongs to the other. */
static const cJSON *
find_stray_entry(const struct section *section, const struct key *key, const cJSON *list)
{
	const struct key *twin = find_key(&network, key->name);
	const cJSON *entry;

	if (twin == NULL || twin->load != load_request_rules || !cJSON_IsArray(list))
		return NULL;
	cJSON_ArrayForEach (entry, list)
		if (section == &network ? entry_is_for_files(entry) : entry_is_for_requests(entry))
			return entry;
	return NULL;
}

static const struct section *
twin_section(const struct section *section)
{
	return section == &network ? &filesystem : &network;
}

static void
report_stray_entry(
    struct loader *loader, const struct section *section, const struct key *key, const cJSON *entry)
{
	char *text = must_have(cJSON_PrintUnformatted(entry));
	const char *prefix = twin_section(section)->prefix;

	loader_error(loader,
	    "%.300s is about %s; did you mean %s%s (in Claude Code, sandbox.%s%s)?", text,
	    section == &network ? "files" : "requests", prefix, key->name, prefix, key->name);
	cJSON_free(text);
}

static void
report_meant_key(
    struct loader *loader, const struct section *section, const struct key *key, const cJSON *value)
{
	const bool can_nest = section != &top && section != &permissions;

	if (find_stray_entry(section, key, value) != NULL)
		section = twin_section(section);
	if (can_nest)
		loader_error(loader,
		    "unknown here; did you mean %s%s (in Claude Code, sandbox.%s%s)?",
		    section->prefix, key->name, section->prefix, key->name);
	else
		loader_error(
		    loader, "unknown here; did you mean %s%s?", section->prefix, key->name);
}

/* A list of rules inside an object that we do not know would otherwise be dropped unseen. */
static void
report_buried_rules(struct loader *loader, const cJSON *object)
{
	const cJSON *member;

	if (!cJSON_IsObject(object))
		return;
	cJSON_ArrayForEach (member, object) {
		const struct section *home =
		    find_key(&filesystem, member->string) ? &filesystem : &network;
		const struct key *key = find_key(home, member->string);
		const size_t outer = loader_enter(loader, member->string);
		if (key == NULL || !cJSON_IsArray(member))
			report_buried_rules(loader, member);
		else if (key->load != load_hosts)
			report_meant_key(loader, home, key, member);
		loader_leave(loader, outer);
	}
}

static void
load_unknown(struct loader *loader, const struct section *section, const cJSON *member)
{
	const struct section *home = section;
	const struct key *meant = find_similar_key(home, member->string);

	for (size_t i = 0; meant == NULL && i < COUNT_OF(sections); i++)
		meant = find_similar_key(home = sections[i], member->string);
	if (meant != NULL)
		report_meant_key(loader, home, meant, member);
	else if (section->is_shared)
		report_buried_rules(loader, member);
	else
		loader_error(loader, "unknown key; remove it, or see docs/settings.md");
}

static void
load_member(struct loader *loader, const struct section *section, const cJSON *member)
{
	const struct key *key = find_key(section, member->string);
	const size_t outer = loader_enter(loader, member->string);
	const cJSON *stray = key != NULL ? find_stray_entry(section, key, member) : NULL;

	if (key == NULL)
		load_unknown(loader, section, member);
	else if (stray != NULL)
		report_stray_entry(loader, section, key, stray);
	else if (!cJSON_IsNull(member))
		key->load(loader, member);
	loader_leave(loader, outer);
}

static void
load_section(struct loader *loader, const struct section *section, const cJSON *object)
{
	const cJSON *member;

	if (!expect_object(loader, object))
		return;
	/* Limits go first, so that they hold for the file that sets them. */
	const cJSON *first = cJSON_GetObjectItemCaseSensitive(object, "limits");
	if (first != NULL)
		load_member(loader, section, first);
	cJSON_ArrayForEach (member, object)
		if (member != first)
			load_member(loader, section, member);
}

static void
load_limit(struct loader *loader, const cJSON *value)
{
	struct limits *to = &loader->settings->limits;
	uint32_t *const members[COUNT_OF(limits_keys) - 1] = { &to->head_bytes, &to->head_fields,
		&to->head_timeout_ms, &to->dial_timeout_ms, &to->idle_timeout_ms, &to->connections,
		&to->settings_bytes, &to->rules };

	expect_number(
	    loader, value, 1, INT32_MAX, members[find_key(&limits, value->string) - limits_keys]);
}

static void
load_limits(struct loader *loader, const cJSON *value)
{
	load_section(loader, &limits, value);
}

static void
load_network(struct loader *loader, const cJSON *value)
{
	load_section(loader, &network, value);
}

static void
load_tls(struct loader *loader, const cJSON *value)
{
	loader->settings->interception.is_on = !cJSON_IsFalse(value);
	if (cJSON_IsBool(value))
		return;
	load_section(loader, &tls, value);
	check_ca_pair(loader, value);
}

static void
load_filesystem(struct loader *loader, const cJSON *value)
{
	load_section(loader, &filesystem, value);
}

static void
load_credentials(struct loader *loader, const cJSON *value)
{
	load_section(loader, &credentials, value);
}

static void
load_permissions(struct loader *loader, const cJSON *value)
{
	load_section(loader, &permissions, value);
}

static void
load_sandbox(struct loader *loader, const cJSON *value)
{
	load_section(loader, &top, value);
}

void
load_layer(struct loader *loader, const cJSON *value)
{
	load_section(loader, &top, value);
}
