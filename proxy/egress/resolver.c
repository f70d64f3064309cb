#include "proxy/egress/resolver.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
	MAX_CACHED = 16384,
	MAX_PENDING = 4096,
	MIN_TTL_SECONDS = 1, /* also that of failures, and of names from the hosts file */
	MAX_TTL_SECONDS = 3600,
};

struct name {
	struct table_entry entry;
	struct link link; /* in `answered`, unless its query is pending */
	struct link lookups;
	struct resolver *resolver;
	struct dns_question question;
	uint64_t expiry;
	char text[];
};

void
resolver_init(struct resolver *resolver, struct loop *loop, const struct settings *settings)
{
	dns_client_init(&resolver->client, loop, &settings->dns_servers);
	list_init(&resolver->answered);
}

static void
free_name(struct table_entry *entry)
{
	free(CONTAINER_OF(entry, struct name, entry));
}

void
resolver_free(struct resolver *resolver)
{
	dns_client_close(&resolver->client);
	table_free(&resolver->names, free_name);
}

static void
forget(struct resolver *resolver, struct name *name)
{
	list_remove(&name->link);
	table_remove(&resolver->names, &name->entry);
	free(name);
}

static void
deliver(const struct name *name, struct lookup *lookup)
{
	const struct dns_question *answer = &name->question;

	lookup->done(
	    lookup, (struct address_list){ answer->addresses, answer->count }, answer->error);
}

static void
on_answer(struct dns_question *question)
{
	struct name *name = CONTAINER_OF(question, struct name, question);
	struct resolver *resolver = name->resolver;
	const uint64_t ttl = MIN(MAX(question->ttl, MIN_TTL_SECONDS), MAX_TTL_SECONDS);

	resolver->pending--;
	name->expiry = resolver->client.loop->now + 1000 * ttl;
	list_append(&resolver->answered, &name->link);
	while (!list_is_empty(&name->lookups)) {
		struct lookup *lookup = CONTAINER_OF(name->lookups.next, struct lookup, link);
		lookup_cancel(lookup);
		deliver(name, lookup);
	}
}

static const char *
ask(struct resolver *resolver, const struct host *host, struct lookup *lookup)
{
	if (resolver->pending >= MAX_PENDING)
		return "4096 other names are being resolved";
	if (resolver->names.count >= MAX_CACHED)
		forget(resolver, CONTAINER_OF(resolver->answered.next, struct name, link));

	struct name *name = calloc(1, sizeof(*name) + host->len + 1);
	if (name == NULL ||
	    !table_insert(&resolver->names, &name->entry,
		span_of(memcpy(name->text, host->text, host->len)))) {
		free(name);
		return "out of memory";
	}
	name->resolver = resolver;
	name->question.done = on_answer;
	list_init(&name->lookups);
	list_append(&name->lookups, &lookup->link);
	resolver->pending++;
	dns_client_ask(&resolver->client, name->text, &name->question);
	return NULL;
}

void
resolver_start(struct resolver *resolver, const struct host *host, struct lookup *lookup)
{
	struct table_entry *entry = table_find(&resolver->names, host_span(host));

	if (entry != NULL) {
		struct name *name = CONTAINER_OF(entry, struct name, entry);
		if (name->expiry == 0) {
			list_append(&name->lookups, &lookup->link);
			return;
		}
		if (name->expiry > resolver->client.loop->now) {
			list_remove(&name->link);
			list_append(&resolver->answered, &name->link);
			deliver(name, lookup);
			return;
		}
		forget(resolver, name);
	}

	const char *error = ask(resolver, host, lookup);
	if (error != NULL)
		lookup->done(lookup, (struct address_list){ 0 }, error);
}
