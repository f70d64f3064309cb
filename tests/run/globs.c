/* Wildcards in the four lists. */
#include "tests/support/world.h"

SCENARIO(globs, each_wildcard_matches_what_it_should)
{
	static const struct {
		const char *glob, *matched, *spared;
	} cases[] = {
		{ "star/*.pem", "star/{a,.hidden,'a b',}.pem", "star/{a.pem.txt,a.PEM,sub/a.pem}" },
		{ "one/?.key", "one/{a,é}.key", "one/{ab,}.key" },
		{ "set/[a-c]x", "set/{a,c}x", "set/{d,ab}x" },
		{ "deep/**/key", "deep/{,a/,a/.b/c/d/e/,node_modules/x/}key",
		    "deep/{a/monkey,keys}" },
		{ "mid/*/cfg", "mid/{a,.b}/cfg", "mid/{cfg,a/b/cfg}" },
		{ "dirs/s*", "dirs/{sa/file,sb/deep/file}", "dirs/t/sa" },
		{ "slash/s*/", "slash/sa/file", "slash/t/file" },
		{ "two/**/x/**/*.y", "two/{x/a,a/x/b/c}.y", "two/a/b.y" },
		{ "**/anywhere", "{,far/down/}anywhere", "far/nowhere" },
		{ "app/[id]", "'app/[id]/page' app/i/page", "app/x/page" },
	};
	static const char *const verbs[] = { "read", "write" };
	const char *matched = "", *spared = "";

	for (EACH(row, cases)) {
		matched = text("%s %s", matched, row->matched);
		spared = text("%s %s", spared, row->spared);
	}
	make_files(text("%s %s", matched, spared));
	for (EACH(verb, verbs)) {
		const char *options = "";

		for (EACH(row, cases))
			options = text("%s --deny-%s '%s'", options, *verb, row->glob);
		struct sandbox box = open_sandbox(options);

		check_cannot(&box, text("%s %s", *verb, matched));
		check_can(&box, text("%s %s", *verb, spared));
		close_sandbox(&box);
	}
}

SCENARIO(globs, work_in_all_four_lists)
{
	make_files("a/{cfg,other,b/key} ~/vaults/{coding-kb,diary}/ ~/docs/{a.md,a.txt,sub/b.md}");
	write_settings("{'filesystem': {'allowWrite': ['.', '~/vaults/*-kb'],"
		       " 'denyWrite': ['%s', '%s'], 'denyRead': ['~/do*'],"
		       " 'allowRead': ['~/docs/**/*.md']}}",
	    world_path("p/*/cfg"), world_path("p/**/key"));
	struct sandbox box = open_sandbox("");

	check_can(&box, "write a/other ~/vaults/coding-kb/new");
	check_cannot(&box, "write a/cfg a/b/key ~/vaults/{diary/new,new-kb} ~/docs/a.md");
	check_can(&box, "read a/cfg ~/docs/{a,sub/b}.md");
	check_cannot(&box, "read ~/docs/a.txt");
	close_sandbox(&box);
	check_equal(shell_ok("ls ~/vaults"), "coding-kb\ndiary\n");
}

SCENARIO(globs, a_literal_entry_is_no_glob)
{
	make_files("'a*' ab '{x,y}'");
	write_settings("{'filesystem': {'denyRead': [{'path': 'a*', 'literal': true},"
		       " {'path': '{x,y}', 'literal': true}]}}");
	struct sandbox box = open_sandbox("");

	check_cannot(&box, "read 'a*' '{x,y}'");
	check_can(&box, "read ab");
	close_sandbox(&box);
}

SCENARIO(globs, a_matched_link_denies_its_target_and_loops_do_no_harm)
{
	make_files("$T/out/{real,other} sub/");
	shell_ok("ln -s $T/out/real sub/a.pem && ln -s .. sub/up && ln -s nowhere sub/b.pem");
	struct sandbox box = open_sandbox("--deny-read '**/*.pem'");

	check_cannot(&box, "read sub/a.pem sub/up/sub/a.pem $T/out/real");
	check_can(&box, "read $T/out/other");
	close_sandbox(&box);
}

SCENARIO(globs, a_later_file_is_covered_only_in_place_of_a_match_or_below_one)
{
	make_files("old.pem keys.d/");
	struct sandbox box = open_sandbox("--deny-read '*.pem' --deny-read '*.d'");

	make_files("later.pem keys.d/later");
	shell_ok("sed -i s/dummy/saved/ old.pem");
	await_cannot(&box, "read old.pem keys.d/later");
	check_can(&box, "read later.pem");
	check_can(&box, "write own.pem");
	close_sandbox(&box);
}

SCENARIO(globs, thousands_of_matches_are_all_denied)
{
	shell_ok("mkdir d{1..20} && for file in d{1..20}/{1..100}.pem; do echo dummy >$file; done");
	struct sandbox box = open_sandbox("--deny-read '**/*.pem'");

	check_cannot(&box, "read d{1..20}/{1..100}.pem");
	check_can(&box, "write d{1..20}/new");
	close_sandbox(&box);
}
