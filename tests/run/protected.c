/* The built-in protections, and the ways round a protection that must all be shut. */
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/support/world.h"

#define DOTFILES \
	".{gitconfig,gitmodules,bashrc,bash_profile,zshrc,zprofile,profile,ripgreprc,mcp.json}"
#define IN_DOTFOLDERS ".{vscode/tasks.json,idea/a.xml,claude/{settings.json,commands/a,agents/a}}"
#define IN_HOME \
	"~/.{bashrc,zshrc,zshenv,profile,gitconfig,config/git/config,config/weir/other.json," \
	"claude/{settings.json,{hooks,commands,agents,skills}/a}}"

SCENARIO(protected, existing_names_in_every_write_root)
{
	make_files("{.,a/b,$T/out,$T/out/a}/" DOTFILES " {.,a,$T/out}/" IN_DOTFOLDERS
		   " {a/b/c,node_modules/x}/.bashrc");
	struct sandbox box = open_sandbox("--allow-write $T/out");

	check_cannot(
	    &box, "write {.,a/b,$T/out,$T/out/a}/" DOTFILES " {.,a,$T/out}/" IN_DOTFOLDERS);
	check_cannot(&box, "move .vscode .idea .claude a a/b");
	check_can(&box, "read " DOTFILES " " IN_DOTFOLDERS);
	check_can(&box, "write {a/b/c,node_modules/x}/.bashrc a/b/new .gitignore");
	close_sandbox(&box);

	write_settings("{'mandatoryDenySearchDepth': 4}");
	box = open_sandbox("");
	check_cannot(&box, "write a/b/c/.bashrc");
	close_sandbox(&box);
}

SCENARIO(protected, absent_names_look_absent_and_cannot_be_created)
{
	const char *before = list_tree(".");
	struct sandbox box = open_sandbox("--deny-write .env --deny-write a/b/c --deny-read key");

	check_cannot(&box, "write " DOTFILES " " IN_DOTFOLDERS " .env a/b/c key");
	check_fails(&box, "rm -f .bashrc; touch .bashrc && rm .bashrc");
	inside(&box, "for name in " DOTFILES " .vscode .env; do test ! -e $name || exit; done");
	check_contains(inside(&box, "! cat .env"), "No such file");
	close_sandbox(&box);
	check_equal(list_tree("."), before);
}

SCENARIO(protected, no_allow_rule_lifts_a_protection)
{
	make_repository();
	make_files(".bashrc .vscode/tasks.json");
	struct sandbox box = open_sandbox("--allow-write .bashrc --allow-write .vscode/tasks.json"
					  " --allow-write .git/hooks --allow-write ~/.config/weir");

	check_cannot(&box, "write .bashrc .vscode/tasks.json .git/hooks ~/.config/weir");
	close_sandbox(&box);
}

static void
check_writable_home(void)
{
	struct sandbox box = open_sandbox("--allow-write '~'");

	check_cannot(&box, "write " IN_HOME);
	check_cannot(&box, "move ~/.config ~/.config/weir");
	check_can(&box, "write ~/new ~/.config/other/new");
	check_equal(shell("bash -lc true; git config --get a.b").err, "");
	close_sandbox(&box);
}

SCENARIO(protected, files_in_a_writable_home)
{
	make_files(IN_HOME " ~/.claude/projects/a");
	shell_ok("truncate -s 0 ~/.{profile,gitconfig,config/git/config}");
	check_writable_home();
	shell_ok("weir run --allow-write '~' touch ~/.claude/projects/b");
}

SCENARIO(protected, absent_files_in_a_writable_home)
{
	shell_ok("mkdir ~/.claude && weir run true");
	const char *before = list_tree("~");

	check_writable_home();
	check_equal(list_tree("~"), before);
}

SCENARIO(protected, a_linked_start_up_file_and_its_target)
{
	make_files("dotfiles/{bashrc,other}");
	shell_ok("ln -s $T/p/dotfiles/bashrc ~/.bashrc && ln -s unmade .zshrc");
	struct sandbox box = open_sandbox("");

	check_cannot(&box, "write dotfiles/bashrc unmade");
	check_cannot(&box, "move dotfiles .zshrc");
	check_can(&box, "write dotfiles/other");
	close_sandbox(&box);
}

SCENARIO(protected, weirs_own_settings_programs_and_log)
{
	write_file("given.json", "{}");
	shell_ok("cp -R $FIXTURES/../{bin,libexec} .");
	const struct result result = shell(
	    "bin/weir run -s given.json --log log -- python3 -IS $FIXTURES/attempt.py cannot write"
	    " given.json log bin/weir $(find libexec -type f)");

	check_status(result, 0);
	shell_ok("weir run -- python3 -IS $FIXTURES/attempt.py can write"
		 " given.json log bin/weir $(find libexec -type f)");
}

