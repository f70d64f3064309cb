/* excludedCommands. */
#include "tests/support/world.h"

#define RULES "'git *', 'gh:*', '/tmp/opt/bin/read *', 'docker', 'npm * --dry-run', './tool *'"
#define ANNOUNCEMENT "running outside the sandbox"

/* Each program leaves a mark where no sandbox can write, and prints its arguments. */
static void
set_up(const char *rules)
{
	write_file("tool", "#!/bin/sh\ntouch \"$T/mark\" 2>/dev/null\necho \"ran $*\"\n");
	shell_ok(
	    "chmod +x tool && mkdir -p /tmp/opt/bin $T/repo ~/.ssh tmp && echo secret >~/.ssh/key "
	    "&& for name in git gh gitk read docker npm sudo; do cp tool /tmp/opt/bin/$name; "
	    "done");
	write_settings("{'excludedCommands': [%s]}", rules);
}

/* `why` is NULL if the command must be excluded. */
static struct result
check_run(const char *variables, const char *arguments, const char *why)
{
	const struct result result =
	    shell("rm -f $T/mark; PATH=/tmp/opt/bin:$PATH; %s weir run %s", variables, arguments);

	in_case("%s %s: %s", variables, arguments, result.err);
	CHECK(result.status != 125);
	CHECK(file_exists(world_path("mark")) == (why == NULL));
	CHECK(count_occurrences(result.err, ANNOUNCEMENT) == (why == NULL));
	check_contains(result.err, why != NULL ? why : "");
	return result;
}

static struct result
check_text(const char *script, const char *why)
{
	write_file("../script", script);
	return check_run("", "-c \"$(cat ../script)\"", why);
}

SCENARIO(exclusions, plain_commands_run_outside)
{
	const char *const scripts[] = { "git", "git -C . status", "git -c a=b status",
		text("cd %s && gh api user", world_path("repo")), "gh api user 2>&1",
		"gh api user > /dev/null", "gh api user > \"$TMPDIR/out.txt\"",
		"/tmp/opt/bin/read x", "docker", "npm publish a --dry-run",
		"git log HEAD~1 | gh x; git a || git b\ngit c;" };

	set_up(RULES);
	for (EACH(script, scripts))
		check_status(check_text(*script, NULL), 0);
	check_equal(check_text("'git' 'a; $(b)' \"\\$c\" d\\ e", NULL).out, "ran a; $(b) $c d e\n");
	check_equal(check_run("", "-q git '$(a)' '*'", NULL).out, "ran $(a) *\n");
}

SCENARIO(exclusions, anything_else_stays_inside_and_says_why)
{
	static const struct {
		const char *script, *why, *control;
	} cases[] = {
		{ "cat ~/.ssh/key && git status", "", "gh x && git status" },
		{ "git status; cat tool", "call of cat", "git status\\; cat tool" },
		{ "gitk", "", "git k" },
		{ "docker ps", "", "docker" },
		{ "npm publish", "", "npm publish --dry-run" },
		{ "git $(id)", "substitution", "git '$(id)'" },
		{ "git \"`id`\"", "substitution", "git '`id`'" },
		{ "git $HOME", "variable", "git \\$HOME" },
		{ "A=b git status", "", "git A=b status" },
		{ "git add *", "glob", "git add '*'" },
		{ "git {a,b}", "braces", "git '{a,b}'" },
		{ "git a & wait", "lone &", "git a '&' wait" },
		{ "git <<E\nE", "here-document", "git <tool" },
		{ "git >../out", "", "git >out" },
		{ "git >.bashrc", "may not write", "git >>bashrc" },
		{ "git <../home/.ssh/key", "", "git <tool" },
		{ "git >link", "another file", "git >tmp/out" },
		{ "git >$HOME/out", "variable", "git >$TMPDIR/out" },
		{ "git >$TMPDIR/../out", "outside $TMPDIR", "git >${TMPDIR}/out" },
		{ "git 2>/dev/stdout", "another file", "git 2>&1" },
		{ "cd .. && git >out", "after cd", "cd .. && git >/dev/null" },
		{ "./tool x", "could have written", "git x" },
	};

	set_up(RULES);
	shell_ok("ln -s out link");
	for (EACH(row, cases)) {
		check_lacks(check_text(row->script, row->why).out, "secret");
		check_text(row->control, NULL);
	}
}

SCENARIO(exclusions, what_the_sandbox_could_have_planted_stays_inside)
{
	set_up("'*'");
	check_run("", "git", NULL);
	check_run("PATH=$PATH:$PWD/absent", "git", "on PATH");
	check_run("PATH=$PATH:", "git", "empty entry");
	check_run("", "--allow-write /tmp/opt/bin/git git", "could have written");
	check_run("", "--network-only true", "on PATH");
	check_run("", "sudo git", "another command");
	check_run("", "/tmp/opt/../opt/bin/git", "has a ..");
	check_text("eval git", "part of the shell");

	shell_ok("ln -s /tmp/opt/bin/git hop && ln -s $PWD/hop /tmp/opt/bin/far && cp /bin/sh . && "
		 "cd /tmp/opt/bin && ln -s git near && sed \"1s|.*|#!$OLDPWD/sh|\" git >script && "
		 "chmod +x script && cp git $T/repo/outer");
	check_run("", "near", NULL);
	check_run("", "far", "could have written");
	check_run("", "script", "could have written");
	check_run("", "--deny-write tool ./tool", NULL);
	check_run("", "--deny-write tool -c 'cd . && ./tool'", "after cd");
}

SCENARIO(exclusions, only_a_fit_tmpdir_is_kept)
{
	const char *const arguments = "-c 'gh api user >\"$TMPDIR/out.txt\"'";

	set_up(RULES);
	check_run("TMPDIR=$PWD/tmp", arguments, NULL);
	check_equal(read_file("tmp/out.txt"), "ran api user\n");
	check_contains(check_run("TMPDIR=$HOME", arguments, NULL).err, "its TMPDIR is");
	CHECK(!file_exists("../home/out.txt"));
	check_equal(shell_ok("cat /tmp/weir-excluded.*/out.txt"), "ran api user\n");
}

SCENARIO(exclusions, descendants_and_forbidden_commands_stay_inside)
{
	set_up(RULES);
	check_run("", "git status", NULL);
	check_equal(check_run("", "sh -c 'git status'", "").out, "ran status\n");
	write_settings("{'excludedCommands': ['git *'], 'allowUnsandboxedCommands': false}");
	check_run("", "git status", "allowUnsandboxedCommands");
}

SCENARIO(exclusions, masks_hold_inside_and_not_outside)
{
	const char *const secret = "0123456789abcdefghijklmnop";

	write_file("token", secret);
	write_settings(
	    "{'excludedCommands': ['printenv *', 'cat'], 'network': {'tlsTerminate': {}}, "
	    "'credentials': {'envVars': [{'name': 'KEY', 'mode': 'mask'}], 'files': "
	    "[{'path': 'token', 'mode': 'mask'}]}}");
	check_contains(shell_ok("KEY=%s weir run printenv KEY", secret), secret);
	check_lacks(shell_ok("KEY=%s weir run -c 'printenv $1'", secret), secret);
	check_lacks(shell_ok("weir run -c 'cat <token'"), secret);
}
