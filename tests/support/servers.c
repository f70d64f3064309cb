#include <signal.h>
#include <string.h>

#include "tests/support/world.h"

struct process
start_proxy(const char *options)
{
	struct process proxy = start("exec weir proxy --log \"$LOG\" %s", options);

	await_stderr(proxy, "listening on ");
	return proxy;
}

void
stop_proxy(struct process proxy)
{
	check_status(stop(proxy, SIGTERM), 0);
}

static struct process
start_fixture(const char *script, const char *arguments)
{
	struct process fixture = start("exec python3 -uIS \"$FIXTURES/%s\" %s", script, arguments);

	await_stderr(fixture, "ready\n");
	return fixture;
}

struct process
start_origin(const char *services)
{
	if (strstr(services, "https:") != NULL)
		shell_ok("openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc"
			 " -subj /CN=origin -addext subjectAltName=DNS:ok.test,DNS:also.test,"
			 "DNS:six.test,DNS:no.test -keyout $T/origin.key -out $T/origin.pem");
	return start_fixture("origin.py", services);
}

struct process
start_resolver(const char *records)
{
	return start_fixture("resolver.py", text("%s %s", RESOLVER_ADDRESS, records));
}
