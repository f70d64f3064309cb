/*
 * Questions about the plan that `weir run` would make in this working directory. Nothing is made on
 * the host and no namespace is entered. A rule that `run` would refuse is fatal here too.
 */
#pragma once

#include "sandbox/files/plan.h"

struct path_query;

struct path_decision {
	bool is_allowed;
	const struct path_rule *rule; /* NULL if a built-in protection or a default decides */
	const char *why;	      /* such as "denyRead covers it" */
	const char *at;		      /* the real path that the rule or protection is on, or NULL */
};

/* Its strings last as long as the query. The host's own permissions apply besides. */
struct path_answer {
	const char *real_path; /* with links followed */
	bool exists;	       /* on the host */
	bool is_private;       /* the sandbox has its own, and does not see the host's */
	struct path_decision read, write;
};

/* Borrows settings. */
struct path_query *query_new(const struct settings *settings);
void query_free(struct path_query *query);

/* A relative path starts at the working directory. It need not exist. */
struct path_answer query_path(struct path_query *query, const char *path);
/* Whether a rule, which is an item of the settings' own array, names anything that exists. */
bool query_rule_matches(const struct path_query *query, const struct path_rule *rule);
const struct plan *query_plan(const struct path_query *query);
