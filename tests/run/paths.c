/* What the path rules let a sandbox read and write. */
#include <stdlib.h>
#include <sys/mount.h>
#include <unistd.h>

#include "tests/support/world.h"

SCENARIO(paths, by_default_only_the_working_directory_is_writable)
{
	make_files("file a/b/file $T/out/file ~/file");
	struct sandbox box = open_sandbox("");

	check_can(&box, "write . file new a/b/{file,new/deeper}");
	check_can(&box, "read file $T/out{,/file} ~{,/file} /etc/passwd");
	check_cannot(&box, "write .. $T/out{,/file,/new} ~{,/file,/new} /tmp/probe");
	check_contains(check_fails(&box, "touch $T/out/new"), "Read-only file system");
	inside(&box, "echo kept >made");
	check_equal(close_sandbox(&box), "");
	check_equal(read_file("made"), "kept\n");
}

SCENARIO(paths, the_home_folder_and_those_above_get_no_default_grant)
{
	const char *const folders[] = { world_path("home"), world_path(""), "/" };

	seal_machine();
	for (EACH(folder, folders)) {
		CHECK(chdir(*folder) == 0);
		struct sandbox box = open_sandbox("");

		check_cannot(&box, "write ~/new $T/new $T/p/new");
		close_sandbox(&box);
	}
}

SCENARIO(paths, only_a_top_level_list_replaces_the_default_grant)
{
	static const struct {
		const char *settings, *options;
		bool replaces;
	} cases[] = {
		{ "{'filesystem': {'allowWrite': ['../out']}}", "", true },
		{ "{'filesystem': {'allowWrite': []}}", "--allow-write ../out", true },
		{ "{'sandbox': {'filesystem': {'allowWrite': ['../out']}}}", "", false },
		{ "{}", "--allow-write ../out", false },
	};

	make_files("$T/out/");
	for (EACH(row, cases)) {
		in_case("%s", row->settings);
		write_settings("%s", row->settings);
		struct sandbox box = open_sandbox(row->options);

		check_can(&box, "write $T/out");
		(row->replaces ? check_cannot : check_can)(&box, "write .");
		close_sandbox(&box);
	}
}

SCENARIO(paths, every_spelling_of_a_path_means_the_same)
{
	static const char *const spellings[] = { "'~/d'", "'~/d/'", "'~//d//'", "'~/d/**'",
		"'~/./d/.'", "$HOME/d", "/$HOME/d", "../home/d", "./../home/d/e/..", "$T/link",
		"$T/link/", "$T/home-link/d" };

	make_files("~/d/{file,e/file} ~/dd/file");
	shell_ok("ln -s home/d $T/link && ln -s home $T/home-link");
	for (EACH(spelling, spellings)) {
		in_case("%s", *spelling);
		check_equal(
		    shell("weir run --allow-write %s -c 'touch ~/dd/new; touch ~/d/e/new' &&"
			  " rm ~/d/e/new && test ! -e ~/dd/new &&"
			  " weir run --deny-read %s cat ~/d/file ~/d/e/file ~/dd/file",
			*spelling, *spelling)
			.out,
		    DUMMY);
	}
}

SCENARIO(paths, odd_names_and_single_files_can_be_ruled)
{
	make_files("{'a b','é','back\\slash',$'new\\nline',-dash}/file $T/out/{one,other}");
	struct sandbox box =
	    open_sandbox("--deny-read 'a b' --deny-read é --deny-read 'back\\slash'"
			 " --deny-write $'new\\nline' --deny-write ./-dash"
			 " --allow-write $T/out/one");

	check_cannot(&box, "read {'a b','é','back\\slash'}/file");
	check_cannot(&box, "write {$'new\\nline',-dash}/file $T/out/{other,new}");
	check_can(&box, "append $T/out/one");
	close_sandbox(&box);
}

SCENARIO(paths, a_read_denial_is_an_error_and_also_denies_writing)
{
	make_files("secret folder/{file,deep/file} open");
	struct sandbox box = open_sandbox("--deny-read secret --deny-read folder");

	check_cannot(&box, "read secret folder{,/file,/deep,/deep/file}");
	check_cannot(&box, "write secret folder{,/file,/new}");
	check_cannot(&box, "move folder");
	check_contains(check_fails(&box, "cat secret"), "Permission denied");
	check_contains(check_fails(&box, "ls folder"), "Permission denied");
	check_can(&box, "read open");
	close_sandbox(&box);
}

