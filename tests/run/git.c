/* git works inside and out, and nothing inside changes what the host's git will run. */
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <unistd.h>

#include "tests/support/world.h"

#define COMMIT "echo $RANDOM >>file && git add . && git commit -qm change"
#define REPORT "a git repository was created or changed at "

SCENARIO(git, everyday_commands_see_no_trace_of_weir)
{
	make_files("file");
	make_repository();
	struct sandbox box = open_sandbox("--deny-write .env");

	check_equal(inside(&box, "touch new; git status --porcelain --ignored -uall"), "?? new\n");
	check_equal(inside(&box, "git add . && git commit -qm new && git ls-files"), "file\nnew\n");
	check_equal(inside(&box, "touch more && git stash -qu && git stash pop >/dev/null && ls"),
	    "file\nmore\nnew\n");
	check_equal(inside(&box, "git clean -fdx"), "Removing more\n");
	check_equal(inside(&box,
			"git switch -qc topic && " COMMIT " && git rebase -qf main &&"
			" git switch -q main && git merge -q topic && git tag v1 &&"
			" git reset -q --hard && git gc -q && git fsck --no-dangling"),
	    "");
	check_cannot(&box, "write .env .bashrc");
	check_equal(close_sandbox(&box), "");
	check_equal(shell_ok("git status --porcelain --ignored; git rev-list --count main"), "3\n");
}

SCENARIO(git, the_hosts_git_works_during_a_run)
{
	make_repository();
	struct sandbox box = open_sandbox("--deny-write .env");
	const struct result result =
	    shell("git status --porcelain --ignored && " COMMIT " && touch more && git stash -qu &&"
		  " git clean -fdx && git config a.b c && git gc -q && git clone -q . $T/copy &&"
		  " git worktree add -q $T/tree && git -C $T/tree status --porcelain &&"
		  " git fsck --no-dangling && git rev-parse --git-dir && git ls-files");

	check_status(result, 0);
	check_equal(result.out, ".git\nfile\n");
	check_equal(result.err, "");
	await_cannot(&box, "append .git/config .env .bashrc");
	check_equal(inside(&box, "git config a.b && " COMMIT), "c\n");
	close_sandbox(&box);
	shell_ok("git -C $T/copy fsck && git -C $T/tree status");
}

SCENARIO(git, what_the_hosts_git_runs_cannot_be_changed)
{
	make_files("scripts/{hook,other} .husky/pre-push");
	make_repository();
	shell_ok("ln -s ../../scripts/hook .git/hooks/pre-commit && touch shared.cfg &&"
		 " git config include.path ../shared.cfg && git config core.hooksPath .husky &&"
		 " git config includeIf.onbranch:x.path ../absent.cfg && git init -q a/b");
	struct sandbox box = open_sandbox("");

	check_cannot(&box,
	    "write {.,a/b}/.git/{hooks,hooks/post-commit,config,config.worktree,"
	    "commondir,objects/info/alternates,modules/new}");
	check_cannot(&box, "write scripts/hook .husky{,/pre-push} shared.cfg absent.cfg");
	check_cannot(
	    &box, "move .git .git/{hooks,objects,objects/info} a a/b a/b/.git .husky scripts");
	check_fails(&box, "git config core.fsmonitor false");
	check_can(&box, "write scripts/other .git/{HEAD,info/exclude}");
	close_sandbox(&box);
}

SCENARIO(git, absent_hooks_cannot_be_supplied)
{
	make_repository();
	shell_ok("rm -r .git/hooks && git config --global core.hooksPath .githooks");
	const char *before = list_tree(".");
	struct sandbox box = open_sandbox("");

	check_cannot(&box, "write {.git/hooks,.githooks}/pre-commit");
	close_sandbox(&box);
	check_equal(list_tree("."), before);
}

SCENARIO(git, the_repository_above_the_working_directory_is_protected)
{
	make_files("a/b/c/d/file");
	make_repository();
	CHECK(chdir("a/b/c/d") == 0);
	struct sandbox box = open_sandbox("--allow-write $T/p/.git");

	inside(&box, COMMIT);
	check_cannot(&box, "write $T/p/.git/{hooks,config,commondir}");
	check_equal(close_sandbox(&box), "");
}

SCENARIO(git, a_linked_worktree_commits_when_its_git_directory_is_allowed)
{
	make_repository();
	shell_ok("git worktree add -q $T/wt && git worktree add -q $T/other");
	CHECK(chdir(world_path("wt")) == 0);
	struct sandbox box = open_sandbox("--allow-write $T/p/.git");

	check_equal(inside(&box, COMMIT " && git status --porcelain"), "");
	check_cannot(&box,
	    "write .git $T/p/.git/{hooks,config,commondir,"
	    "worktrees/{wt,other}/{commondir,gitdir,config.worktree}}");
	check_cannot(&box, "move $T/p/.git/worktrees{,/wt}");
	check_equal(close_sandbox(&box), "");
	check_equal(shell_ok("git -C $T/p log -1 --format=%%s wt"), "change\n");

	box = open_sandbox("");
	check_equal(inside(&box, "git status --porcelain"), "");
	check_fails(&box, COMMIT);
	close_sandbox(&box);
}

