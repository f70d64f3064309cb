#include "sandbox/files/protect.h"

#include <dirent.h>
#include <string.h>

#include "base/report.h"

enum {
	LINK_SEARCH_DEPTH = 3, /* reaches .claude/skills/NAME/SKILL.md */
};

void
visit_entries(struct plan *plan, struct node *folder, entry_visitor *visit, int depth)
{
	DIR *listing = folder != NULL && folder->type == NODE_FOLDER ? opendir(folder->path) : NULL;

	if (listing == NULL)
		return;
	for (const struct dirent *entry; (entry = readdir(listing)) != NULL;)
		if ((entry->d_type == DT_DIR || entry->d_type == DT_LNK ||
			entry->d_type == DT_UNKNOWN) &&
		    strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
			visit(plan, tree_child(&plan->tree, folder, span_of(entry->d_name)), depth);
	closedir(listing);
}

/* A link or a setting that leads to the whole project must not make all of it read-only. */
static struct node *
freeze(struct plan *plan, struct node *start, const char *path, enum placeholder placeholder)
{
	struct buffer links = { 0 };
	const struct node *target = tree_resolve(&plan->tree, start, path, &links);
	const bool is_indirect = links.len > 0 || target == start || strstr(path, "..") != NULL;

	buffer_free(&links);
	if (target == NULL || !is_indirect || !node_is_within(plan->workdir, target))
		return tree_protect(&plan->tree, start, path, MARK_DENY_WRITE, placeholder);
	if (!plan->launch->quiet)
		report("%s (in %s) is not protected, since it leads to the working directory", path,
		    start->path);
	tree_protect(&plan->tree, start, path, 0, PLACEHOLDER_NONE);
	return NULL;
}

/* The agent keeps whole checkouts in .claude/worktrees. */
static void
freeze_link_targets(struct plan *plan, struct node *entry, int depth)
{
	if (entry->type == NODE_LINK)
		freeze(plan, entry->parent, entry->name, PLACEHOLDER_SOCKET);
	else if (depth < LINK_SEARCH_DEPTH && strcmp(entry->name, "worktrees") != 0)
		visit_entries(plan, entry, freeze_link_targets, depth + 1);
}

struct node *
protect(struct plan *plan, struct node *start, const char *path, enum placeholder placeholder)
{
	struct node *node = freeze(plan, start, path, placeholder);

	if (node != NULL && !node->has_links_protected) {
		node->has_links_protected = true;
		visit_entries(plan, node, freeze_link_targets, 1);
	}
	return node;
}
