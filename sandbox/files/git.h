/* Keeps a sandbox from changing what the host's git will run, while commits still work. */
#pragma once

#include "sandbox/files/plan.h"

/* Protects the repository whose work tree or git folder this is, if it is one. Takes NULL. */
void git_protect(struct plan *plan, struct node *folder);
/* Protects what the user's and the system's configuration name, apart from any repository. */
void git_protect_user_config(struct plan *plan);
