#include "conf/settings.h"

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/home.h"
#include "base/report.h"
#include "conf/credentials.h"
#include "conf/keys.h"
#include "conf/request_rules.h"
#include "conf/tls.h"

enum {
	DEFAULT_SEARCH_DEPTH = 3,
	DEFAULT_HANDSHAKE_TIMEOUT_MS = 10000,
};

static const struct limits default_limits = {
	.head_bytes = 64 << 10,
	.head_fields = 200,
	.head_timeout_ms = 10000,
	.dial_timeout_ms = 30000,
	.idle_timeout_ms = 300000,
	.settings_bytes = 256 << 20,
	.rules = 5000000,
};

static struct loader
start_loading(enum settings_use use)
{
	struct settings *settings = must_have(calloc(1, sizeof(*settings)));

	settings->policy = policy_new();
	settings->requests = must_have(calloc(1, sizeof(*settings->requests)));
	settings->limits = default_limits;
	settings->confinement.search_depth = DEFAULT_SEARCH_DEPTH;
	settings->interception.handshake_timeout_ms = DEFAULT_HANDSHAKE_TIMEOUT_MS;
	return (struct loader){ .settings = settings, .use = use };
}

static struct settings *
finish_loading(struct loader *loader)
{
	struct settings *settings = loader->settings;

	if (loader->errors == 0)
		check_masks(loader);
	buffer_free(&loader->path);
	buffer_free(&loader->place);
	if (settings->dns_servers.failed || settings->sources.failed || settings->layers.failed)
		fatal("out of memory");
	if (loader->errors > 0) {
		settings_free(settings);
		return NULL;
	}
	if (loader->use == SETTINGS_FOR_SANDBOX &&
	    (settings->http_proxy_port != 0 || settings->socks_proxy_port != 0))
		policy_delegate(settings->policy);
	malloc_trim(0); /* the parse tree of a long list is larger than the policy */
	return settings;
}

static void
begin_layer(struct loader *loader, struct span source)
{
	char *name = must_have(strndup(source.data, source.len));

	buffer_add_bytes(&loader->settings->sources, &name, sizeof(name));
	loader->source = name;
}

static void
load_text(struct loader *loader, struct buffer *text)
{
	struct buffer problem = { 0 };
	cJSON *root = json_parse(text, &problem);

	if (root != NULL)
		load_layer(loader, root);
	else
		loader_error(loader, "%s", buffer_string(&problem));
	cJSON_Delete(root);
	buffer_free(&problem);
}

/* Exported layers are pairs of strings: the source, then the text. */
static void
load_and_keep(struct loader *loader, struct buffer *text)
{
	struct buffer *layers = &loader->settings->layers;

	load_text(loader, text);
	if (loader->use != SETTINGS_FOR_SANDBOX)
		return;
	buffer_add_bytes(layers, loader->source, strlen(loader->source) + 1);
	buffer_add(layers, buffer_span(text));
	buffer_add_u8(layers, '\0');
}

static void
load_file(struct loader *loader, const char *path)
{
	const uint32_t limit = loader->settings->limits.settings_bytes;
	struct buffer text = { 0 };

	begin_layer(loader, span_of(path));
	strings_add(&loader->settings->confinement.settings_files, path);
	const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	if (fd >= 0 && buffer_read_all(&text, fd, limit))
		load_and_keep(loader, &text);
	else if (errno == EFBIG)
		loader_error(
		    loader, "over %u bytes; raise limits.settingsBytes in an earlier file", limit);
	else
		loader_error(loader, "cannot read it: %s", strerror(errno));
	if (fd >= 0)
		close(fd);
	buffer_free(&text);
}

static void
load_default_file(struct loader *loader)
{
	char *path = user_path(USER_CONFIG, "weir/settings.json");
	struct stat status;

	/* A file that may be there but cannot be read could hold denials, so that is an error. */
	if (path != NULL && (lstat(path, &status) == 0 || (errno != ENOENT && errno != ENOTDIR)))
		load_file(loader, path);
	free(path);
}

static void
load_flags(struct loader *loader, const cJSON *flags)
{
	char *printed = must_have(cJSON_PrintUnformatted(flags));
	struct buffer text = { 0 };

	buffer_add(&text, span_of(printed));
	begin_layer(loader, SPAN(COMMAND_LINE));
	load_and_keep(loader, &text);
	buffer_free(&text);
	cJSON_free(printed);
}

struct settings *
settings_load(const struct policy_options *options, enum settings_use use)
{
	const size_t file_count = BUFFER_COUNT(&options->files, const char *);
	struct loader loader = start_loading(use);

	if (options->files.failed)
		fatal("out of memory");
	if (file_count == 0)
		load_default_file(&loader);
	for (size_t i = 0; i < file_count; i++)
		load_file(&loader, BUFFER_ITEMS(&options->files, const char *)[i]);
	if (options->flags != NULL)
		load_flags(&loader, options->flags);
	return finish_loading(&loader);
}

void
settings_free(struct settings *settings)
{
	strings_free(&settings->sources);
	confinement_free(&settings->confinement);
	buffer_free(&settings->layers);
	buffer_free(&settings->dns_servers);
	interception_free(&settings->interception);
	request_rules_free(settings->requests);
	policy_free(settings->policy);
	free(settings);
}

int
settings_export(const struct settings *settings)
{
	const int fd = memfd_create("weir-settings", MFD_CLOEXEC);

	if (fd >= 0 &&
	    (!write_all(fd, buffer_span(&settings->layers)) || lseek(fd, 0, SEEK_SET) != 0)) {
		close(fd);
		return -1;
	}
	return fd;
}

struct settings *
settings_import(int fd)
{
	struct loader loader = start_loading(SETTINGS_FOR_SANDBOX);
	struct buffer layers = { 0 };
	struct span source, content;

	if (!buffer_read_all(&layers, fd, SIZE_MAX / 4))
		fatal("cannot read the settings: %m");
	close(fd);
	for (struct span rest = buffer_span(&layers);
	     take_until(&rest, '\0', &source) && take_until(&rest, '\0', &content);) {
		struct buffer text = { 0 };
		buffer_add(&text, content);
		begin_layer(&loader, source);
		load_text(&loader, &text);
		buffer_free(&text);
	}
	buffer_free(&layers);
	return finish_loading(&loader);
}