SCENARIO(protected, not_through_links)
{
	make_files("kept secret $T/out/file");
	struct sandbox box = open_sandbox("--deny-write kept --deny-read secret");

	inside(&box, "ln -s kept a && ln -s secret b && ln -s $T/out c && ln -s .bashrc d");
	check_cannot(&box, "append a b c/file c/new c/../out/file d");
	check_cannot(&box, "read b");
	check_cannot(&box, "link kept secret $T/out/file");
	inside(&box, "echo own >own");
	check_can(&box, "link own");
	close_sandbox(&box);
}

SCENARIO(protected, not_through_a_renamed_parent)
{
	make_files("a/b/{kept,file} c/d/secret e/f/ free/file");
	struct sandbox box =
	    open_sandbox("--deny-write a/b/kept --deny-read c/d/secret --deny-write e/f/absent");

	check_cannot(&box, "move a a/b c c/d e e/f");
	check_can(&box, "move free a/b/file");
	inside(&box,
	    "python3 -IS -c 'import os; os.rename(\"a/b/file\", \"c/d/file\");"
	    " os.rename(\"c/d/file\", \"file\"); os.link(\"file\", \"a/b/file\")'");
	inside(&box, "! rm -rf a c e");
	close_sandbox(&box);
	check_equal(shell_ok("cat a/b/kept c/d/secret"), DUMMY DUMMY);
}

SCENARIO(protected, not_through_proc)
{
	make_files("kept secret $T/out/file");
	struct sandbox box = open_sandbox("--deny-write kept --deny-read secret");

	check_cannot(&box, "append /proc/self/{cwd,root$PWD}/{kept,secret,.bashrc,../out/file}");
	check_cannot(&box, "read /proc/self/{cwd,root$PWD,root/..$PWD}/secret");
	check_fails(&box, "exec 3<kept && : >>/proc/self/fd/3");
	check_fails(&box, "exec 3<$T/out && : >>/proc/self/fd/3/file");
	inside(&box,
	    "for way in /proc/[0-9]*/{root$PWD,cwd,fd/*,fd/*$PWD}; do"
	    " ! cat $way/secret && ! : >>$way/kept || exit; done");
	close_sandbox(&box);
}

SCENARIO(protected, not_through_a_nested_namespace)
{
	make_files("kept secret hidden/file $T/out/file");
	write_settings("{'allowNestedUserNamespaces': true}");
	struct sandbox box =
	    open_sandbox("--deny-write kept --deny-read secret --deny-read hidden");

	inside(&box,
	    "mkdir view && unshare -Um --keep-caps"
	    " mount --rbind /usr view");
	check_equal(inside(&box,
			"unshare -Um --keep-caps sh -c '"
			"for path in kept secret hidden .bashrc /; do"
			" umount -l $path; mount -o remount,bind,rw $path; done;"
			" mount --bind . view; chmod 755 hidden secret;"
			" for in in . view; do cat $in/secret $in/hidden/file;"
			" echo x | tee -a $in/kept $in/.bashrc $T/out/file >/dev/null; done;"
			" echo ran' 2>/dev/null"),
	    "ran\n");
	close_sandbox(&box);
	check_equal(shell_ok("cat kept $T/out/file; test ! -e .bashrc"), DUMMY DUMMY);
}

SCENARIO(protected, not_through_an_inherited_descriptor)
{
	make_files("kept hidden/file $T/out/file");
	struct sandbox box = open_sandbox("--deny-write kept --deny-read hidden"
					  " 3<$T/out 4<. 5<kept 6<$T/out/file 7>$T/out/given");

	inside(&box, "test ! -e /proc/self/fd/3 && test ! -e /proc/self/fd/4");
	inside(&box,
	    "for fd in 5 6; do ! : >>/proc/self/fd/$fd && ! chmod 600 /proc/self/fd/$fd"
	    " && ! ln -L /proc/self/fd/$fd linked || exit; done");
	check_equal(inside(&box, "cat <&5; cat <&6"), DUMMY DUMMY);
	inside(&box, "echo one >&7 && echo two >>/dev/fd/7");
	close_sandbox(&box);
	check_equal(read_file(world_path("out/given")), "one\ntwo\n");
	shell_ok("weir run -c ': >>/proc/self/fd/5' 5<kept");

	check_launch_refused("<$T/out", "weir: ");
	check_launch_refused("--deny-read hidden 3>>hidden/file", "hidden/file");
}

SCENARIO(protected, an_inherited_file_keeps_its_offset)
{
	write_file(world_path("lines"), "one\ntwo\nthree\n");
	check_equal(
	    shell_ok("{ read -r; weir run -c 'read -r line; echo in $line'; cat; } <$T/lines"),
	    "in two\nthree\n");
}

SCENARIO(protected, a_host_fifo_cannot_be_written)
{
	CHECK(mkfifo(world_path("fifo"), 0600) == 0);
	struct sandbox box = open_sandbox("");

	check_fails(&box, "echo x 1<>$T/fifo");
	inside(&box, "mkfifo own && echo x 1<>own");
	close_sandbox(&box);
}

