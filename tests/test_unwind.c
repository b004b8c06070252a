// The unwinder at every instruction of a single-stepped program, against libunwind on the same
// stack copy, and against the calls that the program was seen to make.
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/stacks.h"
#include "tests/support/tracee.h"
#include "unwind/libunwind_step.h"
#include "unwind/rules.h"
#include "unwind/unwinder.h"

enum {
	MAX_SHOWN = 8,
	NEAREST_CALLERS = 2,
};

struct call {
	uint64_t return_address, sp;
};

typedef VECTOR(struct call) call_list; // In progress, outermost first.

struct verdict {
	size_t steps, complete, wrong, compared, disputed;
};

struct setup {
	const char *compiler, *program, *flags; // By default gcc, and programs/stepped.c.
	const char *argument;
	bool with_libunwind, hides_unwind_data;
};

static void follow_calls(const struct tracee *tracee, const struct registers *before,
			 call_list *calls)
{
	const struct registers *now = &tracee->registers;
	uint64_t link = now->value[ARCH_NATIVE.return_address];
	bool is_new = link == before->pc + 4;

	if (!ARCH_NATIVE.has_link_register) {
		memcpy(&link, tracee->stack, sizeof(link));
		is_new = now->value[ARCH_NATIVE.sp] == before->value[ARCH_NATIVE.sp] - 8;
	}
	if (is_new && link - before->pc - 1 < MAX_CALL_SIZE && now->pc - before->pc > MAX_CALL_SIZE)
		vector_push(calls, (struct call){ link, before->value[ARCH_NATIVE.sp] });
	else if (calls->count && now->pc == vector_last(calls)->return_address &&
		 now->value[ARCH_NATIVE.sp] == vector_last(calls)->sp)
		calls->count--;
}

static bool matches_calls(const call_list *calls, const stack_frame_list *frames)
{
	for (size_t i = 1; i < frames->count && i <= calls->count; i++) {
		if (frames->items[i].address != calls->items[calls->count - i].return_address)
			return false;
	}
	return true;
}

static void ask_libunwind(const struct unwind_target *target, struct registers registers,
			  const stack_frame_list *frames, struct verdict *verdict)
{
	// Frames further out were among the nearest at an earlier step.
	for (size_t i = 1; i < frames->count && i <= NEAREST_CALLERS; i++) {
		if (libunwind_step(target, i > 1, &registers) != STEP_DONE)
			return;
		registers.pc = ARCH_NATIVE.strip_signature(registers.pc);
		verdict->disputed += registers.pc != frames->items[i].address;
	}
	verdict->compared++;
}

static void show_wrong_stack(const struct tracee *tracee, const stack_frame_list *frames)
{
	print_message("wrong:");
	vector_each (frame, frames)
		print_message(" %s", tracee_name(tracee, frame->address));
	print_message("\n");
}

static void start(struct tracee *tracee, const char *argument)
{
	// Nothing but its unwind data tells that the resolver's last jump leaves its frame.
	char *environment[] = { tracee->hides_unwind_data ? (char *)"LD_BIND_NOW=1" : NULL, NULL };
	int status;

	tracee->pid = fork();
	if (!tracee->pid) {
		if (ptrace(PTRACE_TRACEME, 0, 0, 0) == 0)
			execve("./stepped", (char *[]){ (char *)"stepped", (char *)argument, NULL },
			       environment);
		_exit(1);
	}
	waitpid(tracee->pid, &status, 0);
	skip_unless(WIFSTOPPED(status) ? "true" : "false", "ptrace");
	ptrace(PTRACE_CONT, tracee->pid, 0, 0);
	waitpid(tracee->pid, &status, 0);
	assert_int_equal(WSTOPSIG(status), SIGSTOP);
	tracee_read_maps(tracee);
}

static struct verdict run_steps(struct setup setup)
{
	const char *compiler = setup.compiler ? setup.compiler : "gcc";
	struct tracee tracee = { .hides_unwind_data = setup.hides_unwind_data };
	SCOPED(vector_free) call_list calls = { 0 };
	struct verdict verdict = { 0 };
	int status;

	need_program(compiler);
	shell("%s -Wl,-z,lazy -o stepped \"$TESTS/programs/%s.c\" %s", compiler,
	      setup.program ? setup.program : "stepped", setup.flags);
	start(&tracee, setup.argument);
	do {
		SCOPED(vector_free) stack_frame_list frames = { 0 };
		struct registers before = tracee.registers;
		struct unwind_target target = tracee_sample(&tracee);

		follow_calls(&tracee, &before, &calls);
		verdict.steps++;
		verdict.complete +=
			unwind_stack(&target, tracee.registers, &frames) == ROOT_COMPLETE &&
			frames.count > calls.count;
		if (!matches_calls(&calls, &frames) && verdict.wrong++ < MAX_SHOWN)
			show_wrong_stack(&tracee, &frames);
		if (setup.with_libunwind)
			ask_libunwind(&target, tracee.registers, &frames, &verdict);
		ptrace(PTRACE_SINGLESTEP, tracee.pid, 0, 0);
		waitpid(tracee.pid, &status, 0);
	} while (WSTOPSIG(status) == SIGTRAP);
	tracee_kill(&tracee);
	assert_int_equal(WSTOPSIG(status), SIGUSR1);
	assert_true(verdict.steps > 500);
	assert_int_equal(verdict.wrong, 0);
	return verdict;
}

