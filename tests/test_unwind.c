// The unwinder at every instruction of a single-stepped program, against libunwind on the same
// stack copy, and against the calls that the program was seen to make.
#include <elf.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include "record/unwind/libunwind_step.h"
#include "record/unwind/rules.h"
#include "record/unwind/unwinder.h"
#include "tests/support/stacks.h"

struct image {
	uint64_t start, end, offset;
	struct binary *binary;
	struct rules *rules;
};

struct call {
	uint64_t return_address, sp;
};

struct tracee {
	pid_t pid;
	VECTOR(struct image) images;
	VECTOR(struct call) calls; // In progress, outermost first.
	struct registers registers;
	uint8_t stack[1 << 15];
};

struct verdict {
	size_t steps, complete, wrong, compared, disputed;
};

static void add_image(struct tracee *tracee, const char *line)
{
	struct image image = { 0 };
	char access[5], path[256];

	if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %*s %*s %255s", &image.start,
		   &image.end, access, &image.offset, path) != 5 ||
	    access[2] != 'x')
		return;
	struct elf_file *file = strcmp(path, "[vdso]") == 0 ? binary_own_vdso()
							    : elf_file_try_open(path, ELF_STAYS);

	if (!file)
		return;
	image.binary = binary_create(file, &(struct debug_search){ .path = path });
	image.rules = rules_create(image.binary, &ARCH_NATIVE);
	vector_push(&tracee->images, image);
}

static bool find_code(void *context, uint64_t address, struct code *out)
{
	struct tracee *tracee = context;
	uint64_t in_file;

	vector_each (image, &tracee->images) {
		if (address >= image->start && address < image->end &&
		    elf_file_address_of(image->binary->file, address - image->start + image->offset,
					&in_file)) {
			*out = (struct code){ .rules = image->rules, .bias = address - in_file };
			return true;
		}
	}
	return false;
}

static struct unwind_target take_sample(struct tracee *tracee)
{
	struct user_regs_struct raw;
	struct registers *out = &tracee->registers;

	assert_int_equal(ptrace(PTRACE_GETREGSET, tracee->pid, NT_PRSTATUS,
				&(struct iovec){ &raw, sizeof(raw) }),
			 0);
#ifdef __x86_64__
	*out = (struct registers){ raw.rip,
				   0xffff,
				   { raw.rax, raw.rdx, raw.rcx, raw.rbx, raw.rsi, raw.rdi, raw.rbp,
				     raw.rsp, raw.r8, raw.r9, raw.r10, raw.r11, raw.r12, raw.r13,
				     raw.r14, raw.r15 } };
#else
	*out = (struct registers){ .pc = raw.pc, .known = UINT32_MAX };
	memcpy(out->value, raw.regs, sizeof(raw.regs));
	out->value[31] = raw.sp;
#endif
	uint64_t sp = out->value[ARCH_NATIVE.sp];
	// NOLINTNEXTLINE(performance-no-int-to-ptr): an address in the tracee.
	struct iovec local = { tracee->stack, sizeof(tracee->stack) },
		     remote = { (void *)sp, local.iov_len };
	ssize_t size = process_vm_readv(tracee->pid, &local, 1, &remote, 1, 0);

	assert_true(size > 0);
	return (struct unwind_target){ &ARCH_NATIVE, sp,	{ tracee->stack, size },
				       tracee,	     find_code, NULL,
				       NULL };
}

static void follow_calls(struct tracee *tracee, const struct registers *before)
{
	const struct registers *now = &tracee->registers;
	uint64_t link = now->value[ARCH_NATIVE.return_address];
	bool is_new = link != before->value[ARCH_NATIVE.return_address];

	if (!ARCH_NATIVE.has_link_register) {
		memcpy(&link, tracee->stack, sizeof(link));
		is_new = now->value[ARCH_NATIVE.sp] == before->value[ARCH_NATIVE.sp] - 8;
	}
	if (is_new && link - before->pc - 1 < MAX_CALL_SIZE && now->pc - before->pc > MAX_CALL_SIZE)
		vector_push(&tracee->calls, (struct call){ link, before->value[ARCH_NATIVE.sp] });
	else if (tracee->calls.count && now->pc == vector_last(&tracee->calls)->return_address &&
		 now->value[ARCH_NATIVE.sp] == vector_last(&tracee->calls)->sp)
		tracee->calls.count--;
}

static bool matches_calls(const struct tracee *tracee, const user_frame_list *frames)
{
	for (size_t i = 1; i < frames->count && i <= tracee->calls.count; i++) {
		if (frames->items[i].address !=
		    tracee->calls.items[tracee->calls.count - i].return_address)
			return false;
	}
	return true;
}

static void ask_libunwind(const struct unwind_target *target, struct registers registers,
			  const user_frame_list *frames, struct verdict *verdict)
{
	for (size_t i = 1; i < frames->count; i++) {
		if (libunwind_step(target, i > 1, &registers) != STEP_DONE)
			return;
		verdict->disputed += registers.pc != frames->items[i].address;
	}
	verdict->compared++;
}

