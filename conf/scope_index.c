#include "conf/scope_index.h"

#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/report.h"

/* A key's first byte. Values up to ADDRESS_BITS are prefix lengths. */
enum {
	KEY_NAME = ADDRESS_BITS + 1,
	KEY_BELOW,
	KEY_ANY,
};

struct key {
	char bytes[1 + HOST_MAX];
};

struct group {
	struct table_entry entry;
	struct buffer members; /* of size_t: places in the index's scopes */
	char key[];
};

struct search {
	const struct scope_index *index;
	const struct destination *to;
	scope_test *test;
	const void *context;
	const struct scope *found;
};

static struct span
make_key(struct key *key, unsigned kind, struct span text)
{
	key->bytes[0] = (char)kind;
	memcpy(key->bytes + 1, text.data, text.len);
	return (struct span){ key->bytes, 1 + text.len };
}

static struct span
make_range_key(struct key *key, const struct address *address, unsigned bits)
{
	const struct address masked = address_masked(address, bits);

	return make_key(key, bits, (struct span){ (const char *)&masked, sizeof(masked) });
}

static struct group *
find_group(const struct scope_index *index, struct span key)
{
	struct table_entry *entry = table_find(&index->groups, key);

	return entry != NULL ? CONTAINER_OF(entry, struct group, entry) : NULL;
}

static void
join_group(struct scope_index *index, struct span key)
{
	const size_t place = BUFFER_COUNT(&index->scopes, struct scope);
	struct group *group = find_group(index, key);

	if (group == NULL) {
		group = must_have(calloc(1, sizeof(*group) + key.len));
		key.data = memcpy(group->key, key.data, key.len);
		if (!table_insert(&index->groups, &group->entry, key))
			fatal("out of memory");
	}
	array_add(&group->members, &place, sizeof(place));
}

void
scope_index_add(struct scope_index *index, const struct scope *scope)
{
	const struct pattern *hosts = &scope->hosts;
	struct key key;

	if (hosts->kind == PATTERN_NAME || hosts->kind == PATTERN_DOMAIN)
		join_group(index, make_key(&key, KEY_NAME, host_span(&hosts->name)));
	if (hosts->kind == PATTERN_BELOW || hosts->kind == PATTERN_DOMAIN)
		join_group(index, make_key(&key, KEY_BELOW, host_span(&hosts->name)));
	if (hosts->kind == PATTERN_ANY)
		join_group(index, make_key(&key, KEY_ANY, SPAN("")));
	if (hosts->kind == PATTERN_ADDRESSES) {
		join_group(index, make_range_key(&key, &hosts->prefix.address, hosts->prefix.bits));
		index->has_prefix_length[hosts->prefix.bits] = true;
	}
	array_add(&index->scopes, scope, sizeof(*scope));
}

static void
free_group(struct table_entry *entry)
{
	struct group *group = CONTAINER_OF(entry, struct group, entry);

	buffer_free(&group->members);
	free(group);
}

void
scope_index_free(struct scope_index *index)
{
	for (EACH_ITEM(struct scope, scope, &index->scopes))
		scope_free(scope);
	buffer_free(&index->scopes);
	table_free(&index->groups, free_group);
}

static bool
search_group(struct search *search, struct span key)
{
	const struct group *group = find_group(search->index, key);
	const struct destination *to = search->to;

	if (group == NULL)
		return false;
	for (EACH_ITEM(const size_t, place, &group->members)) {
		const struct scope *scope =
		    &BUFFER_ITEMS(&search->index->scopes, struct scope)[*place];
		if ((scope->hosts.port == 0 || scope->hosts.port == to->port) &&
		    (glob_is_empty(&scope->host_glob) ||
			glob_matches(&scope->host_glob, host_span(&to->host))) &&
		    search->test(scope, search->context)) {
			search->found = scope;
			return true;
		}
	}
	return false;
}

static bool
search_address(struct search *search, const struct address *address)
{
	/* A wide IPv6 range such as ::/0 says nothing about IPv4. */
	const unsigned widest = address_is_ipv4(address) ? ADDRESS_IPV4_OFFSET : 0;
	struct key key;

	for (unsigned bits = ADDRESS_BITS + 1; bits-- > widest;)
		if (search->index->has_prefix_length[bits] &&
		    search_group(search, make_range_key(&key, address, bits)))
			return true;
	return (address_equal(address, &loopback_ipv4) || address_equal(address, &loopback_ipv6)) &&
	    search_group(search, make_key(&key, KEY_NAME, SPAN("localhost")));
}

static bool
search_name(struct search *search, struct span name)
{
	struct key key;

	if (search_group(search, make_key(&key, KEY_NAME, name)))
		return true;
	for (struct span label; take_until(&name, '.', &label);)
		if (search_group(search, make_key(&key, KEY_BELOW, name)))
			return true;
	return false;
}

const struct scope *
scope_index_find(const struct scope_index *index, const struct destination *to, scope_test *test,
    const void *context)
{
	struct search search = { index, to, test, context, NULL };
	struct key key;

	if (index->scopes.len == 0)
		return NULL;
	if (!(to->host.is_address ? search_address(&search, &to->host.address)
				  : search_name(&search, host_span(&to->host))))
		search_group(&search, make_key(&key, KEY_ANY, SPAN("")));
	return search.found;
}