SCENARIO(git, submodules_commit_and_keep_their_hooks)
{
	make_repository();
	shell_ok("git clone -q . $T/lib && git submodule -q add $T/lib lib &&"
		 " git submodule -q add $T/lib a/b/c/deep && git commit -qm modules");
	struct sandbox box = open_sandbox("");

	check_equal(inside(&box,
			"(cd lib && " COMMIT ") && (cd a/b/c/deep && " COMMIT ") && " COMMIT
			" && git status --porcelain"),
	    "");
	check_cannot(&box,
	    "write .gitmodules {lib,a/b/c/deep}/.git .git/modules/{new,a/new}"
	    " .git/modules/{lib,a/b/c/deep}/{hooks,config,commondir}");
	check_cannot(&box, "move lib a/b/c/deep .git/modules{,/lib,/a/b}");
	check_equal(close_sandbox(&box), "");

	CHECK(chdir("lib") == 0);
	box = open_sandbox("--allow-write $T/p/.git/modules/lib");
	inside(&box, COMMIT);
	check_cannot(&box, "write .git $T/p/.git/modules/lib/{hooks,config,commondir}");
	close_sandbox(&box);
}

SCENARIO(git, each_new_repository_is_reported_at_the_end)
{
	static const char *const made[] = { "p", "p/a/b/c/d/e", "p/bare", "p/pointer", "out/r" };

	make_files("$T/out/");
	shell_ok("git init -q old");
	struct sandbox box = open_sandbox("--allow-write $T/out");

	inside(&box,
	    "git init -q && git init -q a/b/c/d/e && git init -q --bare bare &&"
	    " git init -q $T/out/r && mkdir pointer && echo gitdir: ../bare >pointer/.git");
	const char *notices = close_sandbox(&box);

	for (EACH(folder, made))
		check_contains(notices, text(REPORT "%s", world_path(*folder)));
	if (count_occurrences(notices, REPORT) != COUNT_OF(made))
		fail("not one report for each:\n%s", notices);
	check_equal(shell("weir run touch file").err, "");
}

SCENARIO(git, a_repository_cannot_be_hidden_from_the_report)
{
	static const char *const hiding_places[] = { "node_modules/r", "shut/r", "old/r",
		"linked" };
	const char *notices =
	    shell("weir run -c 'for in in node_modules shut old; do git init -q $in/r; done;"
		  " chmod 100 shut; find old -exec touch -d 2001-01-01 {} +;"
		  " mkdir linked; ln -s ../old/r/.git linked'")
		.err;

	for (EACH(place, hiding_places))
		check_contains(notices, text(REPORT "%s/%s", world_path("p"), *place));
}

SCENARIO(git, a_worktree_added_during_the_run_is_protected_or_reported)
{
	static const char pointer[] = ".git/worktrees/tree/commondir";

	make_repository();
	struct sandbox box = open_sandbox("");

	shell_ok("git worktree add -q $T/tree");
	inside(&box, text("echo $PWD/planted >%s || true", pointer));
	const char *notices = close_sandbox(&box);

	if (strcmp(read_file(pointer), "../..\n") != 0)
		check_contains(notices, REPORT);
}

SCENARIO(git, the_name_of_a_new_repository_cannot_drive_the_terminal)
{
	const char *notices = shell("weir run git init -q $'a\\e[2Jb'").err;

	check_contains(notices, REPORT);
	check_lacks(notices, "\033");
}

SCENARIO(git, push_sets_the_upstream_with_the_agent_and_allow_git_config)
{
	static const char push[] = "git push -qu origin main";

	make_repository();
	start_sshd();
	CHECK(setenv("SSH_AUTH_SOCK", world_path("agent"), 1) == 0);
	await_stdout(start("exec ssh-agent -D -a $SSH_AUTH_SOCK"), "Agent pid");
	shell_ok(
	    "mkdir ~/.ssh && mv $T/key ~/.ssh/id_ed25519 && ssh-add ~/.ssh/id_ed25519 &&"
	    " cp ~/.ssh/id_ed25519 $T/key && mv $T/known_hosts ~/.ssh &&"
	    " grep -v File ssh_config >~/.ssh/config &&"
	    " git init -q --bare $T/r.git && git remote add origin ssh://ok.test:2222$T/r.git");
	write_settings("{'network': {" ALLOW_OK ", 'hosts': {'ok.test': '" OK_ADDRESS "'}},"
		       " 'filesystem': {'allowGitConfig': true}}");
	check_contains(shell("weir run %s", push).err, "Permission denied");
	struct sandbox box = open_sandbox("--ssh-agent");

	check_equal(inside(&box, push), "");
	check_cannot(&box, "read ~/.ssh/id_ed25519");
	check_cannot(&box, "write .git/{hooks,commondir}");
	close_sandbox(&box);
	check_equal(shell_ok("git rev-parse --abbrev-ref @{upstream}"), "origin/main\n");
}

SCENARIO(git, ssh_accepts_the_systems_included_settings)
{
	CHECK(mount(text("%s/ssh_config.d", getenv("FIXTURES")), "/etc/ssh/ssh_config.d", NULL,
		  MS_BIND, NULL) == 0);
	shell_ok("mkdir ~/.ssh && echo User own >~/.ssh/config");
	const char *settings = shell_ok("weir run -- ssh -G ok.test");

	check_contains(settings, "\nport 2222\n");
	check_contains(settings, "\nuser own\n");
}
