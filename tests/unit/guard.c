#include "conf/guard.h"

#include <criterion/criterion.h>

#include "tests/support/check.h"

Test(guard, knows_each_range_in_each_wrapping)
{
	static const struct {
		const char *address;
		enum reason reason;
	} cases[] = {
		{ "192.0.2.1", REASON_ALLOWED },
		{ "2001:db8::1", REASON_ALLOWED },
		{ "64:ff9b::192.0.2.1", REASON_ALLOWED },
		{ "172.32.0.0", REASON_ALLOWED },
		{ "172.31.255.255", REASON_PRIVATE },
		{ "100.100.100.201", REASON_PRIVATE },
		{ "100.100.100.200", REASON_METADATA },
		{ "168.63.129.16", REASON_METADATA },
		{ "fd00:ec2::254", REASON_METADATA },
		{ "fd20:ce::254", REASON_METADATA },
		{ "fd00:100::100:200", REASON_METADATA },
		{ "169.254.169.254", REASON_LINK_LOCAL },
		{ "2002:a9fe:a9fe::", REASON_LINK_LOCAL },
		{ "febf::1", REASON_LINK_LOCAL },
		{ "239.1.1.1", REASON_MULTICAST },
		{ "ff02::1", REASON_MULTICAST },
		{ "255.255.255.255", REASON_BROADCAST },
		{ "::", REASON_UNSPECIFIED },
		{ "::1", REASON_LOOPBACK },
		{ "::127.0.0.1", REASON_LOOPBACK },
		{ "::ffff:0:127.0.0.1", REASON_LOOPBACK },
		{ "64:ff9b::7f00:1", REASON_LOOPBACK },
		{ "2001:0:1:2:3:4:80ff:fffe", REASON_LOOPBACK },
	};
	struct address address;

	for (EACH(row, cases)) {
		in_case("%s", row->address);
		CHECK(address_parse(span_of(row->address), &address));
		CHECK(guard_classify(&address) == row->reason);
	}
}
