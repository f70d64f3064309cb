/* Real programs in a sandbox, with the proxy variables and without. */
#include <unistd.h>

#include "tests/support/world.h"

#define RUN "weir run --log $LOG -- "
#define RUN_UNAWARE RUN "env -i "

/*
 * `command` finds its host in $host. It must print `output` and nothing else for ok.test, which
 * the log must name, and fail for no.test, which no connection may reach.
 */
static void
check_client(const char *run, const char *command, const char *via, const char *output)
{
	struct result result = shell("rm -f $LOG; host=ok.test; %s%s", run, command);

	in_case("%s%s", run, command);
	check_status(result, 0);
	check_contains(result.out, output);
	check_equal(result.err, "");
	await_event("'verdict': 'allow', 'host': 'ok.test', 'via': '%s'", via);

	result = shell("host=no.test; %s%s", run, command);
	CHECK(result.status != 0);
	check_contains(result.err, "--allow no.test");
	CHECK(count_events("'verdict': 'allow', 'host': 'no.test'") == 0);
}

SCENARIO(clients, curl)
{
	struct process origin = start_origin("http:8080 https:8443");
	static const char https[] = "curl -sSf --cacert $PKI/root.pem https://$host:8443";

	check_client(RUN, "curl -sSf $host:8080", "http", ORIGIN_GREETING);
	check_client(RUN, https, "connect", ORIGIN_GREETING);
	check_client(RUN_UNAWARE, https, "capture", ORIGIN_GREETING);
	check_client(RUN, "bash -c 'curl -sSf -x socks5h://${http_proxy#*//} $0' $host:8080",
	    "socks", ORIGIN_GREETING);
	check_lacks(read_file(origin.out_path), NO_ADDRESS);
}

SCENARIO(clients, node_fetch)
{
	start_origin("https:8443");
	check_client(RUN_UNAWARE,
	    "NODE_EXTRA_CA_CERTS=$PKI/root.pem node -e 'fetch(process.argv[1])"
	    ".then(response => response.text()).then(console.log)' https://$host:8443",
	    "capture", ORIGIN_GREETING);
}

SCENARIO(clients, node_with_its_own_resolver)
{
	start_origin("http:8080");
	check_client(RUN_UNAWARE,
	    "node -e 'dns.promises.resolve4(process.argv[1]).then(([host]) =>"
	    " http.get({host, port: 8080}, response => response.pipe(process.stdout)))' $host",
	    "capture", ORIGIN_GREETING);
}

SCENARIO(clients, python)
{
	static const char get[] = "python3 -IS -c 'import sys, urllib.request as request;"
				  " print(request.urlopen(sys.argv[1]).read().decode())'"
				  " http://$host:8080";

	start_origin("http:8080");
	check_client(RUN, get, "http", ORIGIN_GREETING);
	check_client(RUN_UNAWARE, get, "capture", ORIGIN_GREETING);
}

SCENARIO(clients, java)
{
	start_origin("http:8080");
	check_client(RUN, "java " JAVA_GET " http://$host:8080", "capture", ORIGIN_GREETING);
}

SCENARIO(clients, a_raw_socket_to_a_server_that_speaks_first)
{
	start_origin("banner:2525");
	check_client(RUN_UNAWARE,
	    "bash -c 'exec 3<>/dev/tcp/$0/2525 && head -1 <&3 && echo QUIT >&3 && head -1 <&3' "
	    "$host",
	    "capture", "220 ready\nQUIT\n");
}

SCENARIO(clients, a_database_port_alone)
{
	static const char query[] = RUN_UNAWARE "bash -c 'head -1 </dev/tcp/ok.test/$0'";
	int other = wire_listen("::", 15433);

	start_origin("banner:15432");
	write_network("'allowedDomains': ['ok.test:15432']", "");
	check_equal(shell_ok("%s 15432", query), "220 ready\n");
	check_status(shell("%s 15433", query), 1);
	wire_expect_quiet(other);
}

/* Makes $T/r.git, and in the working directory a repository that has pushed a commit to it. */
static void
make_repositories(void)
{
	make_repository();
	shell_ok("git init -q --bare $T/r.git && git push -q $T/r.git main");
}

SCENARIO(clients, git_over_https)
{
	static const char list[] =
	    "git -c http.sslCAInfo=$PKI/root.pem ls-remote https://$host:8443/git/r.git";

	make_repositories();
	start_origin("https:8443");
	check_client(RUN, list, "connect", "refs/heads/main");
	check_client(RUN_UNAWARE, list, "capture", "refs/heads/main");

	shell_ok("head -c 8M /dev/urandom >big && git config --global core.compression 0 &&"
		 " git add big && git commit -qm second");
	shell_ok("export GIT_SSL_CAINFO=$PKI/root.pem; url=https://ok.test:8443/git/r.git; " RUN
		 "git push -q $url main && " RUN_UNAWARE "GIT_SSL_CAINFO=$PKI/root.pem"
		 " git clone -q $url copy && cmp big copy/big");
}

SCENARIO(clients, git_over_ssh)
{
	make_repositories();
	start_sshd();
	write_network("'allowedDomains': ['ok.test:2222']", "");
	check_client(RUN_UNAWARE,
	    "git -c core.sshCommand='ssh -F ssh_config' ls-remote ssh://$host:2222$T/r.git",
	    "capture", "refs/heads/main");
	check_client(RUN, "ssh -F ssh_config -p 2222 $host echo remote", "capture", "remote\n");
}

SCENARIO(clients, a_large_upload_arrives_whole)
{
	static const char *const runs[] = { RUN, RUN_UNAWARE };
	const char *hash =
	    shell_ok("head -c 32M /dev/urandom | tee big | openssl sha256 -r | head -c 64");

	start_origin("http:80");
	for (EACH(run, runs))
		check_equal(shell_ok("%scurl -sSf -T big ok.test/hash", *run), hash);
	CHECK(unlink("big") == 0);
}
