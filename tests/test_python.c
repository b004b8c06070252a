// Python's frames, from real interpreters: Debian's, and each $TEST_RUNTIMES/python-*/bin/python3.
#include <unistd.h>

#include "tests/support/stacks.h"

#define PYTHON "/usr/bin/python3 "
#define PROGRAMS "\"$TESTS\"/programs/python/"
#define RECORD "\"$HWPROF\" record -g "
#define WITH_BPF "--sampler perf "
#define WITH_LIBRARY "--sampler ptrace "
#define WITH_TRACER "--sampler ptrace --no-inherit "

// The milliseconds that each scene runs. The ptrace sampler needs several of the kernel's ticks.
#define BRIEFLY "12 "
#define LONGER "90 "
#define LONGEST "150 " // The tracer lowers its rate where its samples are costly.

static void prepare(void)
{
	need_program(PYTHON);
	shell("cp " PROGRAMS "*.py . && chmod a+r *.py");
}

static void need_both_samplers(void)
{
	need_bpf_on_samples();
	need_ptrace();
	prepare();
}

// Every stack that Python wrote down was sampled, with each file and line, and no other was.
static void assert_scenes(const char *options, const char *python, const char *scenes)
{
	shell("rm -f expected.json && " RECORD "%s %s -S scenes.py %s", options, python, scenes);

	const char *faults = shell(PYTHON "-S compare.py").out;

	if (*faults)
		fail_msg("%s%s:\n%s", options, python, faults);
}

static void assert_all_of(const char *stacks, const char *part, const char *whole)
{
	assert_true(weight_of(stacks, part) > 0);
	assert_between(weight_of(stacks, whole) / weight_of(stacks, part), 0.95, 1);
}

static void assert_native_frames_are_in_order(void)
{
	const char *stacks = folded("--no-inline");

	assert_all_of(stacks, "callback;spin", "_start;Py_RunMain;callback;ffi_call;spin");
	assert_true(weight_of(stacks, "callback;spin;ffi_call") == 0);
	assert_all_of(stacks, "deflate", "spin;deflate");
}

TEST(bpf_gives_the_stacks_that_python_gives)
{
	need_bpf_on_samples();
	prepare();
	assert_scenes(WITH_BPF, PYTHON, BRIEFLY);
	assert_native_frames_are_in_order();
}

TEST(the_library_gives_the_stacks_that_python_gives)
{
	need_ptrace();
	prepare();
	assert_scenes(WITH_LIBRARY, PYTHON, LONGER);
	assert_native_frames_are_in_order();
}

TEST(the_tracer_gives_the_stacks_that_python_gives)
{
	need_ptrace();
	prepare();
	assert_scenes(WITH_TRACER, PYTHON, LONGEST "methods callback threads");
	assert_native_frames_are_in_order();
}

// One a line.
static char *other_pythons(const char *versions)
{
	const char *list = until_test_ends(
		mem_printf("ls \"${TEST_RUNTIMES:?}\"/python-%s/bin/python3", versions));

	skip_unless(list, "other Pythons in $TEST_RUNTIMES");
	return (char *)shell("%s", list).out;
}

TEST(other_versions_give_the_stacks_that_they_give)
{
	need_both_samplers();
	for (char *rest = other_pythons("*"); *rest;) {
		const char *python = strsep(&rest, "\n");

		assert_scenes(WITH_BPF, python, BRIEFLY);
		assert_scenes(WITH_LIBRARY, python, LONGER "threads");
	}
}

// Up to 3.10 each frame of the eval loop must be known, also in the part that has lost its name.
TEST(an_older_version_may_be_stripped)
{
	need_bpf_on_samples();
	need_program("strip");
	prepare();

	char *rest = other_pythons("3.10");
	const char *python = strsep(&rest, "\n");

	shell("mkdir bin && strip -o bin/python3 %s && ln -s \"$(dirname %s)/../lib\" lib", python,
	      python);
	assert_scenes(WITH_BPF, "bin/python3", BRIEFLY "generators rare_paths");
}

TEST(a_frame_that_a_perf_map_names_shows_once)
{
	need_bpf_on_samples();
	prepare();

	char *rest = other_pythons("3.13");

	shell(RECORD "%s -X perf hot.py", strsep(&rest, "\n"));

	const char *folder = until_test_ends(get_current_dir_name());
	const char *leaf = until_test_ends(mem_printf("py::leaf:%s/hot.py", folder));
	const char *stacks = folded("--no-inline");

	assert_between(share_of(stacks, until_test_ends(mem_printf("_start;py::outer:%s/hot.py;%s",
								   folder, leaf))),
		       0.7, 1);
	assert_true(weight_of(stacks, until_test_ends(mem_printf("%s;leaf", leaf))) == 0);
}

