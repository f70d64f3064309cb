#include "conf/tls.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/home.h"
#include "base/report.h"

enum {
	MAX_TUNNELS = 65536,
	MIN_HANDSHAKE_TIMEOUT_MS = 100,
	MAX_HANDSHAKE_TIMEOUT_MS = 600000,
};

void
interception_free(struct interception *interception)
{
	free(interception->ca_certificate_path);
	free(interception->ca_key_path);
	strings_free(&interception->extra_ca_paths);
	ruleset_free(&interception->excluded);
}

static char *
path_in_home(struct loader *loader, const char *name)
{
	char *path = user_path(USER_HOME, name);

	if (path == NULL)
		loader_error(loader, "\"~/%.300s\": this user has no home folder; set HOME", name);
	return path;
}

static char *
path_in_working_directory(struct loader *loader, const char *name)
{
	char *folder = getcwd(NULL, 0), *path = NULL;

	if (folder != NULL)
		path = format_string("%s/%s", folder, name);
	else
		loader_error(loader, "\"%.300s\": cannot find the working directory: %s", name,
		    strerror(errno));
	free(folder);
	return path;
}

/* The absolute path, to be freed, or NULL after an error. */
static char *
read_path(struct loader *loader, const cJSON *value)
{
	if (!expect_string(loader, value))
		return NULL;

	const char *text = value->valuestring;
	if (strncmp(text, "~/", 2) == 0)
		return path_in_home(loader, text + 2);
	if (text[0] == '/')
		return format_string("%s", text);
	if (text[0] != '\0' && text[0] != '~' && text[0] != '$')
		return path_in_working_directory(loader, text);
	loader_error(loader, "\"%.300s\": expected the path of a file; only ~/ is expanded", text);
	return NULL;
}

static void
load_path(struct loader *loader, const cJSON *value, char **path)
{
	free(*path);
	*path = read_path(loader, value);
}

void
load_ca_certificate_path(struct loader *loader, const cJSON *value)
{
	load_path(loader, value, &loader->settings->interception.ca_certificate_path);
}

void
load_ca_key_path(struct loader *loader, const cJSON *value)
{
	load_path(loader, value, &loader->settings->interception.ca_key_path);
}

void
check_ca_pair(struct loader *loader, const cJSON *object)
{
	if (cJSON_IsString(cJSON_GetObjectItemCaseSensitive(object, "caCertPath")) !=
	    cJSON_IsString(cJSON_GetObjectItemCaseSensitive(object, "caKeyPath")))
		loader_error(loader, "caCertPath and caKeyPath go together; give both or neither");
}

void
load_extra_ca_paths(struct loader *loader, const cJSON *value)
{
	const cJSON *item;

	if (!expect_list(loader, value))
		return;
	cJSON_ArrayForEach (item, value) {
		char *path = read_path(loader, item);
		if (path != NULL)
			array_add(
			    &loader->settings->interception.extra_ca_paths, &path, sizeof(path));
	}
}

void
load_excluded_domains(struct loader *loader, const cJSON *value)
{
	struct pattern pattern;
	const cJSON *item;

	if (!expect_list(loader, value))
		return;
	cJSON_ArrayForEach (item, value) {
		if (!loader_count_rule(loader))
			return;
		if (expect_pattern(loader, item, &pattern) &&
		    !ruleset_add(&loader->settings->interception.excluded, &pattern,
			(struct rule){ item->valuestring, loader->source }))
			fatal("out of memory");
	}
}

void
load_max_tunnels(struct loader *loader, const cJSON *value)
{
	expect_number(loader, value, 1, MAX_TUNNELS, &loader->settings->interception.max_tunnels);
}

void
load_handshake_timeout(struct loader *loader, const cJSON *value)
{
	expect_number(loader, value, MIN_HANDSHAKE_TIMEOUT_MS, MAX_HANDSHAKE_TIMEOUT_MS,
	    &loader->settings->interception.handshake_timeout_ms);
}

void
load_refuse_opaque_tunnels(struct loader *loader, const cJSON *value)
{
	if (expect_boolean(loader, value))
		loader->settings->interception.refuses_opaque_tunnels = cJSON_IsTrue(value);
}

void
load_require_host_match(struct loader *loader, const cJSON *value)
{
	if (expect_boolean(loader, value))
		loader->settings->interception.allows_other_host = cJSON_IsFalse(value);
}
