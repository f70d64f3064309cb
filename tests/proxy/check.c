/* `weir check`: its report, each lint, and settings as people write them. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/support/world.h"

#define OWN "../home/.config/weir/settings.json"
#define USER "../home/.claude/settings.json"
#define PROJECT ".claude/settings.json"

#define NETWORK(members) "{'network': {" members "}}"
#define FILES(members) "{'sandbox': {'filesystem': {" members "}}}"
#define EXCLUDE(rule) "{'sandbox': {'excludedCommands': ['" rule "']}}"
#define DENY(rules) "{'permissions': {'deny': [" rules "]}}"

struct lint_case {
	const char *lint, *firing, *silent;
};

static void
use_only(const char *path, const char *settings)
{
	in_case("%s", settings);
	shell_ok("rm -f " OWN " " USER " " PROJECT "; mkdir -p $(dirname %s)", path);
	write_file(path, json(settings));
}

/* The tests' weir is below /tmp, which some settings make writable, so it is kept off PATH. */
static const char *
run_check(const char *options, int status)
{
	const struct result result = shell(
	    "w=$(command -v weir); PATH=/usr/bin:${PROGRAMS-/bin} $w check --claude %s", options);

	check_status(result, status);
	return result.out;
}

static void
check_lint(const char *path, const struct lint_case *row, int status)
{
	const char *tag = text("[%s]", row->lint);

	use_only(path, row->firing);
	check_contains(run_check("", status), tag);
	use_only(path, row->silent);
	check_lacks(run_check("", 0), tag);
}

SCENARIO(check, findings_about_hosts)
{
	static const struct lint_case cases[] = {
		{ "shadowed",
		    NETWORK("'allowedDomains': ['a.b.test'], 'deniedDomains': ['*.b.test']"),
		    NETWORK("'allowedDomains': ['*.b.test'], 'deniedDomains': ['a.b.test']") },
		{ "shadowed",
		    NETWORK("'allowedDomains': ['a.test:22'], 'deniedDomains': ['a.test']"),
		    NETWORK("'allowedDomains': ['a.test'], 'deniedDomains': ['a.test:22']") },
		{ "shadowed",
		    NETWORK("'allowedDomains': ['*.a.test'], 'deniedDomains': ['.a.test']"),
		    NETWORK("'allowedDomains': ['.a.test'], 'deniedDomains': ['*.a.test']") },
		{ "shadowed",
		    NETWORK("'allowedDomains': ['10.0.0.0/16'], 'deniedDomains': ['10.0.0.0/8']"),
		    NETWORK("'allowedDomains': ['10.0.0.0/8'], 'deniedDomains': ['10.0.0.0/16']") },
		{ "public-suffix", NETWORK("'allowedDomains': ['*.co.uk']"),
		    NETWORK("'allowedDomains': ['*.example.com', '*.test'], 'deniedDomains': "
			    "['*.uk']") },
		{ "public-suffix", "{'permissions': {'allow': ['WebFetch(domain:*.github.io)']}}",
		    "{'permissions': {'allow': ['WebFetch(domain:example.github.io)']}}" },
		{ "one-proxy-port", NETWORK("'httpProxyPort': 3128"),
		    NETWORK("'httpProxyPort': 3128, 'socksProxyPort': 3128") },
		{ "unused-reason",
		    NETWORK("'deniedDomains': ['a.test'], 'deniedDomainReasons': {'b.test': 'no'}"),
		    NETWORK("'deniedDomains': ['a.test', 'x.b.test'], "
			    "'deniedDomainReasons': {'a.test': 'no', '*.b.test': 'no'}") },
		{ "no-interception", NETWORK("'allowRead': ['a.test/x']"),
		    NETWORK("'allowRead': ['a.test/x'], 'tlsTerminate': {}") },
		{ "no-interception",
		    NETWORK("'allowedDomains': ['a.test'], 'denyWrite': [{'path': ['a.test/x']}]"),
		    NETWORK("'allowRead': ['a.test:80/x']") },
	};

	for (EACH(row, cases))
		check_lint(OWN, row, 1);
}

