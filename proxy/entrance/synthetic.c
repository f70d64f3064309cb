#include "proxy/entrance/synthetic.h"

#include <stdlib.h>
#include <string.h>

enum {
	NUMBER_BITS = 17,
};

struct synthetic_name {
	struct table_entry entry;
	uint32_t number; /* from 1 */
	char text[];
};

static const struct prefix ipv4_range = { IPV4_INITIALIZER(198, 18, 0, 0),
	ADDRESS_BITS - NUMBER_BITS };
static const struct prefix ipv6_range = { { { 0xfd, 0x77, 0x65, 0x69, 0x72 } },
	ADDRESS_BITS - NUMBER_BITS };

static struct synthetic_name *
add_name(struct synthetic *table, const struct host *host)
{
	if (table->by_name.count >= SYNTHETIC_MAX ||
	    buffer_reserve(&table->by_number, sizeof(void *)) == NULL)
		return NULL;

	struct synthetic_name *name = calloc(1, sizeof(*name) + host->len + 1);
	if (name == NULL ||
	    !table_insert(&table->by_name, &name->entry,
		span_of(memcpy(name->text, host->text, host->len)))) {
		free(name);
		return NULL;
	}
	name->number = (uint32_t)table->by_name.count;
	buffer_add_bytes(&table->by_number, &name, sizeof(void *));
	return name;
}

bool
synthetic_assign(
    struct synthetic *table, const struct host *host, bool wants_ipv4, struct address *address)
{
	struct table_entry *entry = table_find(&table->by_name, host_span(host));
	const struct synthetic_name *name = entry != NULL
	    ? CONTAINER_OF(entry, struct synthetic_name, entry)
	    : add_name(table, host);

	if (name == NULL)
		return false;
	*address = wants_ipv4 ? ipv4_range.address : ipv6_range.address;
	address->bytes[13] |= (uint8_t)(name->number >> 16);
	address->bytes[14] = (uint8_t)(name->number >> 8);
	address->bytes[15] = (uint8_t)name->number;
	return true;
}

void
synthetic_find_name(const struct synthetic *table, struct host *host)
{
	const uint8_t *bytes = host->address.bytes;
	const uint32_t number = (bytes[13] & 1U) << 16 | (uint32_t)bytes[14] << 8 | bytes[15];

	if (number >= 1 && number <= table->by_name.count &&
	    (prefix_contains(&ipv4_range, &host->address) ||
		prefix_contains(&ipv6_range, &host->address)))
		host_parse(
		    BUFFER_ITEMS(&table->by_number, struct synthetic_name *)[number - 1]->entry.key,
		    host);
}

static void
free_name(struct table_entry *entry)
{
	free(CONTAINER_OF(entry, struct synthetic_name, entry));
}

void
synthetic_free(struct synthetic *table)
{
	table_free(&table->by_name, free_name);
	buffer_free(&table->by_number);
}
