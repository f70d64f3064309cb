/* Rules about single requests. */
#include <stdlib.h>
#include <string.h>

#include "tests/support/world.h"

#define RULES \
	"'allowedDomains': ['also.test', 'six.test']," \
	" 'allowRead': ['ok.test/docs', 'ok.test/files/*.txt'], 'allowWrite': ['ok.test/api']," \
	" 'denyRead': ['ok.test/docs/private', 'also.test/*.env']," \
	" 'denyWrite': ['also.test', {'path': 'ok.test/api/admin', 'reason': 'ask the owner'," \
	" 'unless': ['ok.test/api/admin/ping']}]"
#define CANNOT_SEE "the rules need to see inside this connection"

/* Each way in which weir gets to see a request: curl's options and scheme, and a port. */
static const struct way {
	const char *start;
	unsigned port;
} ways[] = {
	{ "--http1.1 https", 443 },
	{ "--http2 https", 443 },
	{ "--no-alpn https", 443 },
	{ "http", 8080 },
	{ "-p http", 8080 },
	{ "-x socks5h://127.0.0.1:3128 http", 80 },
};
#define WAYS_ORIGINS "both:443 plain:80 plain:8080"

struct attempt {
	const char *host, *path, *options;
	int status;
};

enum {
	ANY_REFUSAL = 0,
};

static const char *
request(const struct way *way, const char *host, const char *path)
{
	return text("-sS -x 127.0.0.1:3128 --cacert $PKI/ec.pem --path-as-is -g %s://%s:%u'%s'",
	    way->start, host, way->port, path);
}

/* One curl makes all the attempts, so refusals and successes share connections. */
static void
check_attempts(
    struct process origin, const struct way *way, const struct attempt *attempts, size_t count)
{
	size_t arrivals = count_occurrences(read_file(origin.out_path), "HTTP/");
	const char *command = "curl";

	for (size_t i = 0; i < count; i++)
		command = text("%s %s %s -o /dev/null -w '%%{http_code} ' %s", command,
		    i == 0 ? "" : "--next", request(way, attempts[i].host, attempts[i].path),
		    attempts[i].options);
	const char *statuses = shell_ok("%s", command);

	for (const struct attempt *row = attempts; row < attempts + count; row++) {
		const long status = strtol(statuses + 4 * (row - attempts), NULL, 10);

		in_case("%s %s", request(way, row->host, row->path), row->options);
		if (row->status == ANY_REFUSAL ? status != 400 && status != 403
					       : status != row->status)
			fail("the status is %ld, not %d", status, row->status);
		arrivals += status == 200;
	}
	CHECK(count_occurrences(read_file(origin.out_path), "HTTP/") == arrivals);
}

SCENARIO(rules, each_request_is_judged_by_its_kind_and_path)
{
	static const struct attempt attempts[] = {
		{ "ok.test", "/docs", "", 200 },
		{ "ok.test", "/docs/a/b?c=/private", "", 200 },
		{ "ok.test", "/docs/a", "-I", 200 },
		{ "ok.test", "/%64ocs/a", "", 200 },
		{ "ok.test", "/docsx", "", 403 },
		{ "ok.test", "/?/docs", "", 403 },
		{ "ok.test", "/files/a.txt", "", 200 },
		{ "ok.test", "/files/a/b.txt", "", 403 },
		{ "ok.test", "/files/a.txt/b", "", 403 },
		/* Writes. */
		{ "ok.test", "/docs", "-d x", 403 },
		{ "ok.test", "/docs", "-X DELETE", 403 },
		{ "ok.test", "/docs", "-X OPTIONS", 403 },
		{ "ok.test", "/docs", "-X GET -d x", 403 },
		{ "ok.test", "/docs", "-X GET -d x -H 'Transfer-Encoding: chunked'", 403 },
		{ "ok.test", "/docs", "-H 'X-HTTP-Method-Override: PUT'", 403 },
		{ "ok.test", "/docs", "-H 'X-HTTP-Method: PUT'", 403 },
		{ "ok.test", "/docs", "-H 'X-Method-Override: PUT'", 403 },
		{ "ok.test", "/api/a", "-d x", 200 },
		{ "ok.test", "/api/a", "", 200 },
		/* A deny outranks an allow. */
		{ "ok.test", "/docs/private", "", 403 },
		{ "ok.test", "/docs/PRIVATE/a", "", 403 },
		{ "ok.test", "/docs/%70rivate?a", "", 403 },
		{ "ok.test", "/docs/private.json", "", 403 },
		{ "ok.test", "/docs/private;a", "", 403 },
		{ "ok.test", "/docs/privateer", "", 200 },
		{ "ok.test", "/api/admin", "", 200 },
		{ "ok.test", "/api/admin/users", "-d x", 403 },
		{ "ok.test", "/api/admin/ping", "-d x", 200 },
		{ "also.test", "/a", "", 200 },
		{ "also.test", "/a", "-d x", 403 },
		{ "also.test", "/a/b/.env", "", 403 },
		{ "six.test", "/a/../.env", "-d x", 200 },
		/* Paths that an origin may read in another way. */
		{ "ok.test", "/docs/../secret", "", 400 },
		{ "ok.test", "/docs/%2e%2E/secret", "", 400 },
		{ "ok.test", "/docs/./private", "", 400 },
		{ "ok.test", "//docs", "", 400 },
		{ "ok.test", "/docs/a\\b", "", 400 },
		{ "ok.test", "/docs/..%2fsecret", "", ANY_REFUSAL },
		{ "ok.test", "/docs//private", "", ANY_REFUSAL },
		{ "ok.test", "/docs/%2570rivate", "", ANY_REFUSAL },
		{ "ok.test", "/docs/private%00a", "", ANY_REFUSAL },
		{ "ok.test", "/docs/..;b/secret", "", ANY_REFUSAL },
		{ "ok.test", "/docs", "", 200 },
	};
	const struct process origin = start_web(WAYS_ORIGINS);

	write_interception(RULES, "");
	start_proxy("");
	for (EACH(way, ways))
		check_attempts(origin, way, attempts, COUNT_OF(attempts));
}

