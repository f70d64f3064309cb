/* `weir ca`, and the checks on a CA that the user brings. */
#include "tests/support/world.h"

#define LASTING "~/.local/share/weir"
#define NEW_CA "openssl req -x509 -subj /CN=own -keyout key.pem -out ca.pem "
#define EC "-newkey ec -pkeyopt ec_paramgen_curve:P-256 "
#define OWN_CA "'tlsTerminate': {'caCertPath': 'ca.pem', 'caKeyPath': 'key.pem'}"

SCENARIO(ca, init_makes_a_private_key_and_never_overwrites)
{
	check_contains(shell("weir ca print").err, "weir ca init");
	shell_ok("umask 0 && weir ca init && weir ca print >printed && cmp printed " LASTING
		 "/ca.pem && openssl verify -x509_strict -CAfile printed printed");
	check_equal(shell_ok("stat -c %%a " LASTING "{,/ca-key.pem}"), "700\n600\n");

	const char *both = shell_ok("cat " LASTING "/*");
	check_status(shell("weir ca init"), 2);
	check_equal(shell_ok("cat " LASTING "/*"), both);
	check_status(shell("rm " LASTING "/ca-key.pem; weir ca init"), 2);
	check_equal(shell_ok("cat " LASTING "/*"), read_file("printed"));
	check_status(shell("weir ca renew"), 2);
}

SCENARIO(ca, the_proxy_says_what_to_trust)
{
	shell_ok("weir ca init");
	const struct process proxy = start_proxy("--intercept");

	check_contains(read_file(proxy.err_path), world_path("home/.local/share/weir/ca.pem"));
	stop_proxy(proxy);
}

SCENARIO(ca, an_unusable_one_is_refused_with_the_cause)
{
	static const char *const cases[][2] = {
		{ NEW_CA EC "-passout pass:dummy", "is encrypted" },
		{ NEW_CA "-noenc -newkey rsa:1024", "2048 bits" },
		{ NEW_CA "-noenc -newkey ed25519", "must be EC" },
		{ NEW_CA EC "-noenc -addext keyUsage=digitalSignature", "is not a CA" },
		{ NEW_CA EC "-noenc && openssl x509 -in ca.pem -key key.pem -days -1 -out ca.pem",
		    "has expired" },
		{ NEW_CA EC "-noenc && sed -i 3d ca.pem", "is damaged" },
		{ NEW_CA EC "-noenc && cp ca.pem key.pem", "no private key" },
		{ NEW_CA EC "-noenc && : >ca.pem", "no certificate" },
	};

	write_network(OWN_CA, "");
	for (EACH(row, cases)) {
		shell_ok("%s", (*row)[0]);
		check_launch_refused("", (*row)[1]);
	}
	shell_ok(NEW_CA EC "-noenc && weir run true");
}

SCENARIO(ca, one_without_a_key_identifier_can_sign)
{
	shell_ok(NEW_CA EC "-noenc -addext subjectKeyIdentifier=none"
			   " -addext authorityKeyIdentifier=none");
	start_origin("https:443");
	write_network(ALLOW_OK ", " OWN_CA, "");
	check_equal(shell_ok("SSL_CERT_FILE=$PKI/root.pem weir run --"
			     " curl -sS --cacert ca.pem https://ok.test"),
	    ORIGIN_GREETING);
}

SCENARIO(ca, a_run_trusts_an_external_proxy_that_intercepts_too)
{
	start_origin("https:443");
	shell_ok("weir ca init");
	write_network(text(ALLOW_OK ", 'httpProxyPort': %d, 'tlsTerminate': {}", PROXY_PORT), "");
	const struct process proxy = start("SSL_CERT_FILE=$PKI/root.pem exec weir proxy");

	await_stderr(proxy, "listening on");
	check_equal(shell_ok("weir run -- curl -sS https://ok.test"), ORIGIN_GREETING);
	stop_proxy(proxy);
}