static void assert_embedded(const char *link_options)
{
	shell("cc -O2 -s -o embedder " PROGRAMS "embedder.c %s", link_options);
	shell(RECORD WITH_BPF "./embedder hot.py");
	assert_between(share_of(folded("--no-inline"), "__libc_start_main;outer;leaf"), 0.5, 1);
	shell(RECORD WITH_LIBRARY "./embedder hot.py");
	assert_between(share_of(folded("--no-inline"), "__libc_start_main;outer;leaf"), 0.5, 1);
}

TEST(an_embedded_python_may_be_shared_loaded_later_or_static)
{
	need_both_samplers();
	skip_unless("pkg-config python3-embed", "libpython3-dev");
	assert_embedded("$(pkg-config --libs python3-embed)");
	assert_embedded("-DLIBRARY=\\\"libpython$(pkg-config --modversion python3-embed).so\\\"");
	// This one has no symbols at all.
	assert_embedded(
		"-no-pie -l:libpython$(pkg-config --modversion python3-embed).a -lm -lz -lexpat");
}

TEST(a_second_copy_of_the_interpreter_changes_nothing)
{
	need_both_samplers();
	skip_unless("pkg-config python3-embed", "libpython3-dev");
	assert_scenes(WITH_BPF, PYTHON, BRIEFLY "second_copy");
	assert_scenes(WITH_TRACER, PYTHON, LONGEST "second_copy");
}

// Each has ended before the recorder gets to its samples.
TEST(short_processes_keep_their_names)
{
	const char *samplers[] = { WITH_BPF, WITH_LIBRARY };

	need_both_samplers();
	shell("printf '%%s\\n' 'import os, time' 'def brief(end):' ' while time.thread_time() < "
	      "end: pass' "
	      "'brief(time.thread_time() + 0.01); os._exit(0)' >brief.py");
	for (size_t i = 0; i < ARRAY_SIZE(samplers); i++) {
		shell(RECORD "%s sh -c 'for i in $(seq 10); do " PYTHON "-S brief.py; done'",
		      samplers[i]);

		const char *stacks = folded("--no-native");

		assert_between(weight_of(stacks, "brief"), 0.05e9, 0.2e9);
		assert_true(weight_of(stacks, "brief") >
			    20 * weight_of(stacks, "[unknown];[unknown]"));
	}
}

TEST(a_stack_past_the_limit_keeps_its_inner_frames_and_says_so)
{
	need_bpf_on_samples();
	prepare();
	shell(RECORD PYTHON "-c 'import sys; sys.argv[1:] = [100]; sys.setrecursionlimit(9999)\n"
			    "import scenes; scenes.recursion(3000)'");
	assert_all_of(folded("--no-inline"), "spin", "_start;[unknown];recursion;recursion;spin");
}

static void assert_waits(const char *options)
{
	const char *stacks = folded(until_test_ends(mem_printf("--event off-cpu %s", options)));

	assert_true(weight_of(stacks, "_start;serve;nap") > 0.02e9);
	assert_true(weight_of(stacks, "listen;Event.wait;Condition.wait") > 0.02e9);
	assert_true(weight_of(stacks, "serve;listen") + weight_of(stacks, "listen;nap") == 0);
}

TEST(waits_have_their_frames)
{
	const char *samplers[] = { WITH_BPF, WITH_LIBRARY, WITH_TRACER };

	need_both_samplers();
	for (size_t i = 0; i < ARRAY_SIZE(samplers); i++) {
		shell(RECORD "--off-cpu %s" PYTHON "waiter.py", samplers[i]);
		assert_waits("");
	}
}

#define AWAIT_ROUNDS(count)                                                    \
	"timeout 60 sh -c ': >rounds; until test $(wc -l <rounds) -ge " #count \
	"; do sleep 0.02; done'"

// `start` is put before the interpreter, and `record` is given the pid of what that starts.
static struct outcome attach(const char *start, const char *record)
{
	return shell("rm -f end; : >rounds; chmod a+w rounds; %s" PYTHON
		     "waiter.py repeats & " AWAIT_ROUNDS(1) "; %s -p $! " AWAIT_ROUNDS(
			     3) "; status=$?; : >end; wait $! && exit $status",
		     start, record);
}

