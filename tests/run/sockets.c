/* The sandbox's own Unix sockets work, and the host's are closed unless allowed. */
#include "tests/run/kernels.h"

#define UNIX "python3 -S $FIXTURES/unix.py "

static struct process
start_host_sockets(const char *paths)
{
	const struct process server = start("exec " UNIX "serve %s", paths);

	await_stdout(server, "ready\n");
	return server;
}

ON_EACH_KERNEL(sockets, multiprocessing_and_tmux_need_no_setting)
{
	check_equal(shell_ok(WEIR_ON UNIX "pool", kernel), "10\n");
	check_equal(shell_ok(WEIR_ON "-c 'tmux new -d -s inner cat && tmux ls -F \"#S\"'", kernel),
	    "inner\n");
}

ON_EACH_KERNEL(sockets, own_sockets_answer_to_every_name)
{
	check_equal(
	    shell_ok(WEIR_ON UNIX "names", kernel), "[] [] [] [] EACCES ENOENT ECONNREFUSED\n");
}

ON_EACH_KERNEL(sockets, an_agent_is_allowed_and_docker_is_closed)
{
	static const char docker[] = "curl -s --unix-socket $T/d.sock http://x/";
	static const char list_keys[] = "SSH_AUTH_SOCK=$T/a.sock " WEIR_ON "%s ssh-add -l";
	const struct process daemon = start_host_sockets("$T/d.sock");

	start("exec ssh-agent -D -a $T/a.sock");
	for (int waited = 0; shell("SSH_AUTH_SOCK=$T/a.sock ssh-add -l").status != 1;)
		keep_waiting(&waited, "the agent");
	shell_ok(
	    "ssh-keygen -qt ed25519 -N '' -C dummy -f key; SSH_AUTH_SOCK=$T/a.sock ssh-add key");
	check_status(shell(list_keys, kernel, ""), 2);
	check_contains(shell_ok(list_keys, kernel, "--ssh-agent"), "dummy");

	write_network(text("'allowUnixSockets': ['%s']", world_path("a.sock")), "");
	check_contains(shell_ok(list_keys, kernel, ""), "dummy");
	check_status(shell(WEIR_ON "%s", kernel, docker), CURL_CANNOT_CONNECT);
	check_status(shell(WEIR_ON "--network-only %s", kernel, docker), CURL_CANNOT_CONNECT);
	check_equal(read_file(daemon.out_path), "ready\n");

	write_network("'allowAllUnixSockets': true", "");
	check_equal(shell_ok(WEIR_ON "%s", kernel, docker), "[]");
}

ON_EACH_KERNEL(sockets, no_other_name_opens_a_host_socket)
{
	shell_ok("mkdir -p open/deep opener");
	start_host_sockets("host open/deep/s opener/s");
	write_network(text("'allowUnixSockets': ['%s']", world_path("p/open")), "");
	check_equal(
	    shell_ok(WEIR_ON "-c 'ln -s ../host open/link; ln host hard; " UNIX
			     "connect open/deep/s host hard open/link open/../host opener/s'",
		kernel),
	    "ok EACCES EACCES EACCES EACCES EACCES\n");
}

ON_EACH_KERNEL(sockets, datagrams_do_not_reach_the_host)
{
	const struct process log = start("exec " UNIX "collect log");

	await_stdout(log, "ready\n");
	check_equal(shell_ok(WEIR_ON UNIX "datagrams log", kernel), "b'a' b'b' False\n");
	check_equal(read_file(log.out_path), "ready\n");
	shell_ok(UNIX "datagrams log");
	check_equal(await_stdout(log, "pair\nnew\npair\n"), "ready\nnew\npair\nnew\npair\n");
}

ON_EACH_KERNEL(sockets, a_thread_that_rewrites_the_address_gains_nothing)
{
	const struct process host = start_host_sockets("host");

	check_equal(shell_ok(WEIR_ON UNIX "rewrite host", kernel), "own\n");
	check_equal(read_file(host.out_path), "ready\n");
	check_equal(shell_ok("rm own; " UNIX "rewrite host"), "host own\n");
}

ON_EACH_KERNEL(sockets, waiting_and_signals_are_as_without_weir)
{
	check_equal(shell_ok(WEIR_ON UNIX "blocked", kernel), "ok ETIME ok ok ok ok\n");
	check_equal(shell_ok(WEIR_ON UNIX "interrupted", kernel), "ok\n");
}

ON_EACH_KERNEL(sockets, tcp_works_and_no_capability_is_lent)
{
	start_origin("http:8080");
	check_equal(shell_ok(WEIR_ON "env -i curl -sS ok.test:8080", kernel), ORIGIN_GREETING);
	check_equal(shell_ok(WEIR_ON UNIX "subscribe", kernel), "EPERM\n");
	check_equal(shell_ok("unshare -rn " UNIX "subscribe"), "ok\n");
}

SCENARIO(sockets, a_nested_namespace_cannot_disguise_a_host_socket)
{
	shell_ok("mkdir open closed");
	start_host_sockets("open/s closed/s");
	write_settings(
	    "{'allowNestedUserNamespaces': true, 'network': {'allowUnixSockets': ['%s']}}",
	    world_path("p/open"));
	check_equal(shell_ok("weir run unshare -Urm sh -c '" UNIX "connect open/s; "
			     "mount --bind closed open && " UNIX "connect open/s; " UNIX "pool'"),
	    "ok\nEACCES\n10\n");
}

SCENARIO(sockets, without_the_broker_nothing_connects)
{
	start_host_sockets("host");
	write_network(text("'allowUnixSockets': ['%s']", world_path("p/host")), "");

	const struct process weir =
	    start("mkfifo hold; exec " WEIR_ON "-c '" UNIX "connect host; read x <hold; " UNIX
		  "supervise; " UNIX "connect host'",
		"bare");
	await_stdout(weir, "ok\n");
	shell_ok("kill -9 $(pgrep -P %d -x weir-broker)", weir.pid);
	await_stderr(weir, "the broker has died");
	shell_ok("echo >hold");
	check_equal(finish(weir).out, "ok\nEBUSY\nENOSYS\n");
	check_equal(shell_ok("setpriv --no-new-privs " UNIX "supervise"), "ok\n");
}

SCENARIO(sockets, a_broker_that_cannot_work_stops_the_launch)
{
	static const char *const cases[][2] = {
		{ "watched", "another seccomp supervisor" },
		{ "closed", "pidfd_getfd" },
	};

	for (EACH(row, cases)) {
		write_network(ALLOW_OK, "");
		const struct result result = shell(WEIR_ON "echo ran", (*row)[0]);
		check_status(result, 125);
		check_contains(result.err, (*row)[1]);
		check_equal(result.out, "");
		write_network("'allowAllUnixSockets': true", "");
		check_equal(shell_ok(WEIR_ON "echo ran", (*row)[0]), "ran\n");
	}
}
