/* Patterns, the order of verdicts and the address guard, at every entrance. */
#include "tests/support/world.h"

#define UNLISTED "host is not on the allow list"
#define DENIED "host is on the deny list"

struct verdict {
	const char *host;
	uint16_t port;
	const char *refusal; /* part of the 403's body, or NULL if the host is reached */
};

static void
check_verdicts(const char *options, const struct verdict *verdicts, size_t count)
{
	const int listeners[] = { wire_listen("::", 8080), wire_listen("::", 8081) };

	start_proxy(options);
	for (const struct verdict *row = verdicts; row < verdicts + count; row++) {
		int listener = listeners[row->port - 8080];

		in_case("%s:%u", row->host, row->port);
		if (row->refusal == NULL)
			check_reaches(listener, row->host, row->port);
		else
			check_contains(
			    check_refused(listener, row->host, row->port).body, row->refusal);
	}
}

/* Makes each name in the table resolve to OK_ADDRESS, so that only the rules can stop it. */
static void
check_names(const char *rules, const struct verdict *verdicts, size_t count)
{
	const char *records = "";

	for (size_t i = 0; i < count; i++)
		records = text("%s '%s=%s'", records, verdicts[i].host, OK_ADDRESS);
	start_resolver(records);
	write_network(text("%s, %s", rules, USE_RESOLVER), "");
	check_verdicts("", verdicts, count);
}

SCENARIO(verdicts, name_patterns)
{
	static const struct verdict verdicts[] = {
		{ "exact.test", 8080, NULL },
		{ "exact.test", 8081, NULL },
		{ "EXACT.Test.", 8080, NULL },
		{ "sub.exact.test", 8080, UNLISTED },
		{ "inexact.test", 8080, UNLISTED },
		{ "exact.test.no.test", 8080, UNLISTED },
		{ "postgres", 8080, NULL },
		{ "a.below.test", 8080, NULL },
		{ "a.b.c.below.test", 8080, NULL },
		{ "below.test", 8080, UNLISTED },
		{ "notbelow.test", 8080, UNLISTED },
		{ "both.test", 8080, NULL },
		{ "a.both.test", 8080, NULL },
		{ "port.test", 8080, NULL },
		{ "port.test", 8081, UNLISTED },
		{ "a.port.test", 8081, NULL },
		{ "a.port.test", 8080, UNLISTED },
		{ OK_ADDRESS, 8080, UNLISTED },
	};

	check_names("'allowedDomains': ['exact.test', 'postgres', '*.below.test', '.both.test',"
		    " 'port.test:8080', '*.port.test:8081']",
	    verdicts, COUNT_OF(verdicts));
}

SCENARIO(verdicts, entries_as_people_write_them)
{
	static const struct verdict verdicts[] = {
		{ "upper.test", 8080, NULL },
		{ "spaced.test", 8080, NULL },
		{ "dotted.test", 8080, NULL },
		{ "pasted.test", 8080, NULL },
		{ "xn--mnchen-3ya.test", 8080, NULL },
		{ "munchen.test", 8080, UNLISTED },
	};

	check_names("'allowedDomains': ['UPPER.Test', '  spaced.test ', 'dotted.test.',"
		    " 'https://pasted.test/', 'münchen.test']",
	    verdicts, COUNT_OF(verdicts));
}

SCENARIO(verdicts, a_deny_outranks_an_allow)
{
	static const struct verdict verdicts[] = {
		{ "any.test", 8080, NULL },
		{ "xn--bcher-kva.test", 8080, DENIED },
		{ "no.test", 8080, DENIED },
		{ "NO.test.", 8080, DENIED },
		{ "exact.bad.test", 8080, DENIED },
		{ "ok.test", 8080, NULL },
		{ "ok.test", 8081, DENIED },
	};

	check_names("'allowedDomains': ['*.test', 'no.test', 'exact.bad.test'], 'deniedDomains':"
		    " ['bücher.test', 'no.test', '*.bad.test', 'ok.test:8081']",
	    verdicts, COUNT_OF(verdicts));
}

