/* The TLS ClientHello, for its server name and protocols: RFC 8446 4.1.2, RFC 6066 and RFC 7301. */
#pragma once

#include "base/buffer.h"
#include "proxy/wire/parse.h"

enum tls_record_type {
	TLS_CHANGE_CIPHER_SPEC = 20,
	TLS_ALERT = 21,
	TLS_HANDSHAKE = 22,
	TLS_HEARTBEAT = 24,
};

enum {
	HELLO_MAX = 64 << 10, /* with its records' headers */
};

/* Zeroed at first; free `message` afterwards. */
struct hello {
	size_t scanned;			    /* bytes of whole records */
	struct buffer message;		    /* their content */
	bool offers_protocols, offers_http; /* by ALPN */
	bool has_name;
	struct span name; /* unchecked; lies in `message` */
};

/* `first` is all that the client has sent, from its first byte on, at every call. */
enum parse hello_parse(struct hello *hello, struct span first);
