/* Built-in protection for what programs on the host run, or take orders from. */
#pragma once

#include "sandbox/files/plan.h"

/*
 * Makes a path unwritable and, if it is a folder, whatever the links in it lead to, as they do in a
 * repository of dotfiles. May return NULL.
 */
struct node *protect(
    struct plan *plan, struct node *start, const char *path, enum placeholder placeholder);

typedef void entry_visitor(struct plan *plan, struct node *entry, int depth);
/* Visits the folders and links in a folder, which may be NULL. */
void visit_entries(struct plan *plan, struct node *folder, entry_visitor *visit, int depth);