SCENARIO(verdicts, addresses_in_any_spelling)
{
	static const struct verdict verdicts[] = {
		{ "192.0.2.1", 8080, NULL },
		{ "3221225985", 8080, NULL },
		{ "0xc0.0.01001", 8080, NULL },
		{ "[::ffff:192.0.2.1]", 8080, NULL },
		{ "192.0.2.2", 8080, UNLISTED },
		{ "[2001:db8::1]", 8080, NULL },
		{ "[2001:DB8:0:0::0001]", 8080, NULL },
		{ "[2001:db8::1]", 8081, UNLISTED },
		{ "10.1.2.3", 8080, NULL },
		{ "10.2.0.1", 8080, UNLISTED },
		{ "10.1.0.9", 8080, DENIED },
		{ "0x0a010009", 8080, DENIED },
		{ "[::ffff:a01:9]", 8080, DENIED },
		{ "ok.test", 8080, UNLISTED },
	};

	write_network("'allowedDomains': ['192.0.2.1', '[2001:db8::1]:8080', '10.1.0.0/16'],"
		      " 'deniedDomains': ['10.1.0.9']",
	    "");
	check_verdicts("", verdicts, COUNT_OF(verdicts));
}

SCENARIO(verdicts, a_star_stops_short_of_guarded_and_private_addresses)
{
	static const struct verdict verdicts[] = {
		{ "ok.test", 8080, NULL },
		{ "192.0.2.9", 8080, NULL },
		{ "[2001:db8::9]", 8080, NULL },
		{ "127.0.0.1", 8080, "" },
		{ "2130706433", 8080, "" },
		{ "[::1]", 8080, "" },
		{ "0.0.0.0", 8080, "" },
		{ "localhost", 8080, "" },
		{ "10.0.0.1", 8080, "" },
		{ OWN_ADDRESS, 8080, "" },
	};

	check_verdicts("--allow '*'", verdicts, COUNT_OF(verdicts));
}

SCENARIO(verdicts, localhost_is_allowed_by_port)
{
	static const struct verdict verdicts[] = {
		{ "localhost", 8080, NULL },
		{ "localhost", 8081, UNLISTED },
	};

	check_verdicts("--allow localhost:8080", verdicts, COUNT_OF(verdicts));
}

SCENARIO(verdicts, the_guard_judges_what_a_name_resolves_to)
{
	static const struct verdict verdicts[] = {
		{ "public.test", 8080, NULL },
		{ "loop.test", 8080, "resolved to a loopback address" },
		{ "loop6.test", 8080, "resolved to a loopback address" },
		{ "mapped.test", 8080, "resolved to a loopback address" },
		{ "nat64.test", 8080, "resolved to a loopback address" },
		{ "zero.test", 8080, "resolved to an unspecified address" },
		{ "link.test", 8080, "resolved to a link-local address" },
		{ "own.test", 8080, "resolved to one of this host's addresses" },
		{ "private.test", 8080, "resolved to a private address" },
		{ "named.test", 8080, NULL },
		{ "named-loop.test", 8080, "resolved to a loopback address" },
		{ "opted-in.test", 8080, NULL },
		{ "allowed-address.test", 8080, NULL },
		{ "allowed-address.test", 8081, "resolved to a loopback address" },
		{ "listed.test", 8080, "resolved to a listed address" },
		{ "denied-address.test", 8080, "resolved to a deny-listed address" },
		{ "pinned.test", 8080, NULL },
	};

	shell_admin(
	    "ip route add local 169.254.7.7 dev lo && ip route add local 64:ff9b::/96 dev lo");
	start_resolver(
	    "public.test=192.0.2.1 loop.test=127.0.0.2 loop6.test=::1"
	    " mapped.test=::ffff:127.0.0.2 nat64.test=64:ff9b::127.0.0.2 zero.test=0.0.0.0"
	    " link.test=169.254.7.7 own.test=" OWN_ADDRESS " private.test=10.0.0.1"
	    " named.test=10.0.0.1 named-loop.test=127.0.0.2 opted-in.test=127.0.1.5"
	    " allowed-address.test=127.0.0.3 listed.test=192.0.2.130"
	    " denied-address.test=192.0.2.66 pinned.test=192.0.2.66");
	write_settings(
	    "{'network': {" USE_RESOLVER ", 'hosts': {'pinned.test': '127.0.0.2'},"
	    " 'allowedDomains': ['*.test', 'named.test', 'named-loop.test', '127.0.0.3:8080'],"
	    " 'deniedDomains': ['192.0.2.64/28'],"
	    " 'allowedResolvedAddresses': ['127.0.1.0/24'],"
	    " 'deniedResolvedAddresses': ['192.0.2.128/25']}}");
	check_verdicts("", verdicts, COUNT_OF(verdicts));
}