#define step_through(...) run_steps((struct setup){ __VA_ARGS__ })

static void assert_nearly_exact(struct verdict verdict)
{
	assert_between((double)verdict.complete / verdict.steps, 0.99, 1);
}

static void assert_exact(struct verdict verdict)
{
	assert_int_equal(verdict.complete, verdict.steps);
}

TEST(libunwind_agrees_at_every_instruction)
{
	// libunwind believes the faulty unwind data of aarch64's lazy binding.
	struct verdict verdict =
		step_through(.flags = ARCH_NATIVE.has_link_register ? "-O2 -Wl,-z,now" : "-O2",
			     .with_libunwind = true);

	assert_exact(verdict);
	assert_int_equal(verdict.disputed, 0);
	// libunwind gives up where a register that it needs has just been popped.
	assert_between((double)verdict.compared / verdict.steps, 0.9, 1);
}

TEST(unoptimised_code)
{
	assert_exact(step_through(.flags = "-O0"));
}

TEST(a_static_program)
{
	assert_exact(step_through(.flags = "-O2 -static"));
}

TEST(signed_return_addresses)
{
	skip_unless("grep -qw paca /proc/cpuinfo", "pointer authentication");
	assert_exact(step_through(.flags = "-O2 -mbranch-protection=standard"));
	assert_exact(step_through(.flags = "-O2 -mbranch-protection=pac-ret+leaf+b-key"));
}

TEST(debug_frame_only)
{
	assert_exact(
		step_through(.flags = "-O2 -g -fno-asynchronous-unwind-tables -fno-unwind-tables"));
}

TEST(lld_gives_its_stubs_no_unwind_data)
{
	need_program("ld.lld");
	assert_exact(step_through(.compiler = "clang", .flags = "-O2 -fuse-ld=lld"));
}

#define NO_TABLES "-O2 -fno-asynchronous-unwind-tables -fno-unwind-tables "
#define LIBRARIES "-O2 -lm -Wl,-z,now"

TEST(frame_pointers_only)
{
	assert_nearly_exact(step_through(.flags = NO_TABLES "-fno-omit-frame-pointer"));
}

TEST(neither_tables_nor_frame_pointers_nor_symbols)
{
	assert_nearly_exact(step_through(.flags = NO_TABLES "-fomit-frame-pointer -s"));
}

TEST(a_static_program_with_its_unwind_data_hidden)
{
	assert_nearly_exact(step_through(.flags = "-Os -static", .hides_unwind_data = true));
}

TEST(real_libraries)
{
	assert_exact(step_through(.program = "stepped_libraries", .flags = LIBRARIES));
}

TEST(real_libraries_with_their_unwind_data_hidden)
{
	assert_nearly_exact(step_through(.program = "stepped_libraries", .flags = LIBRARIES,
					 .hides_unwind_data = true));
}

TEST(the_frames_of_assembly)
{
	assert_exact(step_through(.program = "stepped_assembly", .flags = "-O2 -s"));
}

TEST(code_that_leaves_only_by_a_jump_through_a_register)
{
	assert_exact(step_through(.program = "stepped_jumps", .flags = "-O2 -s"));
}

TEST(a_jump_back_into_a_caller_gives_no_false_frame)
{
	step_through(.program = "stepped_jumps", .flags = "-O2 -s", .argument = "back");
}

TEST(generated_code_without_frame_pointers)
{
	assert_exact(
		step_through(.program = "stepped_assembly", .flags = "-O2", .argument = "copy"));
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		IN_SCRATCH(libunwind_agrees_at_every_instruction),
		IN_SCRATCH(unoptimised_code),
		IN_SCRATCH(a_static_program),
		IN_SCRATCH(signed_return_addresses),
		IN_SCRATCH(debug_frame_only),
		IN_SCRATCH(lld_gives_its_stubs_no_unwind_data),
		IN_SCRATCH(frame_pointers_only),
		IN_SCRATCH(neither_tables_nor_frame_pointers_nor_symbols),
		IN_SCRATCH(a_static_program_with_its_unwind_data_hidden),
		IN_SCRATCH(real_libraries),
		IN_SCRATCH(real_libraries_with_their_unwind_data_hidden),
		IN_SCRATCH(the_frames_of_assembly),
		IN_SCRATCH(code_that_leaves_only_by_a_jump_through_a_register),
		IN_SCRATCH(a_jump_back_into_a_caller_gives_no_false_frame),
		IN_SCRATCH(generated_code_without_frame_pointers),
	};

	return RUN_TESTS(tests, argc, argv);
}
