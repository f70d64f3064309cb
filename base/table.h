/* A hash table whose entries live inside its items. */
#pragma once

#include "base/span.h"

struct table_entry {
	struct table_entry *next;
	struct span key; /* borrowed from the item */
};

/* A zeroed table is empty. */
struct table {
	struct table_entry **buckets;
	size_t bucket_count, count;
};

/* Seeded anew in each process, so that a client cannot choose names that collide. */
uint64_t hash_bytes(struct span bytes);
/* The same in every process and every version, for names that are stored or shared. */
uint64_t hash_stable(struct span bytes);

struct table_entry *table_find(const struct table *table, struct span key);
/* Fails only without memory. Of entries with equal keys, table_find prefers the newest. */
bool table_insert(struct table *table, struct table_entry *entry, struct span key);
void table_remove(struct table *table, struct table_entry *entry);
/* Empties the table, handing each entry to `release` unless that is NULL. */
void table_free(struct table *table, void (*release)(struct table_entry *));