SCENARIO(verdicts, only_an_address_that_passed_the_guard_is_dialled)
{
	int guarded = wire_listen("127.0.0.2", 8080), public = wire_listen(OK_ADDRESS, 8080);

	start_resolver("mixed.test=127.0.0.2," OK_ADDRESS);
	write_network(USE_RESOLVER, "");
	start_proxy("--allow mixed.test");
	check_reaches(public, "mixed.test", 8080);
	wire_expect_quiet(guarded);
}

SCENARIO(verdicts, a_refusal_by_the_guard_names_the_setting_that_lifts_it)
{
	int listener = wire_listen("127.0.0.2", 8080);
	struct process proxy;
	struct message refusal;

	start_resolver("reg.test=127.0.0.2");
	write_network(USE_RESOLVER, "");
	proxy = start_proxy("--allow reg.test");
	refusal = check_refused(listener, "reg.test", 8080);
	check_contains(refusal.head, "\r\nX-Proxy-Error: blocked-by-sandbox-runtime\r\n");
	check_contains(refusal.body, "reg.test");
	check_contains(refusal.body, "address guard");
	check_contains(refusal.body, "allowedResolvedAddresses");
	stop_proxy(proxy);

	write_network(USE_RESOLVER ", 'allowedResolvedAddresses': ['127.0.0.2']", "");
	start_proxy("--allow reg.test");
	check_reaches(listener, "reg.test", 8080);
}

SCENARIO(verdicts, a_refusal_by_the_rules_names_the_flag_that_lifts_it)
{
	int listener = wire_listen("::", 8080), tunnel;
	struct process proxy = start_proxy("");
	struct message refusals[2] = { check_refused(listener, "no.test", 8080) };

	tunnel = connect_to_proxy();
	wire_send(tunnel, tunnel_request(BY_CONNECT, "no.test", 8080));
	refusals[1] = expect_response(tunnel, 403);
	for (EACH(refusal, refusals)) {
		check_contains(refusal->head, "\r\nX-Proxy-Error: blocked-by-allowlist\r\n");
		check_contains(refusal->body, UNLISTED);
		check_contains(refusal->body, "--allow no.test");
	}
	stop_proxy(proxy);
	start_proxy("--allow no.test");
	check_reaches(listener, "no.test", 8080);
}

SCENARIO(verdicts, a_malformed_host_is_refused_even_under_a_star)
{
	const char *const hosts[] = { "ok..test", ".ok.test", "ok.test..", "ok.test/x", "a b.test",
		"no.test@ok.test", "bücher.test", "*.test", "\033[2J.test", "a\r\nb.test",
		"fe80::1%lo", "192.0.2.256", text("%s.test", repeated("a", 64)) };
	int listener = wire_listen("::", 8080);
	struct process resolver = start_resolver(""), proxy;

	write_network(USE_RESOLVER, "");
	proxy = start_proxy("--allow '*'");
	for (EACH(host, hosts)) {
		int client = connect_to_proxy();

		in_case("%s", *host);
		wire_send(client, tunnel_request(BY_SOCKS5, *host, 8080));
		CHECK(read_tunnel_answer(client, BY_SOCKS5) == 2);
	}
	wire_expect_quiet(listener);
	check_reaches(listener, "ok.test", 8080);
	stop_proxy(proxy);
	check_equal(read_file(resolver.out_path), "");
	CHECK(count_events("'verdict': 'deny', 'reason': 'malformed host'") == COUNT_OF(hosts));
	check_lacks(read_file(world_path("events.jsonl")), "\033");
}
