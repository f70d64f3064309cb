#include "cli/foresee.h"

#include <ifaddrs.h>

#include "base/report.h"

static bool
is_own(const struct address *address)
{
	struct address own, inner;
	struct ifaddrs *all;
	bool found = false;

	if (getifaddrs(&all) != 0)
		fatal("the address guard cannot list this host's addresses: %m");
	for (const struct ifaddrs *one = all; one != NULL && !found; one = one->ifa_next)
		found = one->ifa_addr != NULL && address_from_socket(one->ifa_addr, &own, NULL) &&
		    address_equal(&own, address);
	freeifaddrs(all);
	return found || (address_unwrap_ipv4(address, &inner) && is_own(&inner));
}

static struct address_list
known_addresses(const struct policy *policy, const struct host *host)
{
	return host->is_address ? (struct address_list){ &host->address, 1 }
				: policy_static_addresses(policy, host);
}

struct verdict
foresee_host(const struct settings *settings, const struct destination *to)
{
	const struct verdict listed = policy_judge(settings->policy, to);
	const struct address_list addresses = known_addresses(settings->policy, &to->host);
	struct verdict verdict = listed;

	if (!verdict_allows(&listed) || policy_delegates(settings->policy))
		return listed;
	for (size_t i = 0; i < addresses.count; i++) {
		verdict = policy_judge_address(settings->policy, to, &listed, &addresses.items[i],
		    is_own(&addresses.items[i]));
		if (verdict_allows(&verdict))
			break;
	}
	return verdict;
}

bool
foresee_needs_dns(const struct settings *settings, const struct destination *to)
{
	return !policy_delegates(settings->policy) &&
	    known_addresses(settings->policy, &to->host).count == 0;
}

bool
foresee_refuses_tls(const struct settings *settings, const struct destination *to)
{
	const struct interception *interception = &settings->interception;
	struct rule unused;

	if (interception->is_on &&
	    ruleset_match(&interception->excluded, &to->host, to->port, &unused) == MATCH_NONE)
		return false;
	return interception->refuses_opaque_tunnels ||
	    requests_are_filtered(settings->requests, to);
}
