// Go programs: stacks that cross the runtime's system stack, and where the function table lies.
#include "symbolize/go_table.h"
#include "tests/support/stacks.h"

#define RECORD "\"$HWPROF\" record -e cpu-clock "
#define MAIN "runtime.goexit;runtime.main;main.main;"

static void build_go(const char *source)
{
	need_program("go");
	shell("GOCACHE=$PWD/cache go build -o app \"$TESTS/%s\"", source);
}

static void assert_crosses(const char *options, const char *work, const char *frames, double least)
{
	shell(RECORD "-g %s ./app %s", options, work);
	const char *stacks = folded("");

	// The runtime's own threads take a share that grows with the machine's load.
	assert_between(weight_of(stacks, frames) / weight_of(stacks, "runtime.goexit"), least, 1);
	assert_between(share_of(stacks, "[truncated]"), 0, 0.1);
}

static void assert_crosses_each_switch(const char *options)
{
	build_go("programs/system_stack.go");
	assert_crosses(options, "c", MAIN "main.callC;runtime.cgocall;runtime.asmcgocall;c_leaf",
		       0.8);
	assert_crosses(options, "clock", MAIN "main.readClock;time.Now", 0.8);
	assert_crosses(options, "print",
		       MAIN "main.printStack;runtime.Stack;runtime.systemstack;runtime.traceback",
		       0.5);
	assert_crosses(options, "grow",
		       "runtime.goexit;main.recurse;runtime.morestack;runtime.newstack", 0.2);
}

TEST(bpf_leads_from_the_system_stack_to_the_goroutine)
{
	need_bpf_on_samples();
	assert_crosses_each_switch("--sampler perf");
	assert_crosses("--sampler perf -F 5000", "signal",
		       MAIN "main.raiseSignals;runtime.sigtramp;runtime.sigtrampgo", 0.002);
}

TEST(ptrace_leads_from_the_system_stack_to_the_goroutine)
{
	need_ptrace();
	assert_crosses_each_switch("--sampler ptrace");
}

TEST(without_the_goroutines_stack_a_stack_is_marked)
{
	need_perf_events();
	build_go("programs/system_stack.go");
	shell(RECORD "--call-graph dwarf,8192 ./app c");
	assert_between(share_of(folded(""), "[truncated];runtime.asmcgocall;c_leaf"), 0.8, 1);
}

TEST(frame_pointers_link_the_frames_of_go)
{
	need_perf_events();
	build_go("cases/go/app.go");
	shell(RECORD "--call-graph fp ./app");
	assert_contains(folded(""), MAIN "main.outer;main.leaf");
	assert_between(share_of(folded(""), "[missing frames]"), 0, 0.1);
}

static uint64_t text_start_in(const char *path)
{
	AUTO(elf_file_close) struct elf_file *file = elf_file_try_open(path, ELF_STAYS);

	assert_non_null(file);
	return go_table_read(file).text_start;
}

TEST(the_table_is_found_inside_another_section)
{
	build_go("cases/go/app.go");
	shell("objcopy --rename-section .gopclntab=.data.rel.ro app merged");
	assert_int_not_equal(text_start_in("app"), 0);
	assert_int_equal(text_start_in("merged"), text_start_in("app"));
}

// Gives a program of any version the layout of Go 1.26, with another start of its text.
TEST(the_start_of_the_text_is_taken_from_the_module)
{
	build_go("cases/go/app.go");
	shell("objcopy --dump-section .gopclntab=table --dump-section .noptrdata=module app && "
	      "dd if=/dev/zero of=table bs=8 seek=3 count=1 conv=notrunc && "
	      "printf 'ABCDEFGH' | dd of=module bs=8 seek=22 conv=notrunc && "
	      "objcopy --update-section .gopclntab=table --update-section .noptrdata=module app && "
	      "objcopy --rename-section .go.module=.old --rename-section .noptrdata=.go.module "
	      "app");
	assert_int_equal(text_start_in("app"), 0x4847464544434241);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		IN_SCRATCH(bpf_leads_from_the_system_stack_to_the_goroutine),
		IN_SCRATCH(ptrace_leads_from_the_system_stack_to_the_goroutine),
		IN_SCRATCH(without_the_goroutines_stack_a_stack_is_marked),
		IN_SCRATCH(frame_pointers_link_the_frames_of_go),
		IN_SCRATCH(the_table_is_found_inside_another_section),
		IN_SCRATCH(the_start_of_the_text_is_taken_from_the_module),
	};

	return RUN_TESTS(tests, argc, argv);
}
