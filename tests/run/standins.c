/* Replaced stores of roots and masked files, under path rules and changes on the host. */
#include <stdlib.h>
#include <string.h>

#include "tests/support/world.h"

#define SECRET "dummy-Secret-0123456789-abcdefghijklm"
#define LASTING "~/.local/share/weir"
#define MASK(path) "{'path': '" path "', 'mode': 'mask'}"

static const char *const modes[] = { "--intercept", "--intercept --network-only" };

SCENARIO(standins, trust_holds_under_any_path_rules)
{
	static const char *const options[] = { "--network-only", "--deny-read /etc",
		"--deny-read '~'" };

	start_origin("https:443");
	CHECK(setenv("SSL_CERT_FILE", pki_path("root.pem"), 1) == 0);
	for (EACH(option, options))
		check_equal(shell_ok("weir run --intercept %s -c 'wget -qO- https://ok.test &&"
				     " env -i curl -sS https://ok.test'",
				*option),
		    ORIGIN_GREETING ORIGIN_GREETING);
}

SCENARIO(standins, the_users_roots_are_kept_but_not_a_key_beside_them)
{
	shell_ok("weir ca init && cat " LASTING "/* >both.pem");
	for (EACH(mode, modes)) {
		const char *bundle =
		    shell_ok("PIP_CERT=both.pem weir run %s -c 'cat $PIP_CERT'", *mode);

		check_contains(bundle, shell_ok("weir ca print"));
		check_lacks(bundle, "PRIVATE KEY");
	}
}

SCENARIO(standins, a_pkcs12_store_keeps_its_roots)
{
	static const char list[] =
	    "keytool -list -storepass changeit -keystore jdk/lib/security/cacerts";

	shell_ok("weir ca init && mkdir -p jdk/lib/security && keytool -importcert -noprompt"
		 " -J-Dkeystore.pkcs12.{certProtection,mac}Algorithm=NONE -file " LASTING "/ca.pem"
		 " -storetype pkcs12 -keystore jdk/lib/security/cacerts");

	const char *listed = shell_ok("JAVA_HOME=jdk weir run --intercept -- %s", list);
	check_contains(listed, "contains 2 entries");
	check_contains(listed,
	    shell_ok("weir ca print | openssl x509 -noout -fingerprint -sha256 | cut -d= -f2"));
}

SCENARIO(standins, the_lasting_key_is_closed_before_it_exists)
{
	struct sandbox box = open_sandbox("--allow-write '~'");

	check_fails(&box, "weir ca init");
	close_sandbox(&box);
	box = open_sandbox("--network-only");
	check_cannot(&box, "read " LASTING "/ca-key.pem");
	check_can(&box, "read " LASTING "/ca.pem");
	close_sandbox(&box);
	shell_ok("rm -r ~/.local");
	box = open_sandbox("");
	shell_ok("weir ca init");
	await_cannot(&box, "read " LASTING "/ca-key.pem");
	close_sandbox(&box);
}

SCENARIO(standins, a_masked_file_shows_in_a_store_and_outlasts_a_save)
{
	write_settings("{'credentials': {'files': [" MASK("~/.config/gh/hosts.yml") ", " MASK(
	    "~/.aws/a") "]}}");
	make_files("~/.config/gh/ ~/.aws/");
	CHECK(setenv("COPY", "Bearer " SECRET, 1) == 0);
	for (EACH(mode, modes)) {
		shell_ok("echo " SECRET " | tee ~/.config/gh/hosts.yml >~/.aws/a");
		struct sandbox box = open_sandbox(text("%s --allow-read '~/.config/gh'", *mode));
		const char *placeholder = inside(&box, "echo ${COPY#Bearer }");

		check_contains(placeholder, "fake_value_");
		check_equal(inside(&box, "cat ~/.aws/a"), placeholder);
		check_equal(inside(&box, "cat ~/.config/gh/hosts.yml"), placeholder);
		shell_ok("cd ~/.config/gh && echo saved-anew >new && mv new hosts.yml");
		for (int waited = 0;
		     strcmp(inside(&box, "cat ~/.config/gh/hosts.yml"), placeholder) != 0;)
			keep_waiting(&waited, "the placeholder");
		close_sandbox(&box);
	}
}

SCENARIO(standins, a_denial_beats_a_mask)
{
	write_file("token", SECRET);
	CHECK(setenv("TOKEN", SECRET "2", 1) == 0);
	write_settings("{'credentials': {'files': [" MASK(
	    "token") ", {'path': 'token', 'mode': "
		     "'deny'}], 'envVars': [{'name': 'TOKEN', 'mode': 'deny'},"
		     " {'name': 'TOKEN', 'mode': 'mask'}]}}");
	for (EACH(mode, modes)) {
		struct sandbox box = open_sandbox(*mode);

		check_cannot(&box, "read token");
		check_fails(&box, "printenv TOKEN");
		close_sandbox(&box);
	}
}

SCENARIO(standins, a_mask_that_no_request_could_use_is_refused)
{
	static const char *const cases[][2] = {
		{ "'ok.test', 'no.test'", "\"no.test\"" },
		{ "'*.ok.test'", "\"*.ok.test\"" },
		{ "'ok.test:443'", "without a port" },
		{ "'also.test'", "excludeDomains" },
	};
	static const char format[] =
	    "{'network': {" ALLOW_OK ", 'tlsTerminate': {'excludeDomains': ['also.test']}},"
	    " 'credentials': {'envVars': [{'name': 'A', 'mode': 'mask', 'injectHosts': [%s]}]}}";

	for (EACH(row, cases)) {
		write_settings(format, (*row)[0]);
		check_launch_refused("", (*row)[1]);
	}
	write_settings(format, "'ok.test', 'also.test'");
	shell_ok("weir run true");
}