SCENARIO(paths, nested_rules_mean_the_same_in_any_order)
{
	static const char *const rules[] = { "--deny-read ~/a", "--allow-read ~/a/b",
		"--deny-read ~/a/b/c", "--allow-write ~/a/b/c/d", "--deny-write ~/a/b/c/d/e",
		"--allow-write ~/a/b/c/d/e/f", "--deny-read ~/a/b/c/d/g",
		"--allow-read ~/a/b/c/d/g/open", "--allow-read ~/tie", "--deny-read ~/tie",
		"--allow-write ~/a/b/w" };
	/* The number of rules is prime, so each stride visits them all. */
	static const size_t strides[] = { 1, 4, COUNT_OF(rules) - 1 };

	make_files("~/a/{,b/{,w/,c/{,d/{,e/,e/f/,g/}}}}file ~/a/b/c/d/g/open ~/tie/file");
	for (EACH(stride, strides)) {
		const char *options = "";

		for (size_t i = 0; i < COUNT_OF(rules); i++)
			options = text("%s %s", options, rules[i * *stride % COUNT_OF(rules)]);
		struct sandbox box = open_sandbox(options);

		check_can(&box, "read ~/a/b{,/file,/c/d/{file,e/file,e/f/file,g/open}}");
		check_cannot(&box, "read ~/a{,/file,/b/c{,/file,/d/g{,/file}}} ~/tie/file");
		check_can(&box, "write ~/a/b/{w,c/d}/{file,new}");
		check_cannot(&box, "write ~/a/{,b/{,c/{,d/{e/,e/f/,g/}}}}{file,new}");
		close_sandbox(&box);
	}
}

SCENARIO(paths, the_default_grant_does_not_reopen_reading)
{
	make_files("~/project/file");
	CHECK(chdir(world_path("home/project")) == 0);
	struct sandbox box = open_sandbox("--deny-read '~'");

	check_cannot(&box, "read . file ~/project/file");
	check_cannot(&box, "write new ~/project/new");
	close_sandbox(&box);

	box = open_sandbox("--deny-read '~' --allow-read .");
	check_can(&box, "read . file");
	check_can(&box, "write new");
	close_sandbox(&box);
}

SCENARIO(paths, the_root_can_be_denied_and_the_system_reopened)
{
	make_files("file $T/out/file ~/file");
	struct sandbox box = open_sandbox(
	    "--deny-read / --allow-write . $(printf -- '--allow-read %s ' /usr /bin /lib* /etc"
	    " $FIXTURES)");

	check_can(&box, "write file");
	check_cannot(&box, "read $T/out/file ~/file /var");
	close_sandbox(&box);
}

SCENARIO(paths, a_missing_allowed_folder_is_created)
{
	shell_ok("weir run --allow-write $T/new/deep --allow-read $T/unmade --deny-read $T/unmade2"
		 " --deny-write $T/unmade3 touch $T/new/deep/file");
	check_equal(shell_ok("cd $T; echo new/deep/* unmade*"), "new/deep/file unmade*\n");
}

SCENARIO(paths, a_denied_link_denies_its_target_on_any_mount)
{
	make_files("$T/drive/");
	CHECK(mount("tmpfs", world_path("drive"), "tmpfs", 0, NULL) == 0);
	make_files("$T/drive/{aws/credentials,other} real/file");
	shell_ok("ln -s $T/drive/aws ~/.aws && ln -s nowhere ~/dangling &&"
		 " ln -s real alias && ln -s $T/drive/aws $T/way-in");
	struct sandbox box = open_sandbox("--deny-read '~/.aws' --deny-read '~/dangling'"
					  " --deny-write alias --allow-read $T/way-in");

	check_cannot(&box, "read {~/.aws,$T/drive/aws,$T/way-in}/credentials");
	check_cannot(&box, "write {alias,real}/{file,new}");
	check_cannot(&box, "move alias real");
	check_can(&box, "read $T/drive/other");
	close_sandbox(&box);
}

SCENARIO(paths, rules_cover_the_mounts_below_them)
{
	static const char *const mounts[] = { "p/open/m", "p/kept/m", "p/hidden/m", "out/m" };

	make_files("{open,kept,hidden,$T/out}/m/");
	for (EACH(folder, mounts))
		CHECK(
		    mount("tmpfs", world_path(*folder), "tmpfs", MS_NOSUID | MS_NOEXEC, NULL) == 0);
	make_files("{open,kept,hidden,$T/out}/m/file");
	struct sandbox box = open_sandbox("--deny-write kept --deny-read hidden");

	check_can(&box, "write open/m/file");
	check_can(&box, "read {kept,$T/out}/m/file");
	check_cannot(&box, "write {kept,hidden,$T/out}/m/file");
	check_cannot(&box, "read hidden/m/file");
	close_sandbox(&box);
}

