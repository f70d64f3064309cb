#include "proxy/masking/secrets.h"

#include <stdlib.h>

#include "base/array.h"
#include "base/report.h"
#include "proxy/masking/forms.h"
#include "proxy/masking/vault.h"

struct secrets *
secrets_new(void)
{
	return must_have(calloc(1, sizeof(struct secrets)));
}

void
secrets_add(struct secrets *secrets, struct span value, struct span placeholder,
    const struct ruleset *hosts)
{
	INVARIANT(value.len == placeholder.len);
	if (!dictionary_add(&secrets->upward, placeholder, value.data, hosts))
		fatal("out of memory");
	forms_add(&secrets->downward, value, placeholder);
	array_add(&secrets->hosts, &hosts, sizeof(void *));
}

void
secrets_free(struct secrets *secrets)
{
	if (secrets == NULL)
		return;
	dictionary_clear(&secrets->upward);
	dictionary_clear(&secrets->downward);
	buffer_free(&secrets->hosts);
	free(secrets);
}

bool
secrets_cover(const struct secrets *secrets, const struct host *host)
{
	if (secrets == NULL)
		return false;
	for (EACH_ITEM(const struct ruleset *, hosts, &secrets->hosts))
		if (hosts_include(*hosts, host))
			return true;
	return false;
}