SCENARIO(check, findings_about_paths_and_the_agent)
{
	static const struct lint_case cases[] = {
		{ "invalid", "{'permissions': {'denyWrite': ['~/a']}}",
		    FILES("'denyWrite': ['~/a']") },
		{ "sandbox-disabled",
		    "{'sandbox': {'enabled': false, 'filesystem': {'denyRead': ['~/a']}}}",
		    "{'sandbox': {'enabled': false}}" },
		{ "paths-disabled", FILES("'disabled': true, 'denyRead': ['~/a']"),
		    FILES("'disabled': true") },
		{ "not-absolute", DENY("'Read(/etc/shadow)'"), DENY("'Read(//etc/shadow)'") },
		{ "user-relative", FILES("'denyRead': ['./a']"),
		    FILES("'denyRead': ['~/.claude/a']") },
		{ "user-relative", DENY("'Read(/secrets)'"), DENY("'Read(./secrets)'") },
		{ "shadowed", FILES("'allowWrite': ['~/a/b'], 'denyWrite': ['~/a']"),
		    FILES("'allowWrite': ['~/a'], 'denyWrite': ['~/a/b']") },
		{ "shadowed", FILES("'allowRead': ['~/a'], 'denyRead': ['~/a']"),
		    FILES("'allowRead': ['~/a/b'], 'denyRead': ['~/a']") },
		{ "writable-path", FILES("'allowWrite': ['~/bin']"),
		    FILES("'allowWrite': ['~/new']") },
		{ "bare-exclusion", "{'excludedCommands': ['docker']}",
		    "{'excludedCommands': ['docker', 'docker:*', 'git status', 'gh *']}" },
		{ "dead-exclusion", EXCLUDE("~/bin/x *"), EXCLUDE("/opt/x ~") },
		{ "dead-exclusion", EXCLUDE("$HOME/bin/x *"), EXCLUDE("x $HOME") },
		{ "dead-exclusion", EXCLUDE("A=1 gh *"), EXCLUDE("/a=1/gh a=1") },
		{ "dead-exclusion", EXCLUDE("Bash(gh:*)"), EXCLUDE("gh:*") },
		{ "dead-exclusion", EXCLUDE("gh a && gh b"), EXCLUDE("gh a&&b") },
		{ "dead-exclusion", EXCLUDE("/usr/bin/sudo:*"), EXCLUDE("sudoku *") },
		{ "outside-sandbox", "{'filesystem': {'denyRead': ['~/a']}}",
		    FILES("'denyRead': ['~/a']") },
		{ "outside-sandbox", NETWORK("'deniedDomains': ['a.test']"),
		    "{'sandbox': " NETWORK("'deniedDomains': ['a.test']") "}" },
		{ "write-rule", DENY("'Write(./a)'"), DENY("'Write(./a)', 'Edit(./a)', 'Write'") },
	};

	make_files("~/a/b/ ~/bin/ var/log/");
	setenv("PROGRAMS", world_path("home/bin"), 1);
	for (EACH(row, cases))
		check_lint(USER, row, 1);
	check_lint(PROJECT,
	    &(struct lint_case){ "not-absolute", DENY("'Edit(/usr/**)'"), DENY("'Edit(/var/**)'") },
	    1);
	CHECK(!file_exists("../home/new"));
}

SCENARIO(check, notes_are_no_findings)
{
	static const struct lint_case cases[] = {
		{ "no-match", FILES("'denyRead': ['~/absent']"), FILES("'denyRead': ['sub']") },
		{ "no-match", DENY("'Read(*.key)'"), DENY("'Read(*.pem)', 'Read(a.pem)'") },
		{ "no-apex", NETWORK("'allowedDomains': ['*.example.com']"),
		    NETWORK("'allowedDomains': ['*.example.com', 'example.com']") },
		{ "exclusions", "{'excludedCommands': ['docker *']}", "{'excludedCommands': []}" },
	};

	make_files("sub/a.pem");
	for (EACH(row, cases))
		check_lint(OWN, row, 0);
}

SCENARIO(check, the_report_names_files_and_reasons)
{
	use_only(OWN, "{}");
	check_equal(run_check("", 0), "Only the defaults are in force.\n\nNo findings.\n");
	use_only(PROJECT,
	    "{'sandbox': " NETWORK(
		"'allowedDomains': ['a.test'], 'deniedDomains': ['b.test']") "}");
	const char *out = run_check("", 0);
	check_contains(out, PROJECT "\n    network.deniedDomains: b.test\n\nIgnored:\n");
	check_contains(out, "network.allowedDomains: a.test\n");
	check_contains(out, "--trust-project");
	check_lacks(run_check("--trust-project", 0), "Ignored");
}

SCENARIO(check, unusable_input_exits_2)
{
	check_equal(run_check("--settings absent.json", 2), "");
	check_equal(run_check("stray", 2), "");
	use_only(USER, "{'sandbox': ");
	check_equal(run_check("--json", 2), "");
}

SCENARIO(check, long_lists_are_summarised)
{
	shell_ok("seq -f 'h%%g.a.test' 1000 >list");
	use_only(OWN, NETWORK("'allowedDomainFiles': ['list']"));
	check_contains(run_check("", 0), "and 900 more\n");
	const char *out = run_check("--deny .a.test", 1);
	check_contains(out, "list: line 7: \"h7.a.test\"");
	check_contains(out, "940 more of this kind [shadowed]");
}

SCENARIO(check, untrusted_text_stays_text)
{
	use_only(PROJECT, DENY("'Write(\\u001b[2J\\n\\u009b\xff\\ud83d\\ude00)'"));
	check_contains(run_check("", 1), "Write(\\x1b[2J\\x0a\\xc2\\x9b\\xff\\xf0");

	const char *out = run_check("--json", 1);
	check_contains(out, "Write(\\u001b[2J\\n\\u009b\\ufffd\\ud83d\\ude00)");
	write_file("report", out);
	check_equal(shell_ok("python3 -c 'import json; "
			     "print(json.load(open(\"report\"))[\"findings\"][0][\"lint\"])'"),
	    "write-rule\n");
}

