/* The layout is that of gitrepository-layout(5). */
#include "sandbox/files/git.h"

#include <dirent.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/home.h"
#include "sandbox/files/git_config.h"

enum {
	MAX_CONFIG_BYTES = 16 << 20,
	MAX_INCLUDE_DEPTH = 10, /* as in git */
	MAX_MODULE_DEPTH = 32,
};

/* What a configuration file is being read for. */
struct reading {
	struct plan *plan;
	struct node *work_tree; /* where relative commands start; NULL if not known */
	struct node *folder;	/* the file's own */
	int depth;
};

static struct node *
freeze(struct plan *plan, struct node *folder, const char *path, enum placeholder placeholder)
{
	return tree_protect(&plan->tree, folder, path, MARK_DENY_WRITE, placeholder);
}

static struct node *
find(struct plan *plan, struct node *folder, const char *path, enum node_type type)
{
	struct node *node = tree_protect(&plan->tree, folder, path, 0, PLACEHOLDER_NONE);

	return node != NULL && node->type == type ? node : NULL;
}

static bool
has(struct plan *plan, struct node *folder, struct span name)
{
	return tree_child(&plan->tree, folder, name)->type != NODE_ABSENT;
}

static bool
is_git_folder(struct plan *plan, struct node *folder)
{
	return folder != NULL && folder->type == NODE_FOLDER && has(plan, folder, SPAN("HEAD")) &&
	    (has(plan, folder, SPAN("commondir")) ||
		(has(plan, folder, SPAN("objects")) && has(plan, folder, SPAN("refs"))));
}

/* Follows a file that holds a path, after the given prefix. May return NULL. */
static struct node *
follow_pointer(struct plan *plan, struct node *folder, const struct node *file, struct span prefix)
{
	struct buffer text = { 0 };
	struct node *target = NULL;
	char path[PATH_MAX];

	if (file != NULL && file->type == NODE_FILE &&
	    buffer_read_file(&text, file->path, PATH_MAX)) {
		struct span rest = buffer_span(&text);
		if (take_prefix(&rest, prefix) &&
		    span_to_string(span_trim(rest), path, sizeof(path)))
			target = tree_protect(&plan->tree, folder, path, 0, PLACEHOLDER_NONE);
	}
	buffer_free(&text);
	return target;
}

typedef void entry_visitor(struct plan *plan, struct node *entry, int depth);

static void
visit_entries(
    struct plan *plan, struct node *folder, unsigned char type, entry_visitor *visit, int depth)
{
	DIR *listing = folder != NULL && folder->type == NODE_FOLDER ? opendir(folder->path) : NULL;

	if (listing == NULL)
		return;
	for (const struct dirent *entry; (entry = readdir(listing)) != NULL;)
		if ((entry->d_type == type || entry->d_type == DT_UNKNOWN) &&
		    strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
			visit(plan, tree_child(&plan->tree, folder, span_of(entry->d_name)), depth);
	closedir(listing);
}

static void
freeze_link_target(struct plan *plan, struct node *link, int depth)
{
	(void)depth;
	freeze(plan, link->parent, link->name, PLACEHOLDER_SOCKET);
}

static void
protect_hooks(
    struct plan *plan, struct node *folder, const char *path, enum placeholder placeholder)
{
	struct node *hooks = freeze(plan, folder, path, placeholder);

