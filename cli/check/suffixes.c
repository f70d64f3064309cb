#include "cli/check/suffixes.h"

#include <dlfcn.h>
#include <libpsl.h>

#include "base/report.h"

#define LIBRARY "libpsl.so.5"

static void *
must_load(void *loaded)
{
	if (loaded == NULL)
		fatal("%s; install libpsl", dlerror());
	return loaded;
}

bool
is_public_suffix(const char *name)
{
	static __typeof__(psl_is_public_suffix2) *look_up;
	static const psl_ctx_t *list;

	if (list == NULL) {
		void *library = must_load(dlopen(LIBRARY, RTLD_NOW));
		__typeof__(psl_latest) *latest = must_load(dlsym(library, "psl_latest"));

		look_up = must_load(dlsym(library, "psl_is_public_suffix2"));
		list = latest(NULL);
		if (list == NULL)
			fatal(LIBRARY " finds no Public Suffix List; install publicsuffix");
	}
	return look_up(list, name, PSL_TYPE_ANY | PSL_TYPE_NO_STAR_RULE) != 0;
}
