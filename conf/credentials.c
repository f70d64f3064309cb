#include "conf/credentials.h"

#include <string.h>

#include "conf/filesystem.h"

/* Returns the entry's member called `subject`, or NULL after an error. */
static const cJSON *
read_entry(struct loader *loader, const cJSON *entry, const char *subject)
{
	const size_t earlier_errors = loader->errors;
	const cJSON *member;

	if (!expect_object(loader, entry))
		return NULL;
	const cJSON *name = cJSON_GetObjectItemCaseSensitive(entry, subject);
	const char *mode = cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(entry, "mode"));
	if (!cJSON_IsString(name) || mode == NULL)
		loader_error(loader, "each entry needs a \"%s\" and a \"mode\"", subject);
	else if (strcmp(mode, "deny") != 0)
		loader_error(
		    loader, "mode \"%.40s\": this version of weir has only \"deny\"", mode);
	cJSON_ArrayForEach (member, entry)
		if (member != name && strcmp(member->string, "mode") != 0 && !cJSON_IsNull(member))
			loader_error(loader,
			    "\"%.40s\" has no meaning with mode \"deny\"; remove it",
			    member->string);
	return loader->errors == earlier_errors ? name : NULL;
}

void
load_credential_files(struct loader *loader, const cJSON *value)
{
	const cJSON *entry, *path;

	if (!loader_takes_sandbox_rule(loader) || !expect_list(loader, value))
		return;
	cJSON_ArrayForEach (entry, value)
		if ((path = read_entry(loader, entry, "path")) != NULL)
			add_credential_file(loader, path);
}

static bool
is_variable_name(const char *name)
{
	const char *end = name;

	while (ascii_is_alnum(*end) || *end == '_')
		end++;
	return end != name && *end == '\0';
}

void
load_credential_variables(struct loader *loader, const cJSON *value)
{
	const cJSON *entry, *name;

	if (!loader_takes_sandbox_rule(loader) || !expect_list(loader, value))
		return;
	cJSON_ArrayForEach (entry, value) {
		if ((name = read_entry(loader, entry, "name")) == NULL)
			continue;
		if (is_variable_name(name->valuestring))
			strings_add(
			    &loader->settings->confinement.denied_variables, name->valuestring);
		else
			loader_error(loader,
			    "\"%.300s\": expected one variable's name, with no $ and no wildcard",
			    name->valuestring);
	}
}