/* Attempts are as for check_can. */
static void
check_access(const char *possible, const char *impossible)
{
	struct sandbox sandbox = open_sandbox("--claude");

	check_can(&sandbox, possible);
	check_cannot(&sandbox, impossible);
	close_sandbox(&sandbox);
}

SCENARIO(as_written, a_typical_sandbox_block)
{
	make_files("~/.ssh/id ~/.aws/credentials ~/.config/ file /tmp/file");
	use_only(USER,
	    "{'sandbox': {'enabled': true, 'autoAllowBashIfSandboxed': true, 'filesystem': "
	    "{'denyRead': ['~/.ssh', '~/.aws', '~/.config/gcloud'], 'allowWrite': ['//tmp']}, "
	    "'network': {'allowedDomains': ['ok.test', '*.example.com']}}}");
	run_check("", 0);

	struct sandbox sandbox = open_sandbox("--claude");
	check_can(&sandbox, "write file /tmp/file");
	check_cannot(&sandbox, "read ~/.ssh/id ~/.aws/credentials");
	check_fails(&sandbox, "mkdir -p ~/.config/gcloud && ls ~/.config/gcloud");
	close_sandbox(&sandbox);
}

SCENARIO(as_written, only_the_project_in_a_denied_home)
{
	make_files("~/app/{file,.gitconfig,.claude/settings.json} ~/other");
	use_only(OWN, "{'filesystem': {'allowWrite': ['.'], 'denyRead': ['~/']}}");
	CHECK(chdir("../home/app") == 0);
	write_file(PROJECT, "{}");
	run_check("", 0);

	struct sandbox sandbox = open_sandbox("");
	check_can(&sandbox, "read file");
	check_can(&sandbox, "write file");
	check_cannot(&sandbox, "read ~/other");
	check_cannot(&sandbox, "write .gitconfig " PROJECT);
	close_sandbox(&sandbox);
}

SCENARIO(as_written, a_dot_depends_on_the_scope)
{
	const char *settings = FILES("'denyRead': ['~/'], 'allowRead': ['.']");

	make_files("~/app/file ~/other ~/.claude/file");
	use_only("../home/app/" PROJECT, settings);
	CHECK(chdir("../home/app") == 0);
	run_check("", 0);
	check_access("read file", "read ~/other");

	CHECK(rename(PROJECT, "../.claude/settings.json") == 0);
	check_contains(run_check("", 1), "/.claude/, not at the project");
	const struct result result = shell("weir run --claude cat ~/app/file");
	CHECK(result.status != 0);
	check_lacks(result.out, DUMMY);
}

SCENARIO(as_written, read_denials_beside_a_bash_rule)
{
	make_files(".env secrets/a deep/er/key.pem file");
	use_only(PROJECT,
	    DENY("'Read(./.env)', 'Read(./secrets/**)', 'Read(**/*.pem)', 'Bash(rm -rf:*)'"));
	check_contains(run_check("", 0),
	    text("the agent's, or another system's):\n  %s\n    permissions.deny: Bash(rm -rf:*)\n",
		world_path("p/" PROJECT)));
	check_access("read file", "read .env secrets/a deep/er/key.pem");
}

SCENARIO(as_written, deny_read_under_permissions)
{
	static const char *const paths[] = { "~/.ssh", "./secrets" };

	for (EACH(path, paths)) {
		use_only(PROJECT, text("{'permissions': {'denyRead': ['%s']}}", *path));
		check_launch_refused("--claude", "sandbox.filesystem.denyRead");
		check_contains(run_check("", 1), "sandbox.filesystem.denyRead");
	}
}

SCENARIO(as_written, a_schema_and_a_fetch_rule)
{
	use_only(USER,
	    "{'$schema': 'https://example.com/s.json', "
	    "'permissions': {'allow': ['WebFetch(domain:ok.test)']}}");
	check_contains(run_check("", 0), "permissions.allow: WebFetch(domain:ok.test)");
	shell_ok("weir run --claude -c 'getent hosts ok.test && ! getent hosts no.test'");
}

SCENARIO(as_written, a_glob_in_allow_write)
{
	make_files("~/vaults/{coding-kb/,other/file}");
	use_only(USER, FILES("'allowWrite': ['~/vaults/*-kb']"));
	run_check("", 0);
	shell_ok(
	    "weir run --claude -c 'touch ~/vaults/coding-kb/new && ! touch ~/vaults/other/new'");
}

SCENARIO(as_written, a_bare_exclusion)
{
	use_only(USER, "{'sandbox': {'excludedCommands': ['docker']}}");
	const char *out = run_check("", 1);
	check_contains(out, "matches no call with arguments; for those write \"docker *\"");
	check_contains(out, "not to its descendants");
}
