/* Credentials, and the folders that a sandbox gets for itself: temporary files, caches and /dev. */
#include <stdlib.h>
#include <sys/mount.h>
#include <unistd.h>

#include "tests/support/world.h"

#define STORES \
	"~/.{ssh/{id_ed25519,work/key},gnupg/private-keys-v1.d/a,aws/credentials,azure/a," \
	"config/{gcloud/a,gh/hosts.yml,google-chrome/a},kube/config,docker/config.json," \
	"git-credentials,netrc,pypirc,mozilla/firefox/a}"

SCENARIO(credentials, the_usual_stores_are_closed_until_named)
{
	static const char *const options[] = { "", "--allow-read '~'", "--allow-write '~'",
		"--deny-read $T --allow-read '~' --allow-read ." };

	make_files(STORES " ~/.ssh/{config,known_hosts} ~/.config/other");
	for (EACH(option, options)) {
		struct sandbox box = open_sandbox(*option);

		check_cannot(&box, "read " STORES);
		check_cannot(&box, "write " STORES " ~/.ssh/{config,authorized_keys}");
		check_can(&box, "read ~/.ssh/{config,known_hosts} ~/.config/other");
		close_sandbox(&box);
	}
	struct sandbox box = open_sandbox("--allow-read '~/.aws' --allow-read '~/.ssh/work/key'");

	check_can(&box, "read ~/.aws/credentials ~/.ssh/work/key");
	check_cannot(&box, "read ~/.ssh/id_ed25519 ~/.netrc");
	close_sandbox(&box);
}

SCENARIO(credentials, entries_deny_files_and_variables)
{
	make_files("~/vault/key token open");
	CHECK(setenv("API_TOKEN", "dummy-value", 1) == 0 && setenv("API_TOKEN2", "kept", 1) == 0);
	write_settings("{'credentials': {'files': [{'path': '~/vault', 'mode': 'deny'},"
		       " {'path': 'token', 'mode': 'deny'}],"
		       " 'envVars': [{'name': 'API_TOKEN', 'mode': 'deny'}]}}");
	struct sandbox box = open_sandbox("--allow-read '~'");

	check_cannot(&box, "read ~/vault/key token");
	check_can(&box, "read open");
	check_fails(&box, "printenv API_TOKEN");
	check_lacks(inside(&box, "cat /proc/[0-9]*/environ | tr '\\0' ' '"), "dummy-value");
	check_equal(inside(&box, "printenv API_TOKEN2"), "kept\n");
	close_sandbox(&box);
}

SCENARIO(credentials, npmrc_appears_without_its_tokens)
{
	static const char npmrc[] = "registry=http://ok.test/\n//ok.test/:_authToken=dummy\n"
				    " _auth = dummy\n//ok.test/:_password=dummy\r\nfund=false\n";

	write_file(world_path("home/.npmrc"), npmrc);
	struct sandbox box = open_sandbox("--allow-write '~'");

	check_equal(inside(&box, "cat ~/.npmrc"), "registry=http://ok.test/\nfund=false\n");
	check_cannot(&box, "write ~/.npmrc");
	shell_ok("sed -i '' ~/.npmrc");
	inside(&box, "while grep dummy ~/.npmrc; do sleep 0.02; done");
	close_sandbox(&box);
	check_equal(shell_ok("weir run --allow-read '~/.npmrc' cat ~/.npmrc"), npmrc);
	check_status(shell("weir run --deny-read '~/.npmrc' cat ~/.npmrc"), 1);
}

SCENARIO(scratch, the_temporary_folder_exists_and_leaves_nothing)
{
	static const char *const variables[] = { "", "TMPDIR=$T/missing", "TMPDIR=/tmp" };

	write_settings("{'filesystem': {'allowWrite': []}}");
	for (EACH(variable, variables)) {
		const char *made = shell_ok(
		    "%s weir run -c 'touch $TMUX_TMPDIR/a && cp /bin/true $TMPDIR && $TMPDIR/true"
		    " && echo -n $(mktemp -d)'",
		    *variable);

		CHECK(made[0] == '/' && !file_exists(made));
	}
	CHECK(!file_exists(world_path("missing")));
}

SCENARIO(scratch, each_run_has_its_own_temporary_folder_and_shared_memory)
{
	CHECK(mount("tmpfs", "/dev/shm", "tmpfs", 0, NULL) == 0);
	make_files("/dev/shm/host");
	struct sandbox box = open_sandbox("");

	check_equal(inside(&box, "touch $TMPDIR/own /dev/shm/own && ls /dev/shm"), "own\n");
	check_equal(shell_ok("weir run -c 'find $TMPDIR /dev/shm -mindepth 1'"), "");
	check_equal(shell_ok("ls /dev/shm"), "host\n");
	close_sandbox(&box);
}

SCENARIO(scratch, private_tmp_is_writable_and_apart_from_the_hosts)
{
	make_files("/tmp/host file");
	check_status(shell("weir run touch /tmp/probe"), 1);
	check_equal(
	    shell_ok("weir run --private-tmp -c 'touch /tmp/probe made &&"
		     " test ! -e /tmp/host && ! touch .bashrc && cat file && echo $TMPDIR'"),
	    DUMMY "/tmp\n");
	CHECK(!file_exists("/tmp/probe") && file_exists("made"));
}

SCENARIO(scratch, the_cache_lasts_and_belongs_to_one_project)
{
	make_files("~/.cache/host/file $T/other/p/");
	const char *cache = shell_ok("weir run -c 'echo kept >$XDG_CACHE_HOME/file &&"
				     " mkdir -p $npm_config_cache && echo -n $XDG_CACHE_HOME'");

	check_contains(cache, world_path("home/.cache/weir/p-"));
	CHECK(file_exists(text("%s/npm", cache)));
	check_equal(shell_ok("weir run -c 'cat $XDG_CACHE_HOME/file'"), "kept\n");

	CHECK(chdir(world_path("other/p")) == 0);
	struct sandbox box = open_sandbox("");

	inside(&box, "test ! -e $XDG_CACHE_HOME/file");
	check_cannot(&box, text("read %s/file", cache));
	check_cannot(
	    &box, text("write %s/file ~/.cache/{new,host/file,weir/new} ~/.npm/new", cache));
	close_sandbox(&box);
	shell_ok("weir run --deny-read '~' -c 'touch $XDG_CACHE_HOME/file'");
}

SCENARIO(scratch, dev_is_minimal_and_works)
{
	struct sandbox box = open_sandbox("");

	check_equal(inside(&box,
			"cd /dev; echo $(stat -c '%F %n' * | awk '/special/ { print $4 }' | grep "
			"-vx ptmx)"),
	    "full null random tty urandom zero\n");
	check_equal(inside(&box,
			"echo a >/dev/null && head -qc 2 /dev/{zero,random,urandom} | wc -c"
			" && echo b | cat /dev/stdin && cat <(echo c) && ls /dev/pts"),
	    "6\nb\nc\nptmx\n");
	check_contains(inside(&box, "! echo a >/dev/full"), "No space left");
	inside(&box, "python3 -IS -c 'import os; os.openpty()'");
	inside(&box, "! touch /dev/new && ! mknod $TMPDIR/null c 1 3");
	close_sandbox(&box);
	check_equal(shell_ok("weir run -c 'echo a >/dev/stdout'"), "a\n");
}
