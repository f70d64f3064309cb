/* `weir run --publish`: the host reaches a server inside. */
#include <signal.h>
#include <sys/socket.h>

#include "tests/support/world.h"

/* Runs a server that greets, echoes until the client has finished, and then says goodbye. */
static struct process
start_inside(const char *options, const char *address, int port)
{
	write_file("server.py",
	    "import socket, sys, threading\n"
	    "family = socket.AF_INET6 if ':' in sys.argv[1] else socket.AF_INET\n"
	    "server = socket.create_server((sys.argv[1], int(sys.argv[2])), family=family,\n"
	    "                              backlog=512)\n"
	    "def serve(peer):\n"
	    "    with peer:\n"
	    "        peer.sendall(b'hello')\n"
	    "        while data := peer.recv(65536): peer.sendall(data)\n"
	    "        peer.sendall(b'bye')\n"
	    "print('ready', flush=True)\n"
	    "while True: threading.Thread(target=serve, args=server.accept()[:1]).start()\n");

	const struct process weir =
	    start("exec weir run %s python3 server.py %s %d", options, address, port);
	await_stdout(weir, "ready\n");
	return weir;
}

static int
connect_and_echo(const char *address, uint16_t port)
{
	const int client = wire_connect(address, port);

	wire_expect(client, SPAN("hello"));
	wire_say(client, "echo");
	wire_expect(client, SPAN("echo"));
	return client;
}

static const char *
host_listeners(void)
{
	return shell_ok("ss -Hltn | awk '{ print $4 }' | LC_ALL=C sort");
}

SCENARIO(publish, listens_on_loopback_for_as_long_as_the_command_runs)
{
	const struct process weir = start_inside("--publish 5173", "127.0.0.1", 5173);

	connect_and_echo("127.0.0.1", 5173);
	connect_and_echo("::1", 5173);
	check_equal(host_listeners(), "127.0.0.1:5173\n[::1]:5173\n");
	check_status(stop(weir, SIGTERM), 143);
	check_equal(host_listeners(), "");
}

SCENARIO(publish, an_unpublished_server_is_not_on_the_host)
{
	start_inside("", "0.0.0.0", 5173);
	check_equal(host_listeners(), "");
}

SCENARIO(publish, maps_ports_and_finds_a_server_on_either_family)
{
	start_inside("--publish 8001:80 --publish 8002:80", "::1", 80);
	connect_and_echo("127.0.0.1", 8001);
	connect_and_echo("::1", 8002);
}

SCENARIO(publish, half_close_passes_through)
{
	start_inside("--publish 5173", "0.0.0.0", 5173);

	const int client = connect_and_echo("127.0.0.1", 5173);
	CHECK(shutdown(client, SHUT_WR) == 0);
	wire_expect(client, SPAN("bye"));
	wire_expect_close(client);
}

SCENARIO(publish, serves_a_burst_and_keeps_no_descriptor)
{
	const struct process weir = start_inside("--publish 5173", "127.0.0.1", 5173);
	int clients[150];

	for (size_t i = 0; i < COUNT_OF(clients); i++)
		clients[i] = wire_connect("127.0.0.1", 5173);
	for (EACH(client, clients))
		wire_expect(*client, SPAN("hello"));
	CHECK(count_descriptors(weir.pid) < 20);
}

SCENARIO(publish, with_no_server_the_client_is_reset_and_nothing_loops)
{
	const struct process weir = start_inside(
	    "--log $LOG --allow localhost:5173 --publish 5173 --publish 5174", "127.0.0.1", 5174);

	check_contains(shell("exec 3<>/dev/tcp/127.0.0.1/5173 && cat <&3").err, "reset");
	connect_and_echo("127.0.0.1", 5174);
	stop(weir, SIGTERM);
	CHECK(count_events("'port': 5173") == 0);
}

SCENARIO(publish, the_last_reply_survives_the_end_of_the_command)
{
	const struct process weir =
	    start("exec weir run --publish 5173 python3 -uc 'import socket\n"
		  "server = socket.create_server((\"\", 5173)); print(\"ready\")\n"
		  "server.accept()[0].sendall(bytes(4000000))'");

	await_stdout(weir, "ready\n");
	check_equal(shell_ok("wc -c </dev/tcp/127.0.0.1/5173"), "4000000\n");
	check_status(finish(weir), 0);
}

SCENARIO(publish, a_port_in_use_stops_the_launch)
{
	wire_listen("127.0.0.1", 5173);

	const struct result result = shell("weir run --publish 5173 touch ran");
	check_status(result, 125);
	check_contains(result.err, "port 5173: Address already in use");
	CHECK(!file_exists("ran"));
}