SCENARIO(paths, a_link_left_by_one_run_does_not_widen_the_next)
{
	make_files("$T/out/file real/");
	shell_ok("weir run -c 'ln -s $T/out build && ln -s real harmless'");
	check_launch_refused("--allow-write build", "build");
	check_launch_refused(
	    "--deny-read $T/out/file --deny-read $T --allow-write . --allow-read build", "build");
	shell_ok("weir run --allow-write harmless touch harmless/new");
}

SCENARIO(paths, a_rule_that_cannot_be_enforced_stops_the_launch)
{
	static const char *const cases[][2] = {
		{ "deny-read", "{a,b}.pem" },
		{ "deny-write", "$HOME/x" },
		{ "allow-read", "~nobody/x" },
		{ "deny-write", "*/../x" },
		{ "deny-read", "/proc/cpuinfo" },
		{ "allow-write", "/proc/sys" },
		{ "allow-write", "../file/below" },
	};

	make_files("$T/file");
	for (EACH(row, cases))
		check_launch_refused(text("--%s '%s'", (*row)[0], (*row)[1]), (*row)[1]);
	write_settings("{'filesystem': {'denyWrite': ['{a,b}/key']}}");
	check_launch_refused("", "filesystem.denyWrite");
	check_launch_refused("", "settings.json");
}

SCENARIO(paths, default_allow_opens_all_but_the_denied_and_protected)
{
	seal_machine();
	make_files("$T/out/{file,kept} ~/.ssh/id_test ~/.bashrc");
	make_repository();
	write_settings("{'filesystem': {'default': 'allow', 'denyWrite': ['../out/kept']}}");
	struct sandbox box = open_sandbox("");

	check_can(&box, "write new $T/out/{file,new} ~/new /tmp/probe");
	check_cannot(&box,
	    "write $T/out/kept ~/.{bashrc,zshrc,gitconfig} .git/{hooks,config}"
	    " ~/.config/weir/settings.json .mcp.json");
	check_cannot(&box, "read ~/.ssh/id_test");
	close_sandbox(&box);
}

SCENARIO(paths, the_rules_can_be_switched_off)
{
	static const char *const cases[][2] = {
		{ "{'filesystem': {'disabled': true}}", "" },
		{ "{}", "--network-only" },
	};
	const int origin = wire_listen("::", 8080);

	make_files("secret ~/.ssh/id_test");
	CHECK(setenv("TMPDIR", world_path("home"), 1) == 0);
	for (EACH(row, cases)) {
		write_settings("%s", (*row)[0]);
		check_equal(shell("weir run %s true", (*row)[1]).err, "");
		struct sandbox box = open_sandbox(text("%s --deny-read secret", (*row)[1]));

		check_can(&box, "read secret ~/.ssh/id_test");
		check_can(&box, "write .bashrc ~/.zshrc /tmp/probe");
		check_equal(inside(&box, "echo -n $TMPDIR"), world_path("home"));
		check_equal(inside(&box, "ls /dev"), shell_ok("ls /dev"));
		inside(&box, "! curl -sf " NO_ADDRESS ":8080");
		wire_expect_quiet(origin);
		check_contains(close_sandbox(&box), "path rules");
	}
}

SCENARIO(paths, claude_code_settings_as_people_write_them)
{
	make_files("~/.ssh/{id_test,config} ~/.aws/credentials");
	write_settings("{'sandbox': {'enabled': true, 'autoAllowBashIfSandboxed': true,"
		       " 'filesystem': {'denyRead': ['~/.ssh', '~/.aws', '~/.config/gcloud'],"
		       " 'allowWrite': ['//tmp']}, 'network': {" ALLOW_OK "}}}");
	struct sandbox box = open_sandbox("");

	check_can(&box, "write new /tmp/probe");
	check_cannot(&box, "read ~/.ssh{,/id_test,/config} ~/.aws{,/credentials}");
	inside(&box, "! ls ~/.config/gcloud/ && ! mkdir ~/.config/gcloud");
	close_sandbox(&box);
}

SCENARIO(paths, srt_settings_as_people_write_them)
{
	make_files("~/work/project/file ~/work/other/file ~/file");
	CHECK(chdir(world_path("home/work/project")) == 0);
	write_settings("{'filesystem': {'allowWrite': ['.'], 'denyRead': ['~/']}}");
	struct sandbox box = open_sandbox("");

	check_can(&box, "read . file ~/work/project/file");
	check_can(&box, "write file new");
	check_cannot(&box, "read ~ ~/file ~/work{,/other/file} .. ../other/file");
	check_cannot(&box, "write .claude{,/settings.json} .gitconfig ~/new ../new");
	close_sandbox(&box);
}
