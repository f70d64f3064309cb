/* The layout is that of gitrepository-layout(5). */
#include "sandbox/files/git.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/home.h"
#include "sandbox/files/git_config.h"
#include "sandbox/files/protect.h"

enum {
	MAX_CONFIG_BYTES = 16 << 20,
	MAX_CONFIG_FILES = 100, /* for one repository, since includes can form loops */
	MAX_MODULE_DEPTH = 32,
};

struct findings {
	unsigned files;
	bool moves_work_tree, is_bare;
};

/* What a configuration file is being read for. */
struct reading {
	struct plan *plan;
	struct node *work_tree; /* where relative commands start; NULL if not known */
	struct node *folder;	/* the file's own */
	struct findings *findings;
};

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

/* HEAD alone would not do: it is writable, so an earlier run could have moved it away. */
static bool
is_git_folder(struct plan *plan, struct node *folder)
{
	return folder != NULL && folder->type == NODE_FOLDER &&
	    (has(plan, folder, SPAN("commondir")) ||
		(has(plan, folder, SPAN("objects")) && has(plan, folder, SPAN("refs")) &&
		    (has(plan, folder, SPAN("HEAD")) || has(plan, folder, SPAN("config")))));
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

static void
protect_hooks(
    struct plan *plan, struct node *folder, const char *path, enum placeholder placeholder)
{
	struct node *hooks = protect(plan, folder, path, placeholder);

	/* Husky's hooks are stubs in .husky/_, which run the scripts in .husky. */
	if (hooks != NULL && strcmp(hooks->name, "_") == 0 &&
	    strcmp(hooks->parent->name, ".husky") == 0)
		protect(plan, hooks->parent->parent, ".husky", PLACEHOLDER_NONE);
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

	reading->findings->moves_work_tree |= strcmp(key, "core.worktree") == 0;
	reading->findings->is_bare |= strcmp(key, "core.bare") == 0 && strcmp(value, "false") != 0;
	if (start == NULL)
		return;
	if (includes) {
		protect(plan, start, value, PLACEHOLDER_LINK);
		read_config(reading, start, value);
	} else if (strcmp(key, "core.hookspath") == 0 || strcmp(key, "init.templatedir") == 0) {
		protect_hooks(plan, start, value, PLACEHOLDER_SOCKET);
	} else if (strcmp(key, "core.worktree") == 0) {
		git_protect(plan, find(plan, reading->folder, value, NODE_FOLDER));
	} else if (strcmp(key, "submodule.path") == 0) {
		git_protect(plan, find(plan, start, value, NODE_FOLDER));
	} else if (strcmp(key, "core.fsmonitor") == 0 && strchr(value, '/') != NULL) {
		protect(plan, start, value, PLACEHOLDER_NONE);
	}
}

static void
read_config(const struct reading *outer, struct node *folder, const char *path)
{
	const struct node *file =
	    folder != NULL ? find(outer->plan, folder, path, NODE_FILE) : NULL;
	const char *slash = strrchr(path, '/');
	struct buffer text = { 0 };

	if (file != NULL && ++outer->findings->files <= MAX_CONFIG_FILES &&
	    buffer_read_file(&text, file->path, MAX_CONFIG_BYTES)) {
		/* Includes start beside the name that git opened, even if that is a link. */
		char *beside =
		    format_string("%.*s.", slash != NULL ? (int)(slash - path) + 1 : 0, path);
		struct reading reading = { outer->plan, outer->work_tree,
			find(outer->plan, folder, beside, NODE_FOLDER), outer->findings };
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
	read_user_config(&(struct reading){ .plan = plan, .findings = &(struct findings){ 0 } });
}

static void protect_git_folder(struct plan *plan, struct node *git, struct node *work_tree);

/* A submodule's name may have slashes in it. */
static void
protect_module(struct plan *plan, struct node *folder, int depth)
{
	if (is_git_folder(plan, folder))
		protect_git_folder(plan, folder, NULL);
	else if (depth < MAX_MODULE_DEPTH)
		visit_entries(plan, folder, protect_module, depth + 1);
}

/* Both what a repository has once, and what each of its linked work trees has for itself. */
static void
protect_own_parts(struct plan *plan, struct node *git)
{
	const bool fixes_config = !plan->rules->allows_git_config;

	if (fixes_config)
		protect(plan, git, "config.worktree", PLACEHOLDER_EMPTY_FILE);
	/* The host would take a git folder planted here for that of a submodule that it sets up. */
	struct node *modules = tree_protect(
	    &plan->tree, git, "modules", fixes_config ? MARK_CLOSED : 0, PLACEHOLDER_FOLDER);
	visit_entries(plan, modules, protect_module, 0);
}

static void
protect_shared_parts(struct plan *plan, struct node *git)
{
	if (!plan->rules->allows_git_config)
		protect(plan, git, "config", PLACEHOLDER_EMPTY_FILE);
	protect_hooks(plan, git, "hooks", PLACEHOLDER_FOLDER);
	tree_protect(&plan->tree, git, "refs", MARK_PIN, PLACEHOLDER_NONE);
	protect(plan, git, "objects/info/alternates", PLACEHOLDER_EMPTY_FILE);
	visit_entries(
	    plan, find(plan, git, "worktrees", NODE_FOLDER), protect_module, MAX_MODULE_DEPTH);
}

static void
evict_if_made(struct plan *plan, struct node *folder, struct span name)
{
	struct node *node = tree_child(&plan->tree, folder, name);

	if (node->type == NODE_ABSENT) {
		node->marks |= MARK_DENY_WRITE | MARK_EVICT;
		node->placeholder = PLACEHOLDER_NONE;
	}
}

/*
 * With any `commondir`, git ignores core.worktree and core.bare. That changes nothing for a
 * submodule or an ordinary bare repository. For the rest, it would have the host's git work on the
 * wrong folder.
 */
static void
read_repository_config(
    struct plan *plan, struct node *git, struct node *common, struct node *work_tree)
{
	struct findings findings = { 0 };
	const struct reading reading = { plan, work_tree != NULL ? work_tree : git, NULL,
		&findings };

	read_user_config(&reading);
	read_config(&reading, common, "config");
	read_config(&reading, git, "config.worktree");
	if ((findings.moves_work_tree && strstr(git->path, "/modules/") == NULL) ||
	    (findings.is_bare && work_tree != NULL))
		evict_if_made(plan, git, SPAN("commondir"));
}

static void
protect_git_folder(struct plan *plan, struct node *git, struct node *work_tree)
{
	const bool is_new = !(git->marks & MARK_GIT_FOLDER);
	struct node *common = follow_pointer(plan, git,
	    protect(plan, git, "commondir", is_new ? PLACEHOLDER_DOT_FILE : PLACEHOLDER_NONE),
	    SPAN(""));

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
		    plan, git, protect(plan, git, "gitdir", PLACEHOLDER_NONE), SPAN(""));
		git_protect(plan, pointer != NULL ? pointer->parent : NULL);
		git_protect(plan, common);
	}
	if (is_new || work_tree != NULL)
		read_repository_config(plan, git, common, work_tree);
}

static void
protect_work_tree(struct plan *plan, struct node *git, struct node *folder)
{
	protect_git_folder(plan, git, folder);
	read_config(&(struct reading){ plan, folder, NULL, &(struct findings){ 0 } }, folder,
	    ".gitmodules");
	/*
	 * Were .git/HEAD spoilt, git would take the work tree itself for a repository if that had a
	 * HEAD. A placeholder by that name would make every mention of the revision HEAD ambiguous.
	 */
	evict_if_made(plan, folder, SPAN("HEAD"));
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
		protect_work_tree(plan, git, folder);
	if (strcmp(folder->name, ".git") == 0)
		git_protect(plan, folder->parent);
	else if (is_git_folder(plan, folder))
		protect_git_folder(plan, folder, NULL);
}