	visit_entries(plan, hooks, DT_LNK, freeze_link_target, 0);
	/* Husky's hooks are stubs in .husky/_, which run the scripts in .husky. */
	if (hooks != NULL && strcmp(hooks->name, "_") == 0 && hooks->parent != folder)
		freeze(plan, hooks->parent, ".", placeholder);
}

/* Where a path from the configuration starts, or NULL if that is not known. Takes off any "~/". */
static struct node *
start_of(const struct plan *plan, struct node *relative_start, const char **path)
{
	if (strncmp(*path, "~/", 2) == 0) {
		*path += 2;
		return plan->home;
	}
	if (**path == '\0')
		return NULL;
	return **path == '/' ? plan->tree.root : relative_start;
}

static void read_config(const struct reading *outer, struct node *folder, const char *path);

static void
on_setting(void *context, const char *key, const char *value)
{
	const struct reading *reading = context;
	const bool includes =
	    strcmp(key, "include.path") == 0 || strcmp(key, "includeif.path") == 0;
	struct plan *plan = reading->plan;
	struct node *start =
	    start_of(plan, includes ? reading->folder : reading->work_tree, &value);

	if (start == NULL)
		return;
	if (includes) {
		freeze(plan, start, value, PLACEHOLDER_LINK);
		read_config(reading, start, value);
	} else if (strcmp(key, "core.hookspath") == 0 || strcmp(key, "init.templatedir") == 0) {
		protect_hooks(plan, start, value, PLACEHOLDER_SOCKET);
	} else if (strcmp(key, "core.worktree") == 0) {
		git_protect(plan, find(plan, reading->folder, value, NODE_FOLDER));
	} else if (strcmp(key, "core.fsmonitor") == 0 && strchr(value, '/') != NULL) {
		freeze(plan, start, value, PLACEHOLDER_NONE);
	}
}

static void
read_config(const struct reading *outer, struct node *folder, const char *path)
{
	const struct node *file =
	    folder != NULL ? find(outer->plan, folder, path, NODE_FILE) : NULL;
	const char *slash = strrchr(path, '/');
	struct buffer text = { 0 };

	if (file != NULL && outer->depth < MAX_INCLUDE_DEPTH &&
	    buffer_read_file(&text, file->path, MAX_CONFIG_BYTES)) {
		/* Includes start beside the name that git opened, even if that is a link. */
		char *beside =
		    format_string("%.*s.", slash != NULL ? (int)(slash - path) + 1 : 0, path);
		struct reading reading = { outer->plan, outer->work_tree,
			find(outer->plan, folder, beside, NODE_FOLDER), outer->depth + 1 };
		git_config_parse(buffer_span(&text), on_setting, &reading);
		free(beside);
	}
	buffer_free(&text);
}

static void
read_user_config(const struct reading *reading)
{
	struct node *root = reading->plan->tree.root;
	char *in_config = user_path(USER_CONFIG, "git/config");

	read_config(reading, root, "/etc/gitconfig");
	read_config(reading, reading->plan->home, ".gitconfig");
	if (in_config != NULL)
		read_config(reading, root, in_config);
	free(in_config);
}

void
git_protect_user_config(struct plan *plan)
{
	read_user_config(&(struct reading){ .plan = plan });
}

static void protect_git_folder(struct plan *plan, struct node *git, struct node *work_tree);

/* A submodule's name may have slashes in it. */
static void
protect_module(struct plan *plan, struct node *folder, int depth)
{
	if (is_git_folder(plan, folder))
		protect_git_folder(plan, folder, NULL);
	else if (depth < MAX_MODULE_DEPTH)
		visit_entries(plan, folder, DT_DIR, protect_module, depth + 1);
}

/* Both what a repository has once, and what each of its linked work trees has for itself. */
static void
protect_own_parts(struct plan *plan, struct node *git)
{
	const bool fixes_config = !plan->rules->allows_git_config;

	if (fixes_config)
		freeze(plan, git, "config.worktree", PLACEHOLDER_EMPTY_FILE);
	/* The host would take a git folder planted here for that of a submodule that it sets up. */
	struct node *modules = tree_protect(
	    &plan->tree, git, "modules", fixes_config ? MARK_CLOSED : 0, PLACEHOLDER_FOLDER);
	visit_entries(plan, modules, DT_DIR, protect_module, 0);
}

static void
protect_shared_parts(struct plan *plan, struct node *git)
{
	if (!plan->rules->allows_git_config)
		freeze(plan, git, "config", PLACEHOLDER_EMPTY_FILE);
	protect_hooks(plan, git, "hooks", PLACEHOLDER_FOLDER);
	freeze(plan, git, "objects/info/alternates", PLACEHOLDER_EMPTY_FILE);
	visit_entries(plan, find(plan, git, "worktrees", NODE_FOLDER), DT_DIR, protect_module,
	    MAX_MODULE_DEPTH);
}

static void
protect_git_folder(struct plan *plan, struct node *git, struct node *work_tree)
{
	struct node *common = follow_pointer(
	    plan, git, freeze(plan, git, "commondir", PLACEHOLDER_DOT_FILE), SPAN(""));
	const struct reading reading = { plan, work_tree != NULL ? work_tree : git, NULL, 0 };
	const bool is_new = !(git->marks & MARK_GIT_FOLDER);

	if (common == NULL)
		common = git;
	git->marks |= MARK_GIT_FOLDER;
	if (is_new) {
		array_add(&plan->git_folders, &git, sizeof(void *));
		protect_own_parts(plan, git);
	}
	if (is_new && common == git) {
		protect_shared_parts(plan, git);
	} else if (is_new) {
		struct node *pointer = follow_pointer(
		    plan, git, freeze(plan, git, "gitdir", PLACEHOLDER_NONE), SPAN(""));
		git_protect(plan, pointer != NULL ? pointer->parent : NULL);
		git_protect(plan, common);
	}
	if (is_new || work_tree != NULL) {
		read_user_config(&reading);
		read_config(&reading, common, "config");
		read_config(&reading, git, "config.worktree");
	}
}

void
git_protect(struct plan *plan, struct node *folder)
{
	if (folder == NULL || folder->type != NODE_FOLDER || folder->is_checked_for_git)
		return;
	folder->is_checked_for_git = true;

	struct node *git = tree_protect(&plan->tree, folder, ".git", 0, PLACEHOLDER_NONE);
	if (git != NULL && git->type == NODE_FILE) {
		git->marks |= MARK_DENY_WRITE;
		git = follow_pointer(plan, folder, git, SPAN("gitdir:"));
	}
	if (is_git_folder(plan, git))
		protect_git_folder(plan, git, folder);
	if (strcmp(folder->name, ".git") == 0)
		git_protect(plan, folder->parent);
	else if (is_git_folder(plan, folder))
		protect_git_folder(plan, folder, NULL);
}