SCENARIO(rules, a_refusal_explains_itself)
{
	start_web(WAYS_ORIGINS);
	write_interception(RULES, "");
	const struct process proxy = start_proxy("");

	for (EACH(way, ways)) {
		const char *refusal =
		    shell_ok("curl -i -d x %s", request(way, "ok.test", "/api/admin/a?hush"));

		in_case("%s", way->start);
		check_contains(refusal, ": blocked-by-sandbox-runtime\r\n");
		check_contains(refusal, "a network rule denies this");
		check_contains(refusal, "ask the owner");
		check_contains(refusal, "ok.test/api/admin");
		check_contains(shell_ok("curl %s", request(way, "ok.test", "/other")),
		    "request is not on the allow list");
		check_contains(shell_ok("curl -i %s", request(way, "ok.test", "/docs/..")),
		    ": ambiguous-request-target\r\n");
	}
	stop_proxy(proxy);
	CHECK(
	    count_events("'verdict': 'deny', 'host': 'ok.test', 'method': 'POST',"
			 " 'path': '/api/admin/a', 'rule': 'ok.test/api/admin'") == COUNT_OF(ways));
	check_lacks(read_file(world_path("events.jsonl")), "hush");
}

SCENARIO(rules, an_upgrade_is_a_write_and_a_refused_body_is_no_request)
{
	static const char smuggled[] = "GET /docs/smuggled HTTP/1.1\r\nHost: ok.test\r\n\r\n";
	static const char upgrade[] = "Host: ok.test\r\nConnection: Upgrade\r\nUpgrade: websocket";
	const struct process origin = start_web("both:443");

	write_interception(RULES, "");
	start_proxy("");
	int client = open_intercepted("ok.test", 443);

	wire_say(client, "GET /api HTTP/1.1\r\n%s\r\n\r\nGET /docs HTTP/1.1\r\n%s\r\n\r\n", upgrade,
	    upgrade);
	expect_response(client, 200);
	expect_response(client, 403);

	client = open_intercepted("ok.test", 443);
	wire_say(client,
	    "POST /docs HTTP/1.1\r\nHost: ok.test\r\nContent-Length: %zu\r\n\r\n%s"
	    "GET /api/last HTTP/1.1\r\nHost: ok.test\r\nConnection: close\r\n\r\n",
	    strlen(smuggled), smuggled);
	expect_response(client, 403);
	wire_read_rest(client, NULL);
	check_lacks(read_file(origin.out_path), "/docs");
}

SCENARIO(rules, an_ambiguous_target_can_be_normalized_or_sent_as_spelled)
{
	static const struct attempt attempts[] = {
		{ "also.test", "/a/../b/%2e/c?d=/../", "", 200 },
		{ "ok.test", "/docs/../secret", "", ANY_REFUSAL },
		{ "ok.test", "/docs/a/../private", "", ANY_REFUSAL },
	};
	const struct process origin = start_web(WAYS_ORIGINS);

	write_interception(RULES ", 'ambiguousRequestTarget': 'normalize'", "");
	const struct process normalizing = start_proxy("");

	for (EACH(way, ways))
		check_attempts(origin, way, attempts, COUNT_OF(attempts));
	CHECK(count_occurrences(read_file(origin.out_path), " /b/c?d=/../\n") == COUNT_OF(ways));
	stop_proxy(normalizing);

	write_interception(RULES ", 'ambiguousRequestTarget': 'asSpelled'", "");
	start_proxy("");
	for (EACH(way, ways))
		check_attempts(origin, way, attempts + 1, COUNT_OF(attempts) - 1);
	shell_ok("curl -f %s", request(ways, "six.test", "/a/../b"));
	await_stdout(origin, " /a/../b\n");
}

