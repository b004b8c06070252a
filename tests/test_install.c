// `make install` and what it installs: manual pages, completion, and the marker library.
#include <stdio.h>

#include "tests/support/stacks.h"

#define PREFIX "'stage/my tools'"
#define ON_PATH "PATH=$PWD/" PREFIX "/bin:$PATH; "
#define BASH_COMPLETION "/usr/share/bash-completion/bash_completion"

// Runs make on the build under test. -o keeps make from rebuilding it.
static void make(const char *target)
{
	shell("stage=$PWD/stage; cd \"$TESTS/..\"; "
	      "build=$(realpath --relative-to=. \"${HWPROF%%/*}\"); MAKEFLAGS= "
	      "make -o $build/hwprof BUILD=$build DESTDIR=$stage PREFIX='/my tools' %s",
	      target);
}

TEST(the_installed_program_profiles)
{
	make("install");
	shell("cc -O2 -o wordfreq $TESTS/../demo/wordfreq.c");
	shell(ON_PATH "hwprof record -g ./wordfreq");
	assert_contains(shell(ON_PATH "hwprof report --sort sym").out, "edit_distance");
}

TEST(the_installed_program_finds_the_library_that_it_preloads)
{
	need_ptrace();
	make("install");
	assert_contains(shell(ON_PATH "hwprof record --sampler ptrace cat /proc/self/maps").out,
			"/my tools/lib/hwprof/libhwprof-preload.so");
	assert_contains(shell(ON_PATH "hwprof record --heap cat /proc/self/maps").out,
			"/my tools/lib/hwprof/libhwprof-heap.so");
}

TEST(a_program_builds_and_runs_with_the_installed_markers)
{
	make("install");
	// pkg-config's answers cannot hold a space.
	shell("mv " PREFIX " moved; export PKG_CONFIG_PATH=$PWD/moved/lib/pkgconfig; "
	      "echo '#include <likwid.h>\n#include <hwprof.h>\n"
	      "int main(void) { return hwprof_is_active(); }' >app.c && "
	      "cc -o app app.c $(pkg-config --cflags --libs hwprof-likwid) && ./app");
	assert_contains(shell("ldd app").out, "/moved/");
}

TEST(uninstall_removes_all_and_only_what_was_installed)
{
	make("install");
	shell("cd " PREFIX " && test -s share/doc/hwprof/NOTICES && "
	      "test -s share/doc/hwprof/docs/reference/record.md && touch bin/other "
	      "share/man/man1/other.1");
	make("uninstall");
	assert_string_equal(shell("find stage ! -type d -printf '%%f\n' | sort").out,
			    "other\nother.1\n");
	assert_string_equal(shell("find stage -name '*hwprof*'").out, "");
}

TEST(each_manual_page_says_what_the_help_says)
{
	need_program("groff");
	make("install");
	const char *pages = shell("ls " PREFIX "/share/man/man1 | sed -n 's/^hwprof-//p'").out;
	char command[32];

	assert_contains(pages, "record.1\n");
	for (int used; sscanf(pages, " %31[a-z].1%n", command, &used) == 1; pages += used) {
		struct outcome page = shell("groff -man -ww -Tascii -P-cbou " PREFIX
					    "/share/man/man1/hwprof-%s.1 | tr -d ' \n'",
					    command);
		const char *help =
			shell("$HWPROF %s --help | sed -n '/^Options:/,$p' | tr -d ' \n`' | "
			      "sed 's/Options:/OPTIONS/; s/Examples:/EXAMPLES/'",
			      command)
				.out;

		assert_string_equal(page.err, "");
		assert_contains(page.out, help);
	}
}

// What has been typed, and its only completion.
static const struct {
	const char *typed, *rest;
} completions[] = {
	{ "hwprof rec", "ord" },
	{ "hwprof help ann", "otate" },
	{ "hwprof record --off", "-cpu" },
	{ "hwprof record -e cpu-clock,minor-f", "aults" },
	{ "hwprof record --call-graph dw", "arf" },
	{ "hwprof record --sampler pt", "race" },
	{ "hwprof record -go sa", "ved.data" },
	{ "hwprof stat -M ipc,topd", "own" },
	{ "hwprof report --sort dso,srcl", "ine" },
	{ "hwprof diff --sort=dso,sysc", "all" },
	{ "hwprof report -g --format js", "on" },
	{ "hwprof export --format fir", "efox" },
	{ "hwprof report --input=sa", "ved.data" },
	{ "hwprof report -n sa", "ved.data" },
	{ "hwprof membench lat", "ency" },
	{ "hwprof record -g -F 99 sha256s", "um" },
	{ "hwprof stat --event=cs:u -- hwprof rep", "ort" },
	{ "hwprof record -o x hwprof report --no-dem", "angle" },
};

TEST(bash_completes)
{
	skip_unless("test -r " BASH_COMPLETION, "bash-completion");
	need_perf_events(); // Only events that open are offered.
	make("install");
	shell("touch saved.data");
	for (size_t i = 0; i < ARRAY_SIZE(completions); i++) {
		const char *typed = completions[i].typed;
		const char *word = typed + strlen(typed);

		while (!strchr(" =:", word[-1]))
			word--;
		// The words are split as bash would split them.
		struct outcome offered =
			shell(ON_PATH "COMP_LINE='%s' bash -c '. " BASH_COMPLETION "; . \"$0\"; "
				      "COMP_POINT=${#COMP_LINE}; COMP_WORDS=($(sed \"s/[=:]/ & "
				      "/g\" <<<$COMP_LINE)); "
				      "COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _hwprof hwprof; "
				      "printf \"%%s\\n\" \"${COMPREPLY[@]}\"' " PREFIX
				      "/share/bash-completion/completions/hwprof | sort -u",
			      typed);

		assert_string_equal(offered.out, until_test_ends(mem_printf("%s%s\n", word,
									    completions[i].rest)));
	}
}

TEST(zsh_completes)
{
	const char *typed = "", *expected = "";

	need_program("zsh");
	need_perf_events(); // Only events that open are offered.
	make("install");
	shell("touch saved.data");
	for (size_t i = 0; i < ARRAY_SIZE(completions); i++) {
		typed = until_test_ends(mem_printf("%s '%s'", typed, completions[i].typed));
		expected = until_test_ends(mem_printf("%s%s%s \n", expected, completions[i].typed,
						      completions[i].rest));
	}
	assert_string_equal(shell(ON_PATH
				  "timeout 120 zsh -f $TESTS/programs/press_tab.zsh $PWD/" PREFIX
				  "/share/zsh/site-functions %s",
				  typed)
				    .out,
			    expected);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		IN_SCRATCH(the_installed_program_profiles),
		IN_SCRATCH(the_installed_program_finds_the_library_that_it_preloads),
		IN_SCRATCH(a_program_builds_and_runs_with_the_installed_markers),
		IN_SCRATCH(uninstall_removes_all_and_only_what_was_installed),
		IN_SCRATCH(each_manual_page_says_what_the_help_says),
		IN_SCRATCH(bash_completes),
		IN_SCRATCH(zsh_completes),
	};

	return RUN_TESTS(tests, argc, argv);
}
