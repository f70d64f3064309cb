/* What one run, or the host during a run, leaves for later. */
#include "tests/support/world.h"

#define REPOSITORY \
	"git init -q && git -c user.name=a -c user.email=a@test commit -qm a --allow-empty"

SCENARIO(leftovers, a_glob_may_start_above_the_working_directory)
{
	shell_ok("mkdir ../o; echo secret >../o/k.pem; echo open >../o/k.txt");
	check_equal(
	    shell("weir run --deny-read '../o/*.pem' cat ../o/k.pem ../o/k.txt").out, "open\n");
}

SCENARIO(leftovers, relative_paths_in_the_agents_user_file_start_at_its_folder)
{
	shell_ok("mkdir ~/.claude; cd ~/.claude; echo secret >a; echo open >b");
	write_file(world_path("home/.claude/settings.json"),
	    json("{'sandbox': {'filesystem': {'denyRead': ['a']}}}"));
	check_equal(
	    shell("weir run -s ~/.claude/settings.json cat ~/.claude/a ~/.claude/b").out, "open\n");
}

SCENARIO(leftovers, linked_dotfiles_are_protected_where_they_really_are)
{
	shell_ok(
	    "mkdir -p ~/.config/git; touch config notes; ln -s $PWD/config ~/.config/git/config");
	shell_ok("weir run -c 'echo x >config; echo x >notes'");
	check_equal(shell_ok("cat config notes"), "x\n");
}

SCENARIO(leftovers, a_repository_stays_protected_without_its_head)
{
	shell_ok(REPOSITORY "; weir run mv .git/HEAD .git/H");
	shell_ok("weir run -c 'touch .git/hooks/pre-commit; mv .git/H .git/HEAD'");
	CHECK(!file_exists(".git/hooks/pre-commit") && file_exists(".git/HEAD"));
}

SCENARIO(leftovers, the_work_tree_cannot_be_turned_into_a_repository)
{
	shell_ok(REPOSITORY);
	check_contains(shell("weir run -c 'cp .git/HEAD HEAD; cp .git/HEAD other'").err,
	    "redirect the host's git");
	CHECK(!file_exists("HEAD") && file_exists("other"));
}

SCENARIO(leftovers, core_worktree_keeps_its_meaning)
{
	shell_ok(REPOSITORY "; mkdir real; git config core.worktree ../real");
	check_contains(shell_ok("weir run git rev-parse --show-toplevel"), "/p/real\n");
	shell_ok("weir run -c 'echo .. >.git/commondir'");
	CHECK(!file_exists(".git/commondir"));
}

SCENARIO(leftovers, a_deep_submodule_with_its_own_git_folder_is_protected)
{
	shell_ok(REPOSITORY "; mkdir -p a/b/c/d; (cd a/b/c/d; " REPOSITORY
			    "); git submodule -q add ./x a/b/c/d");
	shell("weir run touch a/b/c/d/.git/hooks/pre-commit a/b/c/d/file");
	CHECK(!file_exists("a/b/c/d/.git/hooks/pre-commit") && file_exists("a/b/c/d/file"));
}

SCENARIO(leftovers, planted_files_do_not_block_the_next_run)
{
	shell_ok("mkdir -p s/objects s/refs; touch s/HEAD; ln -s .. s/.idea; ln -s %s s/.bashrc",
	    repeated("n", 300));
	write_file("s/config", repeated("[include]\npath=config\n", 8));
	shell_ok("weir run -c 'chmod 0 $XDG_CACHE_HOME'");
	shell_ok("weir run -c 'touch made $XDG_CACHE_HOME/made'");
}

SCENARIO(leftovers, a_project_that_the_host_renames_keeps_no_placeholder)
{
	shell_ok(REPOSITORY);

	struct process run =
	    start("exec weir run -c 'echo up; until [ -e done ]; do sleep 0.02; done; sleep 0.2'");
	await_stdout(run, "up");
	shell_ok("cd ..; mv p q; touch q/done");
	check_status(finish(run), 0);
	check_equal(
	    shell_ok("cd $T/q; LC_ALL=C ls -A; ls .git | grep commondir; true"), ".git\ndone\n");
}

SCENARIO(leftovers, reading_a_store_in_a_writable_home_grants_no_writing)
{
	shell_ok("mkdir ~/.ssh; echo key >~/.ssh/id");
	check_equal(shell("weir run --allow-write ~ --allow-read ~/.ssh -c "
			  "'cd; cat .ssh/id; touch .ssh/authorized_keys notes; mkdir .aws'")
			.out,
	    "key\n");
	check_equal(
	    shell_ok("cd; ls -d notes .ssh/authorized_keys .aws 2>/dev/null; true"), "notes\n");
}