static void start(struct tracee *tracee)
{
	int status;

	tracee->pid = fork();
	if (!tracee->pid) {
		if (ptrace(PTRACE_TRACEME, 0, 0, 0) == 0)
			execle("./stepped", "stepped", NULL, (char *[]){ NULL });
		_exit(1);
	}
	waitpid(tracee->pid, &status, 0);
	skip_unless(WIFSTOPPED(status) ? "true" : "false", "ptrace");
	ptrace(PTRACE_CONT, tracee->pid, 0, 0);
	waitpid(tracee->pid, &status, 0);
	assert_int_equal(WSTOPSIG(status), SIGSTOP);

	char *maps =
		(char *)read_whole(until_test_ends(mem_printf("/proc/%d/maps", tracee->pid))).data;

	while (maps)
		add_image(tracee, strsep(&maps, "\n"));
}

static void finish(struct tracee *tracee)
{
	kill(tracee->pid, SIGKILL);
	waitpid(tracee->pid, NULL, 0);
	vector_each (image, &tracee->images) {
		rules_destroy(image->rules);
		binary_destroy(image->binary);
	}
	vector_free(&tracee->images);
	vector_free(&tracee->calls);
}

static struct verdict step_through(const char *compiler, const char *flags, bool with_libunwind)
{
	struct tracee tracee = { 0 };
	struct verdict verdict = { 0 };
	int status;

	need_program(compiler);
	shell("%s -Wl,-z,lazy %s -o stepped \"$TESTS/programs/stepped.c\"", compiler, flags);
	start(&tracee);
	do {
		SCOPED(vector_free) user_frame_list frames = { 0 };
		struct registers before = tracee.registers;
		struct unwind_target target = take_sample(&tracee);

		follow_calls(&tracee, &before);
		verdict.steps++;
		verdict.complete +=
			unwind_stack(&target, tracee.registers, &frames) == ROOT_COMPLETE &&
			frames.count > tracee.calls.count;
		verdict.wrong += !matches_calls(&tracee, &frames);
		if (with_libunwind)
			ask_libunwind(&target, tracee.registers, &frames, &verdict);
		ptrace(PTRACE_SINGLESTEP, tracee.pid, 0, 0);
		waitpid(tracee.pid, &status, 0);
	} while (WSTOPSIG(status) == SIGTRAP);
	finish(&tracee);
	assert_int_equal(WSTOPSIG(status), SIGUSR1);
	assert_true(verdict.steps > 500);
	assert_int_equal(verdict.wrong, 0);
	return verdict;
}

static void assert_exact(struct verdict verdict)
{
	assert_int_equal(verdict.complete, verdict.steps);
}

TEST(libunwind_agrees_at_every_instruction)
{
	struct verdict verdict = step_through("gcc", "-O2", true);

	assert_exact(verdict);
	assert_int_equal(verdict.disputed, 0);
	// libunwind gives up where a register that it needs has just been popped.
	assert_between((double)verdict.compared / verdict.steps, 0.9, 1);
}

TEST(unoptimised_code)
{
	assert_exact(step_through("gcc", "-O0", false));
}

TEST(a_static_program)
{
	assert_exact(step_through("gcc", "-O2 -static", false));
}

TEST(debug_frame_only)
{
	assert_exact(step_through(
		"gcc", "-O2 -g -fno-asynchronous-unwind-tables -fno-unwind-tables", false));
}

TEST(lld_gives_its_stubs_no_unwind_data)
{
	need_program("ld.lld");
	assert_exact(step_through("clang", "-O2 -fuse-ld=lld", false));
}

TEST(frame_pointers_only_never_skip_a_caller)
{
	struct verdict verdict = step_through(
		"gcc",
		"-O2 -fno-omit-frame-pointer -fno-asynchronous-unwind-tables -fno-unwind-tables",
		false);

	assert_true(verdict.complete > 0);
}

TEST(with_neither_the_stack_ends_early_but_is_right)
{
	struct verdict verdict = step_through(
		"gcc",
		"-O2 -fomit-frame-pointer -fno-asynchronous-unwind-tables -fno-unwind-tables",
		false);

	assert_true(verdict.complete < verdict.steps);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		IN_SCRATCH(libunwind_agrees_at_every_instruction),
		IN_SCRATCH(unoptimised_code),
		IN_SCRATCH(a_static_program),
		IN_SCRATCH(debug_frame_only),
		IN_SCRATCH(lld_gives_its_stubs_no_unwind_data),
		IN_SCRATCH(frame_pointers_only_never_skip_a_caller),
		IN_SCRATCH(with_neither_the_stack_ends_early_but_is_right),
	};

	return RUN_TESTS(tests, argc, argv);
}