TEST(a_process_that_runs_in_a_container_has_its_frames)
{
	need_bpf_on_samples();
	skip_unless("unshare --pid --mount --fork --mount-proc true",
		    "the right to make namespaces");
	prepare();
	attach("unshare --pid --mount --fork --mount-proc ", RECORD "--off-cpu");
	assert_between(share_of(folded("--event cpu-clock"), "_start;serve;work"), 0.8, 1);
	assert_waits("");
}

#define SAYS_WHY "sampling with ptrace to capture Python's frames"

TEST(an_ordinary_user_gets_them_with_no_option)
{
	need_root_and_paranoid(2);
	need_ptrace();
	prepare();
	assert_contains(shell(RECORD_AS_NOBODY PYTHON "hot.py").err, SAYS_WHY);
	assert_between(share_of(folded("--no-inline"), "_start;outer;leaf"), 0.5, 1);

	shell("echo '#!/usr/bin/env python3' >tool && chmod a+rx tool");
	assert_contains(shell(RECORD_AS_NOBODY "./tool").err, SAYS_WHY);
	assert_contains(shell(RECORD_AS_NOBODY "sh -c 'cd .; env A=1 " PYTHON "-S tool'").err,
			SAYS_WHY);
	assert_lacks(shell(RECORD_AS_NOBODY "ls " PYTHON).err, SAYS_WHY);
	shell(RECORD_AS_NOBODY "--sampler perf " PYTHON "hot.py");
	assert_contains(shell("\"$HWPROF\" report").err, "as root or with `--sampler ptrace`");
}

TEST(an_ordinary_user_gets_them_from_a_running_process)
{
	need_root_and_paranoid(2);
	need_attaching();
	skip_if(try_shell("grep -v 0 /proc/sys/kernel/yama/ptrace_scope").status == 0,
		"Yama to be off");
	prepare();
	assert_contains(attach("setpriv --reuid=65534 --regid=65534 --clear-groups ",
			       until_test_ends(mem_printf(RECORD_AS_NOBODY)))
				.err,
			SAYS_WHY);
	assert_between(share_of(folded("--no-inline"), "_start;serve;work"), 0.6, 1);
}

TEST(allocations_have_their_frames)
{
	need_ptrace();
	prepare();
	shell("\"$HWPROF\" record --heap " PYTHON "-c 'import time\n"
	      "def grow(): time.sleep(0.1); return bytearray(50 << 20)\ngrow()'");
	assert_between(share_of(folded("--event allocated"), "_start;grow"), 0.7, 1);
}

static void assert_refused(const char *version, const char *reason)
{
	build_program("python/other_version",
		      until_test_ends(mem_printf("-rdynamic -DVERSION=%s", version)));

	const char *said = shell(RECORD "sh -c 'python/other_version; python/other_version'").err;

	assert_contains(said, reason);
	assert_lacks(strstr(said, reason) + 1, reason);
	assert_between(share_of(folded("--no-inline"), "_start;main;PyEval_EvalFrameEx"), 0.5, 1);
}

TEST(an_unknown_build_gets_native_stacks_and_one_note)
{
	need_perf_events();
	shell("mkdir python");
	assert_refused("0x036300f0",
		       "has only native frames: it is CPython 3.99, and hwprof knows 3.9");
	assert_refused("0x030c00b1", "it is an alpha or a beta of CPython 3.12");
	assert_refused("0x030d00f0", "it is CPython 3.13 with an unusual layout");
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		IN_SCRATCH(bpf_gives_the_stacks_that_python_gives),
		IN_SCRATCH(the_library_gives_the_stacks_that_python_gives),
		IN_SCRATCH(the_tracer_gives_the_stacks_that_python_gives),
		IN_SCRATCH(other_versions_give_the_stacks_that_they_give),
		IN_SCRATCH(an_older_version_may_be_stripped),
		IN_SCRATCH(a_frame_that_a_perf_map_names_shows_once),
		IN_SCRATCH(an_embedded_python_may_be_shared_loaded_later_or_static),
		IN_SCRATCH(a_second_copy_of_the_interpreter_changes_nothing),
		IN_SCRATCH(short_processes_keep_their_names),
		IN_SCRATCH(a_stack_past_the_limit_keeps_its_inner_frames_and_says_so),
		IN_SCRATCH(waits_have_their_frames),
		IN_SCRATCH(a_process_that_runs_in_a_container_has_its_frames),
		IN_SCRATCH(an_ordinary_user_gets_them_with_no_option),
		IN_SCRATCH(an_ordinary_user_gets_them_from_a_running_process),
		IN_SCRATCH(allocations_have_their_frames),
		IN_SCRATCH(an_unknown_build_gets_native_stacks_and_one_note),
	};

	return RUN_TESTS(tests, argc, argv);
}
