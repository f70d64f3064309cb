/* The cache of leaves, which only time and many names bring into play, and Java's stores. */
#include <criterion/criterion.h>
#include <openssl/x509v3.h>

#include "certs/issue.h"
#include "certs/keystore.h"
#include "certs/leaves.h"
#include "tests/support/check.h"

static struct authority *authority;
static struct leaves *leaves;

static void
set_up(void)
{
	authority = authority_generate();
	CHECK((leaves = leaves_new(authority)) != NULL);
}

static void
tear_down(void)
{
	leaves_free(leaves);
	authority_free(authority);
}

TestSuite(certs, .init = set_up, .fini = tear_down);

static X509 *
leaf_for(const char *name, time_t now)
{
	struct host host;

	CHECK(host_parse(span_of(name), &host));
	return leaves_get(leaves, &host, now);
}

static const char *
serial_for(const char *name, time_t now)
{
	const ASN1_INTEGER *serial = X509_get0_serialNumber(leaf_for(name, now));

	return printable((struct span){ (const char *)serial->data, (size_t)serial->length });
}

static bool
passes_strictly(X509 *leaf)
{
	X509_STORE_CTX *context = X509_STORE_CTX_new();

	CHECK(X509_STORE_CTX_init(context, NULL, leaf, NULL));
	X509_STORE_CTX_set0_trusted_stack(context, authority->chain);
	X509_STORE_CTX_set_flags(context, X509_V_FLAG_X509_STRICT);
	CHECK(X509_STORE_CTX_set_purpose(context, X509_PURPOSE_SSL_SERVER));

	const bool passes = X509_verify_cert(context) == 1;
	X509_STORE_CTX_free(context);
	return passes;
}

Test(certs, leaves_name_their_host_and_pass_a_strict_verifier)
{
	const char *const hosts[] = { "a.test", text("%stest", repeated("long.label.", 20)) };
	static const char *const addresses[] = { "192.0.2.1", "2001:db8::1" };

	for (EACH(name, hosts)) {
		X509 *leaf = leaf_for(*name, time(NULL));
		CHECK(passes_strictly(leaf) && X509_check_host(leaf, *name, 0, 0, NULL) == 1);
		CHECK(X509_check_host(leaf, "other.test", 0, 0, NULL) == 0);
	}
	for (EACH(address, addresses)) {
		X509 *leaf = leaf_for(*address, time(NULL));
		CHECK(passes_strictly(leaf) && X509_check_ip_asc(leaf, *address, 0) == 1);
	}
}

Test(certs, a_leaf_is_renewed_early_and_never_outlasts_its_authority)
{
	const time_t now = time(NULL), end = authority->valid_until;
	const char *first = serial_for("a.test", now);

	check_equal(serial_for("a.test", now + SECONDS_PER_DAY), first);
	check_lacks(serial_for("a.test", now + (time_t)(LEAF_DAYS - 1) * SECONDS_PER_DAY), first);
	CHECK(passes_strictly(leaf_for("a.test", now)));
	CHECK(ASN1_TIME_cmp_time_t(X509_get0_notAfter(leaf_for("b.test", end - 1)), end) == 0);
	CHECK(leaf_for("c.test", end) == NULL);
}

Test(certs, a_full_cache_drops_the_stalest_leaf)
{
	const time_t now = time(NULL);
	const char *used = serial_for("used.test", now), *stale = serial_for("stale.test", now);

	for (int i = 1; i < MAX_LEAVES; i++) {
		check_equal(serial_for("used.test", now), used);
		CHECK(leaf_for(text("n%d.test", i), now) != NULL);
	}
	check_lacks(serial_for("stale.test", now), stale);
}

Test(certs, only_a_whole_keystore_is_extended)
{
	const struct span empty = SPAN("\xfe\xed\xfe\xed\0\0\0\2\0\0\0\0twenty-bytes-of-SHA1");
	struct buffer once = { 0 }, twice = { 0 }, refused = { 0 };

	CHECK(keystore_extend(empty, authority->chain, &once));
	CHECK(keystore_extend(buffer_span(&once), authority->chain, &twice));
	CHECK(twice.len - once.len == once.len - empty.len);
	for (size_t len = empty.len + 1; len < once.len; len++)
		if (keystore_extend((struct span){ once.data, len }, authority->chain, &refused))
			fail("a store that was cut at %zu of %zu bytes passed", len, once.len);
	CHECK(!keystore_extend(SPAN("some other file"), authority->chain, &refused));
	buffer_free(&once);
	buffer_free(&twice);
}
