#include "proxy/edition.h"

#include <stdlib.h>

#include "base/report.h"

static void
drop(struct edition **place)
{
	struct edition *edition = *place;

	*place = edition->older;
	settings_free(edition->settings);
	free(edition);
}

void
editions_add(struct edition **newest, struct settings *settings)
{
	struct edition *edition = must_have(malloc(sizeof(*edition)));

	*edition = (struct edition){ settings, *newest != NULL ? (*newest)->serial + 1 : 1,
		.older = *newest };
	*newest = edition;
	for (struct edition **place = &edition->older; *place != NULL;) {
		if ((*place)->pass_count == 0)
			drop(place);
		else
			place = &(*place)->older;
	}
}

void
editions_free(struct edition **newest)
{
	while (*newest != NULL)
		drop(newest);
}
