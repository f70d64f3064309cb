#include "conf/guard.h"

#include "base/macros.h"

/* clang-format off */
#define IPV4(a, b, c, d, bits) { IPV4_INITIALIZER(a, b, c, d), ADDRESS_IPV4_OFFSET + (bits) }
#define IPV6(bits, ...) { { { __VA_ARGS__ } }, bits }
/* clang-format on */

/* The first match counts, so metadata services come before the private ranges that hold some. */
static const struct {
	struct prefix prefix;
	enum reason reason;
} ranges[] = {
	{ IPV4(127, 0, 0, 0, 8), REASON_LOOPBACK },
	{ IPV6(128, [15] = 1), REASON_LOOPBACK },
	{ IPV4(0, 0, 0, 0, 8), REASON_UNSPECIFIED },
	{ IPV6(128, 0), REASON_UNSPECIFIED },
	{ IPV4(169, 254, 0, 0, 16), REASON_LINK_LOCAL },
	{ IPV6(10, 0xfe, 0x80), REASON_LINK_LOCAL },
	{ IPV4(224, 0, 0, 0, 4), REASON_MULTICAST },
	{ IPV6(8, 0xff), REASON_MULTICAST },
	{ IPV4(255, 255, 255, 255, 32), REASON_BROADCAST },
	{ IPV4(100, 100, 100, 200, 32), REASON_METADATA },
	{ IPV4(168, 63, 129, 16, 32), REASON_METADATA },
	{ IPV4(192, 0, 0, 192, 32), REASON_METADATA },
	{ IPV6(32, 0xfd, 0, 0x0e, 0xc2), REASON_METADATA },
	{ IPV6(128, 0xfd, 0x20, 0, 0xce, [14] = 0x02, 0x54), REASON_METADATA },
	{ IPV6(128, 0xfd, 0, 0, 0xc1, [12] = 0xa9, 0xfe, 0xa9, 0xfe), REASON_METADATA },
	{ IPV6(128, 0xfd, 0, 0, 0x42, [15] = 0x42), REASON_METADATA },
	{ IPV6(128, 0xfd, 0, 0xa9, 0xfe, 0xa9, 0xfe, [15] = 1), REASON_METADATA },
	{ IPV6(128, 0xfd, 0, 0x01, 0, [12] = 0x01, 0, 0x02, 0), REASON_METADATA },
	{ IPV4(10, 0, 0, 0, 8), REASON_PRIVATE },
	{ IPV4(172, 16, 0, 0, 12), REASON_PRIVATE },
	{ IPV4(192, 168, 0, 0, 16), REASON_PRIVATE },
	{ IPV4(100, 64, 0, 0, 10), REASON_PRIVATE },
	{ IPV6(7, 0xfc), REASON_PRIVATE },
	{ IPV6(10, 0xfe, 0xc0), REASON_PRIVATE },
};

static enum reason
find_range(const struct address *address)
{
	for (size_t i = 0; i < COUNT_OF(ranges); i++)
		if (prefix_contains(&ranges[i].prefix, address))
			return ranges[i].reason;
	return REASON_ALLOWED;
}

enum reason
guard_classify(const struct address *address)
{
	struct address inner;

	return find_range(address_unwrap_ipv4(address, &inner) ? &inner : address);
}
