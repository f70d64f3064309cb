#include <openssl/ssl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "tests/support/world.h"

const struct pairing pairings[] = {
	{ "--http1.1", "1.1", "ok.test:8441", "1.1" },
	{ "--http1.1", "1.1", "ok.test:8442", "2.0" },
	{ "--http2", "2", "ok.test:8441", "1.1" },
	{ "--http2", "2", "ok.test:8442", "2.0" },
};

const char *
paired(const struct pairing *pairing, const char *path)
{
	in_case("HTTP/%s to HTTP/%s: %s", pairing->client_version, pairing->origin_version, path);
	return text("%s https://%s%s", pairing->curl_option, pairing->authority, path);
}

const char *
pki_path(const char *name)
{
	return text("%s/%s", getenv("PKI"), name);
}

void
write_interception(const char *network, const char *more)
{
	write_network(text("%s, 'tlsTerminate': {'caCertPath': '%s', 'caKeyPath': '%s',"
			   " 'extraCaCertPaths': ['%s']%s%s}",
			  network, pki_path("ec.pem"), pki_path("ec.key"), pki_path("root.pem"),
			  *more == '\0' ? "" : ", ", more),
	    "");
}

static SSL *
add_tls(int fd)
{
	SSL_CTX *context = SSL_CTX_new(TLS_method());
	SSL *tls = SSL_new(context);

	SSL_CTX_free(context);
	CHECK(tls != NULL && SSL_set_fd(tls, fd) == 1);
	wire_use_tls(fd, tls);
	return tls;
}

const char *
tls_connect(int fd, const char *server_name, const char *protocol)
{
	SSL *tls = add_tls(fd);
	char issuer[256];

	if (server_name != NULL)
		CHECK(SSL_set_tlsext_host_name(tls, server_name) == 1);
	if (protocol != NULL) {
		const char *list = text("%c%s", (int)strlen(protocol), protocol);

		CHECK(SSL_set_alpn_protos(tls, (const uint8_t *)list, (unsigned)strlen(list)) == 0);
	}
	if (SSL_connect(tls) != 1)
		return NULL;
	X509_NAME_oneline(
	    X509_get_issuer_name(SSL_get0_peer_certificate(tls)), issuer, sizeof(issuer));
	return text("%s", issuer + strlen("/CN="));
}

struct span
real_client_hello(const char *server_name)
{
	int pair[2];

	/* The handshake gives up when it has to wait for an answer. */
	CHECK(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, pair) == 0);
	CHECK(tls_connect(pair[0], server_name, "http/1.1") == NULL);
	close(pair[0]);
	wire_use_tls(pair[1], NULL);
	return wire_read_rest(pair[1], NULL);
}

int
open_intercepted(const char *host, uint16_t port)
{
	const int client = open_tunnel(BY_CONNECT, host, port);
	const char *issuer = tls_connect(client, host, "http/1.1");

	CHECK(issuer != NULL);
	check_equal(issuer, "ec");
	return client;
}

int
tls_accept(int listener)
{
	const int origin = wire_accept(listener);
	SSL *tls = add_tls(origin);

	CHECK(SSL_use_certificate_file(tls, pki_path("origin.pem"), SSL_FILETYPE_PEM) == 1);
	CHECK(SSL_use_PrivateKey_file(tls, pki_path("origin.key"), SSL_FILETYPE_PEM) == 1);
	CHECK(SSL_accept(tls) == 1);
	return origin;
}