SCENARIO(rules, named_fields_are_stripped_from_responses)
{
	start_web(WAYS_ORIGINS);
	write_interception(
	    ALLOW_OK ", 'stripResponseHeaders': ['Set-Cookie', 'X.INTERNAL', 'x-trailer']", "");
	start_proxy("");
	for (EACH(way, ways)) {
		const char *head =
		    shell_ok("curl -D - -o /dev/null %s", request(way, "ok.test", "/echo"));

		in_case("%s", way->start);
		check_contains(head, "x-echo: nothing");
		check_lacks(head, "set-cookie");
		check_lacks(head, "x_internal");
		check_lacks(head, "x-trailer");
	}
}

SCENARIO(rules, git_can_clone_but_not_push)
{
	static const char git[] = "git -c http.proxy=127.0.0.1:3128 -c http.sslCAInfo=$PKI/ec.pem"
				  " -c core.compression=0";

	make_repository();
	shell_ok("git clone -q --bare . $T/r.git && git -C $T/r.git config core.compression 0");
	start_origin("https:443");
	write_interception("'allowedDomains': ['also.test'], 'allowRead': ['ok.test'],"
			   " 'allowWrite': ['ok.test/git/*/git-upload-pack']",
	    "");
	start_proxy("");
	shell_ok("%s clone -q https://ok.test/git/r.git copy && cd copy &&"
		 " head -c 50M /dev/urandom >big && %s add big && git commit -qm second",
	    git, git);
	const struct result refused = shell("%s -C copy push", git);

	CHECK(refused.status != 0);
	check_contains(refused.err, "403");
	await_event("'verdict': 'deny', 'method': 'POST', 'path': '/git/r.git/git-receive-pack'");
	check_equal(shell_ok("git -C $T/r.git log --format=%%s"), "first\n");

	shell_ok("%s -C copy push https://also.test/git/r.git main", git);
	check_equal(shell_ok("git -C $T/r.git log --format=%%s"), "second\nfirst\n");
	shell_ok("rm -rf copy $T/r.git");
}

/* Whether a tunnel with something other than HTTP in it carries an echo. */
static bool
carries_echo(const char *host, uint16_t port, const char *protocol)
{
	const int client = connect_to_proxy();
	const bool has_tls = port != 25;

	in_case("%s:%u with %s", host, port, protocol == NULL ? "no ALPN" : protocol);
	wire_send(client, tunnel_request(BY_CONNECT, host, port));
	if (read_tunnel_answer(client, BY_CONNECT) != 200 ||
	    (has_tls && tls_connect(client, host, protocol) == NULL))
		return false;
	if (port == 7)
		wire_say(client, "\1ping");
	return wire_has_more(client);
}

static void
check_opaque_tunnels(const char *host, bool pass)
{
	CHECK(carries_echo(host, 7, "echo") == pass);
	CHECK(carries_echo(host, 7, NULL) == pass);
	CHECK(carries_echo(host, 465, NULL) == pass);
	CHECK(carries_echo(host, 25, NULL) == pass);
}

static void
check_refused_at_once(const char *host)
{
	const int client = connect_to_proxy();

	wire_send(client, tunnel_request(BY_CONNECT, host, 443));
	check_contains(expect_response(client, 403).body, CANNOT_SEE);
}

SCENARIO(rules, what_a_rule_cannot_see_into_is_refused)
{
	start_web("both:443 both:8443 plain:8080 echo:7 banner:465");
	start_origin("banner:25");
	write_interception(RULES, "'excludeDomains': ['also.test', 'six.test']");
	const struct process intercepting = start_proxy("");

	check_opaque_tunnels("six.test", true);
	check_opaque_tunnels("ok.test", false);
	check_refused_at_once("also.test");
	CHECK(shell(CURL_UNTOUCHED "https://also.test:8443").status != 0);
	check_equal(shell_ok(CURL_UNTOUCHED "https://six.test:8443"), ORIGIN_GREETING);
	stop_proxy(intercepting);
	CHECK(count_events("'verdict': 'deny', 'reason': '" CANNOT_SEE "'") == 6);

	write_network(RULES, "");
	start_proxy("");
	check_refused_at_once("ok.test");
	check_opaque_tunnels("ok.test", false);
	check_equal(shell_ok(CURL_UNTOUCHED "https://six.test"), ORIGIN_GREETING);
	check_equal(shell_ok(CURL_UNTOUCHED "-p http://ok.test:8080/docs"), ORIGIN_GREETING);
	check_contains(shell_ok(CURL_UNTOUCHED "-p http://ok.test:8080/"), "not on the allow list");
}

SCENARIO(rules, every_opaque_tunnel_can_be_refused)
{
	start_web("both:443 echo:7 banner:465");
	start_origin("banner:25");
	write_interception(
	    ALLOW_OK ", 'refuseOpaqueTunnels': true", "'excludeDomains': ['also.test']");
	start_proxy("");
	check_opaque_tunnels("ok.test", false);
	check_refused_at_once("also.test");
	check_equal(shell_ok(CURL_INTERCEPTED "https://ok.test"), ORIGIN_GREETING);
	check_equal(shell_ok(CURL_INTERCEPTED "-x socks5h://127.0.0.1:3128 https://ok.test"),
	    ORIGIN_GREETING);
}
