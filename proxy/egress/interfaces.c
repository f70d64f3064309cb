#include "proxy/egress/interfaces.h"

#include <errno.h>
#include <ifaddrs.h>
#include <linux/rtnetlink.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void
on_change(struct watch *watch, uint32_t events)
{
	struct interfaces *interfaces = CONTAINER_OF(watch, struct interfaces, watch);
	char unused;

	(void)events;
	while (recv(interfaces->netlink_fd, &unused, 1, 0) >= 0 || errno == ENOBUFS)
		continue;
	interfaces->is_current = false;
}

static bool
subscribe(struct interfaces *interfaces, struct loop *loop)
{
	const struct sockaddr_nl groups = {
		.nl_family = AF_NETLINK,
		.nl_groups = RTMGRP_IPV4_IFADDR | RTMGRP_IPV6_IFADDR,
	};
	const int fd = socket(AF_NETLINK, SOCK_RAW | SOCK_NONBLOCK | SOCK_CLOEXEC, NETLINK_ROUTE);

	if (fd < 0)
		return false;
	if (bind(fd, (const struct sockaddr *)&groups, sizeof(groups)) != 0 ||
	    !loop_watch(loop, EPOLL_CTL_ADD, fd, &interfaces->watch, EPOLLIN)) {
		close(fd);
		return false;
	}
	interfaces->watch.ready = on_change;
	interfaces->netlink_fd = fd;
	return true;
}

static int
compare_addresses(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(struct address));
}

static bool
list_addresses(struct buffer *addresses)
{
	struct address address;
	struct ifaddrs *all;

	buffer_free(addresses);
	if (buffer_reserve(addresses, sizeof(address)) == NULL || getifaddrs(&all) != 0)
		return false;
	for (const struct ifaddrs *one = all; one != NULL; one = one->ifa_next)
		if (one->ifa_addr != NULL && address_from_socket(one->ifa_addr, &address, NULL))
			buffer_add_bytes(addresses, &address, sizeof(address));
	freeifaddrs(all);
	qsort(addresses->data, BUFFER_COUNT(addresses, struct address), sizeof(address),
	    compare_addresses);
	return !addresses->failed;
}

bool
interfaces_update(struct interfaces *interfaces, struct loop *loop)
{
	if (!interfaces->is_current)
		interfaces->is_current =
		    (interfaces->watch.ready != NULL || subscribe(interfaces, loop)) &&
		    list_addresses(&interfaces->addresses);
	return interfaces->is_current;
}

bool
interfaces_have(const struct interfaces *interfaces, const struct address *address)
{
	const struct buffer *addresses = &interfaces->addresses;
	struct address inner;

	return bsearch(address, addresses->data, BUFFER_COUNT(addresses, struct address),
		   sizeof(*address), compare_addresses) != NULL ||
	    (address_unwrap_ipv4(address, &inner) && interfaces_have(interfaces, &inner));
}

void
interfaces_free(struct interfaces *interfaces)
{
	if (interfaces->watch.ready != NULL)
		close(interfaces->netlink_fd);
	buffer_free(&interfaces->addresses);
}
