/*
 * Interception: its settings, and TLS for the connections of wire.h. $PKI holds dummy
 * certificates, each as NAME.pem and NAME.key:
 *
 *   ec, rsa                CAs for weir
 *   intermediate           another, which rsa signed
 *   root                   the origins' CA, which signed the next four
 *   origin                 for the world's names, *.many.test and the addresses of ok and six
 *   expired, misnamed      like origin, but for the fault
 *   client                 a client's
 *   self-signed, stranger  like origin, but signed by itself and by rsa
 */
#pragma once

#include "tests/support/protocols.h"

/* "$PKI/name" */
const char *pki_path(const char *name);

/*
 * Settings as write_network makes them, in which weir intercepts with the CA `ec` and trusts root.
 * The arguments are the other members of `network`, and any more of `tlsTerminate`.
 */
void write_interception(const char *network, const char *more);

/* curl through the proxy. The first trusts only weir's CA, and the second only the origins'. */
#define CURL_INTERCEPTED "curl -sS -x 127.0.0.1:3128 --cacert $PKI/ec.pem "
#define CURL_UNTOUCHED "curl -sS -x 127.0.0.1:3128 --cacert $PKI/root.pem "
enum {
	CURL_DISTRUSTS = 60, /* its exit status */
};
/* Prints what the URL after it holds, and verifies as Python does from 3.13 on. */
#define STRICT_PYTHON_GET \
	"python3 -IS -c 'import ssl, sys, urllib.request as request;" \
	" context = ssl.create_default_context(); context.verify_flags |= ssl.VERIFY_X509_STRICT;" \
	" sys.stdout.buffer.write(request.urlopen(sys.argv[1], context=context).read())'"

/* A client's version of HTTP, and an origin's. */
struct pairing {
	const char *curl_option, *client_version;
	const char *authority, *origin_version;
};
extern const struct pairing pairings[4];
/* The services of start_web that those lead to. */
#define PAIRED_ORIGINS "h1:8441 h2:8442"
/* curl's arguments for a path, whose further arguments may follow. Names the case too. */
const char *paired(const struct pairing *pairing, const char *path);

/*
 * Shakes hands as a client that trusts anyone, after which wire.h speaks TLS on fd. server_name
 * and the one ALPN protocol may be NULL. Returns the name of the certificate's issuer, or NULL if
 * the handshake failed.
 */
const char *tls_connect(int fd, const char *server_name, const char *protocol);
/* A ClientHello that a server would answer. */
struct span real_client_hello(const char *server_name);
/* The client's end of a tunnel that must be intercepted, for HTTP/1.1. */
int open_intercepted(const char *host, uint16_t port);
/* Accepts a connection as an origin that knows no ALPN. */
int tls_accept(int listener);
