/* The keys that come from srt. */
#include "tests/support/world.h"

SCENARIO(srt_keys, ignored_violations_are_silent_and_still_refused)
{
	write_settings("{'ignoreViolations': {'*': ['one.test'], 'curl -s': ['two.test:80'],"
		       " 'wget': ['three.test']}}");
	const struct result result = shell("weir run curl -s -w '%%{http_code} ' -o /dev/null"
					   " 'http://{one,two,three}.test/'");

	check_equal(result.out, "403 403 403 ");
	check_lacks(result.err, "one.test");
	check_lacks(result.err, "two.test");
	check_contains(result.err, "three.test");
}

SCENARIO(srt_keys, safe_directories_join_the_inherited_git_settings)
{
	write_settings("{'git': {'safeDirectories': ['/srv/a']}}");
	check_equal(shell_ok("GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=safe.directory"
			     " GIT_CONFIG_VALUE_0=/old GIT_CONFIG_NOSYSTEM=1"
			     " weir run git config --get-all safe.directory"),
	    "/old\n/srv/a\n/srv/a/*\n");
	check_status(shell("GIT_CONFIG_COUNT=many weir run true"), 125);
}

#define MITM_PORT 9000

static void
write_mitm_settings(void)
{
	write_network(text(ALLOW_OK ", 'mitmProxy': {'socketPath': '%s',"
				    " 'domains': ['ok.test', 'no.test']}",
			  world_path("m")),
	    "");
}

/* Returns a listener that gets what is sent to the socket. */
static int
start_mitm_proxy(void)
{
	const int listener = wire_listen("127.0.0.1", MITM_PORT);

	await_stderr(start("exec socat -d -d UNIX-LISTEN:$T/m,fork TCP:127.0.0.1:%d", MITM_PORT),
	    "listening");
	return listener;
}

SCENARIO(srt_keys, mitm_proxy_gets_the_allowed_traffic_of_its_domains)
{
	const int origin = wire_listen("::", 8080);

	write_mitm_settings();
	start_proxy("");
	int client = connect_to_proxy();
	send_get(client, "ok.test:8080");
	check_contains(expect_response(client, 502).body, "mitmProxy.socketPath");

	const int mitm = start_mitm_proxy();
	client = connect_to_proxy();
	send_get(client, "ok.test:8080");
	check_contains(serve_request(wire_accept(mitm)).head, "GET http://ok.test:8080/ ");
	expect_response(client, 200);
	for (EACH(entrance, entrances)) {
		client = connect_to_proxy();
		wire_send(client, tunnel_request(*entrance, "ok.test", 8080));
		const int far = wire_accept(mitm);
		check_contains(read_head(far).head, "CONNECT ok.test:8080 ");
		wire_say(far, "HTTP/1.1 200 OK\r\n\r\n");
		expect_tunnel_granted(client, *entrance);
		wire_expect_joined(client, far);
	}
	check_refused(mitm, "no.test", 8080);
	wire_expect_quiet(origin);
	check_reaches(origin, "also.test", 8080);
}

SCENARIO(srt_keys, mitm_proxy_gets_a_sandboxs_captured_traffic)
{
	write_mitm_settings();
	const int mitm = start_mitm_proxy();
	const struct process curl = start("weir run curl -sf --noproxy '*' http://ok.test/");
	const int far = wire_accept(mitm);

	check_contains(read_head(far).head, "CONNECT ok.test:80 ");
	wire_say(far, "HTTP/1.1 200 OK\r\n\r\n");
	serve_request(far);
	check_status(finish(curl), 0);
}
