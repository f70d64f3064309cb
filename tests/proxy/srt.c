/* The link named srt. `./dev compare` runs the same table through the real one. */
#include "tests/support/world.h"

#define SRT "$FIXTURES/../libexec/weir/srt"

SCENARIO(srt, the_table_holds)
{
	check_contains(
	    shell_ok("python3 -IS $FIXTURES/srt_table.py weir " SRT), "rows as expected");
}

SCENARIO(srt, its_other_commands_are_refused_by_name)
{
	static const char *const words[] = { "proxy", "windows-install", "windows-uninstall" };

	for (EACH(word, words)) {
		const struct result result = shell(SRT " %s", *word);

		check_status(result, 1);
		check_contains(result.err, text("srt %s: ", *word));
		check_status(shell(SRT " -- %s", *word), 127);
	}
}
