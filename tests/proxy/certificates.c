/* What an intercepted client is shown, and what is asked of an origin. */
#include <stdlib.h>

#include "tests/support/world.h"

SCENARIO(certificates, every_entrance_is_intercepted_when_asked)
{
	static const char *const cases[][2] = {
		{ "http", "ok.test" },
		{ "socks5h", "ok.test" },
		{ "socks4a", "also.test" },
		{ "http", "six.test" },
		{ "http", OK_ADDRESS },
		{ "socks5", "[" OK_IPV6_ADDRESS "]" },
	};
	struct process proxy = start_proxy("");

	start_web("both:443");
	check_status(shell(CURL_INTERCEPTED "https://ok.test"), CURL_DISTRUSTS);
	stop_proxy(proxy);
	write_interception(ALLOW_OK ", 'httpProxyPort': 4000", "");
	start_proxy("--allow " OK_ADDRESS " --allow '[" OK_IPV6_ADDRESS "]'");
	for (EACH(row, cases))
		check_equal(shell_ok(CURL_INTERCEPTED "-x %s://127.0.0.1:4000 https://%s",
				(*row)[0], (*row)[1]),
		    ORIGIN_GREETING);
	check_equal(shell_ok(CURL_INTERCEPTED "-x 127.0.0.1:4000 --tls-max 1.2 https://ok.test"),
	    ORIGIN_GREETING);
	check_contains(shell(CURL_INTERCEPTED "-x 127.0.0.1:4000 https://no.test").err, "403");
	await_event("'verdict': 'allow', 'host': 'also.test', 'port': 443, 'via': 'socks'");
}

/* Saves the chain that a client is shown, and returns its leaf as text. */
static const char *
fetch_chain(const char *host)
{
	return shell_ok("openssl s_client -proxy 127.0.0.1:3128 -connect %s:8443 -alpn http/1.1"
			" -showcerts >chain.pem && openssl x509 -in chain.pem -noout -text",
	    host);
}

static void
check_strict_verifiers_accept(const char *root)
{
	static const char verify[] = "openssl verify -x509_strict -auth_level 2 -purpose sslserver"
				     " -untrusted chain.pem";
	const char *leaf = fetch_chain("ok.test");

	check_contains(leaf, "NIST CURVE: P-256");
	check_equal(fetch_chain("ok.test"), leaf);
	shell_ok("%s -trusted %s -verify_hostname ok.test chain.pem", verify, root);
	check_status(shell("%s -trusted %s -verify_hostname no.test chain.pem", verify, root), 2);
	check_equal(shell_ok("SSL_CERT_FILE=%s https_proxy=127.0.0.1:3128 " STRICT_PYTHON_GET
			     " https://ok.test:8443",
			root),
	    ORIGIN_GREETING);
	fetch_chain(OK_ADDRESS);
	shell_ok("%s -trusted %s -verify_ip " OK_ADDRESS " chain.pem", verify, root);
}

SCENARIO(certificates, leaves_of_any_authority_pass_strict_verifiers)
{
	static const char *const cases[][2] = {
		{ "ec", "$PKI/ec.pem" },
		{ "rsa", "$PKI/rsa.pem" },
		{ "intermediate", "$PKI/rsa.pem" },
	};

	start_web("both:8443");
	CHECK(setenv("SSL_CERT_FILE", pki_path("root.pem"), 1) == 0);
	for (EACH(row, cases)) {
		const char *stem = pki_path((*row)[0]);

		in_case("%s", stem);
		write_network(
		    text(ALLOW_OK
			", 'tlsTerminate': {'caCertPath': '%s.pem', 'caKeyPath': '%s.key'}",
			stem, stem),
		    "");
		const struct process proxy = start_proxy("--workers 1 --allow " OK_ADDRESS);

		check_strict_verifiers_accept((*row)[1]);
		stop_proxy(proxy);
	}
}

SCENARIO(certificates, the_proxy_falls_back_on_the_lasting_authority)
{
	const struct result without = shell("weir proxy --intercept");

	check_status(without, 2);
	check_contains(without.err, "weir ca init");
	start_web("both:8443");
	shell_ok("weir ca init && weir ca print >lasting.pem");
	CHECK(setenv("SSL_CERT_FILE", pki_path("root.pem"), 1) == 0);
	await_stderr(start_proxy("--intercept --workers 1 --allow " OK_ADDRESS), "weir/ca.pem");
	check_strict_verifiers_accept("lasting.pem");
}

