/* The certificates are copied as bytes, since parsing them would take longer than a launch. */
#include "certs/keystore.h"

#include <stdio.h>
#include <string.h>

#include <openssl/sha.h>

#define JKS_HEADER SPAN("\xfe\xed\xfe\xed\0\0\0\2")
#define JKS_CERTIFICATE_TAG SPAN("\0\0\0\2")
/* The digest that ends a store covers these first: the usual password in UTF-16, and a salt. */
#define JKS_DIGEST_PREFIX SPAN("\0c\0h\0a\0n\0g\0e\0i\0tMighty Aphrodite")
/* The DER of the x509Certificate identifier in a PKCS #12 CertBag (RFC 7292, section 4.2.3). */
#define PKCS12_CERTIFICATE_ID SPAN("\x06\x0a\x2a\x86\x48\x86\xf7\x0d\x01\x09\x16\x01")
#define PKCS12_VERSION SPAN("\x03")

enum {
	JKS_TIME_BYTES = 8,
	DER_LONG_LENGTH = 0x80,
	DER_INTEGER = 0x02,
	DER_OCTET_STRING = 0x04,
	DER_SEQUENCE = 0x30,
	DER_EXPLICIT_0 = 0xa0,
};

struct entries {
	struct buffer bytes;
	uint32_t count;
};

static void
add_u32(struct buffer *out, size_t value)
{
	buffer_add_u16(out, (uint16_t)(value >> 16));
	buffer_add_u16(out, (uint16_t)value);
}

static void
add_text(struct buffer *out, struct span text)
{
	buffer_add_u16(out, (uint16_t)text.len);
	buffer_add(out, text);
}

/* An empty alias gets one made up. */
static void
add_entry(struct entries *entries, struct span alias, struct span certificate)
{
	char numbered[sizeof("weir-4294967295")];

	snprintf(numbered, sizeof(numbered), "weir-%u", entries->count++);
	buffer_add(&entries->bytes, JKS_CERTIFICATE_TAG);
	add_text(&entries->bytes, alias.len > 0 ? alias : span_of(numbered));
	buffer_add_bytes(&entries->bytes, (char[JKS_TIME_BYTES]){ 0 }, JKS_TIME_BYTES);
	add_text(&entries->bytes, SPAN("X.509"));
	add_u32(&entries->bytes, certificate.len);
	buffer_add(&entries->bytes, certificate);
}

static bool
copy_jks(struct span in, struct entries *entries)
{
	struct span alias, type, certificate;

	if (!take_prefix(&in, JKS_HEADER) || !take_skip(&in, sizeof(entries->count)))
		return false;
	while (in.len > SHA_DIGEST_LENGTH) {
		if (!take_prefix(&in, JKS_CERTIFICATE_TAG) || !take_sized(&in, 2, &alias) ||
		    !take_skip(&in, JKS_TIME_BYTES) || !take_sized(&in, 2, &type) ||
		    !take_sized(&in, 4, &certificate))
			return false;
		add_entry(entries, alias, certificate);
	}
	return in.len == SHA_DIGEST_LENGTH;
}

static bool
take_der(struct span *in, uint8_t wanted_tag, struct span *content)
{
	uint8_t tag, length;

	if (!take_u8(in, &tag) || tag != wanted_tag || !take_u8(in, &length))
		return false;
	if (length < DER_LONG_LENGTH)
		return take_span(in, length, content);
	return length - DER_LONG_LENGTH <= 4 && take_sized(in, length - DER_LONG_LENGTH, content);
}

/* Java opens its default store with no password, so only certificates in the clear count. */
static bool
copy_pkcs12(struct span file, struct entries *entries)
{
	const struct span id = PKCS12_CERTIFICATE_ID;
	struct span in, version, value, certificate;

	if (!take_der(&file, DER_SEQUENCE, &in) || !take_der(&in, DER_INTEGER, &version) ||
	    !span_equal(version, PKCS12_VERSION))
		return false;
	for (const char *found; (found = memmem(in.data, in.len, id.data, id.len)) != NULL;) {
		take_skip(&in, (size_t)(found - in.data) + id.len);
		if (!take_der(&in, DER_EXPLICIT_0, &value) ||
		    !take_der(&value, DER_OCTET_STRING, &certificate))
			return false;
		add_entry(entries, SPAN(""), certificate);
	}
	return true;
}

static bool
add_certificates(struct entries *entries, const certificate_list *list)
{
	for (int i = 0; i < sk_X509_num(list); i++) {
		unsigned char *der = NULL;
		const int len = i2d_X509(sk_X509_value(list, i), &der);

		if (len <= 0)
			return false;
		add_entry(entries, SPAN(""), (struct span){ (const char *)der, (size_t)len });
		OPENSSL_free(der);
	}
	return !entries->bytes.failed;
}

static bool
write_store(const struct entries *entries, struct buffer *store)
{
	unsigned char digest[SHA_DIGEST_LENGTH];
	struct buffer digested = { 0 };

	buffer_add(&digested, JKS_DIGEST_PREFIX);
	buffer_add(&digested, JKS_HEADER);
	add_u32(&digested, entries->count);
	buffer_add(&digested, buffer_span(&entries->bytes));

	struct span body = buffer_span(&digested);
	if (!digested.failed && SHA1((const unsigned char *)body.data, body.len, digest) != NULL) {
		take_skip(&body, JKS_DIGEST_PREFIX.len);
		buffer_add(store, body);
		buffer_add_bytes(store, digest, sizeof(digest));
	}
	buffer_free(&digested);
	return store->len > 0 && !store->failed;
}

bool
keystore_extend(struct span original, const certificate_list *more, struct buffer *store)
{
	struct entries entries = { 0 };
	const bool is_written = (copy_jks(original, &entries) || copy_pkcs12(original, &entries)) &&
	    add_certificates(&entries, more) && write_store(&entries, store);

	buffer_free(&entries.bytes);
	if (!is_written)
		buffer_free(store);
	return is_written;
}