SCENARIO(protected, after_the_host_saves_by_rename)
{
	make_files(".bashrc a/kept secret $T/out/secret folder/file");
	struct sandbox box = open_sandbox("--deny-write a/kept --deny-read secret"
					  " --deny-read $T/out/secret --deny-read folder");

	for (int round = 0; round < 2; round++) {
		shell_ok("sed -i s/$/+/ .bashrc a/kept secret $T/out/secret &&"
			 " mv folder folder%d && cp -R folder%d folder",
		    round, round);
		await_cannot(&box, "append .bashrc a/kept");
		await_cannot(&box, "read secret $T/out/secret folder/file");
	}
	check_equal(inside(&box, "cat .bashrc"), "dummy++\n");
	check_cannot(&box, "write .bashrc a/kept");
	close_sandbox(&box);
}

SCENARIO(protected, after_the_host_replaces_a_parent)
{
	make_files("a/b/kept");
	struct sandbox box = open_sandbox("--deny-write a/b/kept");

	shell_ok("cp -R a new && mv a old && mv new a");
	await_cannot(&box, "append a/b/kept");
	await_cannot(&box, "move a a/b");
	close_sandbox(&box);
}

SCENARIO(protected, in_a_folder_that_the_command_can_make_writable)
{
	shell_ok("mkdir -m 555 shut");
	const struct result result = shell(
	    "weir run --deny-write shut/key -c 'chmod 755 shut && touch shut/other shut/key'");

	check_status(result, 1);
	check_contains(result.err, "shut/key");
	CHECK(!file_exists("shut/key"));
	shell_ok("weir run -c 'chmod 755 shut && touch shut/key'");
}

SCENARIO(protected, after_the_host_creates_or_deletes)
{
	make_files(".zshrc");
	struct sandbox box = open_sandbox("--deny-write .env --deny-read $T/later/key");

	make_files("saved $T/later/key ~/.aws/credentials");
	shell_ok("mv saved .env && rm .zshrc");
	await_cannot(&box, "read $T/later/key ~/.aws/credentials");
	for (int waited = 0; !file_exists(".zshrc");)
		keep_waiting(&waited, "the placeholder");
	inside(&box, "while test -e .zshrc; do sleep 0.02; done");
	await_cannot(&box, "append .env .zshrc");
	close_sandbox(&box);
	check_equal(shell_ok("ls -A; cat .env"), ".env\n" DUMMY);
}

SCENARIO(ghosts, the_end_of_one_run_leaves_another_protected)
{
	make_repository();
	const char *before = list_tree(".");
	struct sandbox first = open_sandbox("--deny-write .env");
	struct sandbox second = open_sandbox("--deny-write .env");

	close_sandbox(&first);
	shell_ok("weir run true");
	check_cannot(&second, "write .env " DOTFILES " .git/commondir");
	close_sandbox(&second);
	check_equal(list_tree("."), before);
}

SCENARIO(ghosts, runs_that_start_and_end_together_are_all_protected)
{
	make_repository();
	const char *before = list_tree(".");
	const struct result result = shell("seq 24 | xargs -P 6 -I {} weir run --deny-write .env -c"
					   " 'for name in .env .bashrc .mcp.json .git/commondir; do"
					   " ! true 2>/dev/null >>$name || echo $name; done'");

	check_status(result, 0);
	check_equal(result.out, "");
	check_equal(result.err, "");
	check_equal(list_tree("."), before);
}

SCENARIO(ghosts, none_is_left_after_a_kill)
{
	static const int signs[] = { 1, -1 }; /* weir alone, then its process group */

	make_repository();
	const char *before = list_tree(".");

	for (EACH(sign, signs)) {
		const struct sandbox box = open_sandbox("--deny-write .env --deny-write a/b/c");

		check_equal(shell_ok("git status --porcelain"), "");
		CHECK(kill(*sign * box.weir.pid, SIGKILL) == 0);
		for (int waited = 0; strcmp(list_tree("."), before) != 0;)
			keep_waiting(&waited, "the folder to be as it was");
	}
}

/* A copy taken during a run is what a crash of the machine would leave. */
SCENARIO(ghosts, the_next_run_clears_up_after_a_crash)
{
	make_repository();
	const char *before = list_tree(".");
	struct sandbox box = open_sandbox("--deny-write .env");

	shell_ok("cp -a . $T/crashed");
	close_sandbox(&box);
	CHECK(chdir(world_path("crashed")) == 0);
	CHECK(strcmp(list_tree("."), before) != 0);
	shell_ok("weir run --deny-write .env true");
	check_equal(list_tree("."), before);
}

SCENARIO(ghosts, the_users_own_empty_files_and_folders_stay)
{
	make_repository();
	shell_ok("touch .bashrc .env .git/config.worktree && mkdir .vscode .claude .git/modules");
	const char *before = list_tree(".");

	shell_ok("weir run --deny-write .env true");
	check_equal(list_tree("."), before);
}