SCENARIO(certificates, go_accepts_200_fresh_leaves)
{
	const char *hosts = shell_ok("printf '\"%%s.many.test\": \"" OK_ADDRESS "\",' n{1..200}");

	write_file("many.json", json(text("{'network': {'hosts': {%s 'a.test': '::1'}}}", hosts)));
	write_interception("'allowedDomains': ['*.many.test']", "");
	start_web("both:443");
	start_proxy("-s ~/.config/weir/settings.json -s many.json");
	check_equal(shell_ok("SSL_CERT_FILE=$PKI/ec.pem https_proxy=127.0.0.1:3128 $BUILT/go-get"
			     " https://n{1..200}.many.test"),
	    repeated("HTTP/2.0 " ORIGIN_GREETING, 200));
}

SCENARIO(certificates, an_origin_that_fails_verification_gets_no_request)
{
	static const struct {
		const char *authority, *reason;
	} cases[] = {
		{ "ok.test:1", "certificate has expired" },
		{ "ok.test:2", "self-signed certificate" },
		{ "ok.test:3", "hostname mismatch" },
		{ "ok.test:4", "unable to get local issuer certificate" },
		{ NO_ADDRESS ":5", "IP address mismatch" },
	};
	static const char *const versions[] = { "--http1.1", "--http2" };
	const struct process origin =
	    start_web("h1:1:expired h2:2:self-signed both:3:misnamed both:4:stranger both:5");

	write_interception(ALLOW_OK, "");
	start_proxy("--allow " NO_ADDRESS);
	for (EACH(row, cases)) {
		for (EACH(version, versions)) {
			const char *response =
			    shell_ok(CURL_INTERCEPTED "-i --suppress-connect-headers %s https://%s",
				*version, row->authority);

			check_contains(response, " 502 ");
			check_contains(response, row->reason);
		}
		await_file(world_path("events.jsonl"), row->reason);
	}
	check_contains(await_event("'port': 1"), "\"error\"");
	check_lacks(read_file(origin.out_path), "GET");
	check_equal(shell_ok(CURL_INTERCEPTED "https://ok.test:5"), ORIGIN_GREETING);
}

SCENARIO(certificates, a_connection_verified_for_one_name_serves_no_other)
{
	write_file("more.json", json("{'network': {'hosts': {'other.test': '" OK_ADDRESS "'}}}"));
	write_interception(ALLOW_OK, "");
	start_web("both:443");
	start_proxy("-s ~/.config/weir/settings.json -s more.json --allow other.test --workers 1");
	check_equal(shell_ok(CURL_INTERCEPTED "https://ok.test"), ORIGIN_GREETING);
	check_contains(shell_ok(CURL_INTERCEPTED "https://other.test"), "hostname mismatch");
}

SCENARIO(certificates, an_excluded_host_keeps_its_certificate_and_sees_the_clients)
{
	static const char identity[] = "--cert $PKI/client.pem --key $PKI/client.key";

	write_interception(ALLOW_OK, "'excludeDomains': ['also.test']");
	start_web("mutual:443");
	start_proxy("");
	check_equal(shell_ok(CURL_UNTOUCHED "%s https://also.test", identity), ORIGIN_GREETING);
	CHECK(shell(CURL_UNTOUCHED "https://also.test").status != 0);
	check_status(shell(CURL_UNTOUCHED "%s https://ok.test", identity), CURL_DISTRUSTS);
	check_contains(shell(CURL_INTERCEPTED "-f %s https://ok.test", identity).err, "502");
}

SCENARIO(certificates, unusable_settings_are_refused_by_name)
{
	static const char *const cases[][2] = {
		{ "'caCertPath': 'ec.pem'", "caKeyPath" },
		{ "'caKeyPath': 'ec.key'", "caCertPath" },
		{ "'caCertPath': 'absent.pem', 'caKeyPath': 'ec.key'", "absent.pem" },
		{ "'caCertPath': 'ec.pem', 'caKeyPath': 'rsa.key'", "rsa.key" },
		{ "'caCertPath': 'origin.pem', 'caKeyPath': 'origin.key'", "origin.pem" },
		{ "'extraCaCertPaths': ['absent.pem']", "absent.pem" },
		{ "'excludeDomains': ['a*b.test']", "a*b.test" },
		{ "'excludeDomain': []", "excludeDomains" },
		{ "'maxTunnels': 0", "maxTunnels" },
		{ "'handshakeTimeoutMs': 99", "handshakeTimeoutMs" },
	};

	shell_ok("cp $PKI/* . && weir ca init");
	for (EACH(row, cases)) {
		write_settings("{'network': {'tlsTerminate': {%s}}}", (*row)[0]);
		in_case("%s", (*row)[0]);
		const struct result result = shell("weir proxy");

		check_status(result, 2);
		check_contains(result.err, (*row)[1]);
	}
}
