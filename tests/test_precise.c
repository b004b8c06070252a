// Precise events, emulated: a program is single-stepped, and each sample pairs the address from a
// few instructions earlier with the registers and the stack, as each kind of CPU and kernel does.
#include <fcntl.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "os/procfs.h"
#include "record/proc_maps.h"
#include "tests/support/perf_pipe.h"
#include "tests/support/stacks.h"

#ifdef __x86_64__
enum {
	SAMPLES = 600,
	MOST_SKID = 7,
	STACK_WORDS = 128,
	REGISTER_MASK = 7 << 6, // The frame pointer, the stack pointer and the instruction pointer.
};

struct hardware {
	bool mixes_registers; // Or else they are all from the precise instant.
	bool has_chain;
};

static struct user_regs_struct step(pid_t pid, uint64_t count)
{
	struct user_regs_struct registers;

	while (count--) {
		assert_int_equal(ptrace(PTRACE_SINGLESTEP, pid, 0, 0), 0);
		waitpid(pid, NULL, 0);
	}
	assert_int_equal(ptrace(PTRACE_GETREGS, pid, 0, &registers), 0);
	return registers;
}

static pid_t start_stopped(void)
{
	pid_t pid = fork();

	if (!pid) {
		ptrace(PTRACE_TRACEME, 0, 0, 0);
		execl("./skidding", "skidding", NULL);
		_exit(1);
	}
	waitpid(pid, NULL, 0);
	ptrace(PTRACE_SETOPTIONS, pid, 0, PTRACE_O_EXITKILL);
	ptrace(PTRACE_CONT, pid, 0, 0);
	waitpid(pid, NULL, 0);
	step(pid, 100);
	return pid;
}

static void write_mappings(FILE *pipe, pid_t pid)
{
	char *maps = until_test_ends(proc_maps_read(pid));
	struct observed_mapping line;

	for (const char *text; (text = strsep(&maps, "\n"));) {
		if (proc_maps_is_executable(text) && proc_maps_parse(text, &line))
			perf_pipe_mapping(pipe, line.path, line.address, line.size, line.offset,
					  true);
	}
}

static void append(byte_buffer *body, struct bytes words)
{
	buffer_append(body, words.data, words.size);
}

static void write_sample(FILE *pipe, pid_t pid, struct hardware hardware, uint64_t *seed)
{
	SCOPED(vector_free) byte_buffer body = { 0 };
	struct user_regs_struct early = step(pid, 1 + random_next(seed) % 5);
	struct user_regs_struct late = step(pid, random_next(seed) % MOST_SKID);
	const struct user_regs_struct *given = hardware.mixes_registers ? &late : &early;
	uint64_t stack[STACK_WORDS];
	size_t size = procfs_read_memory(pid, given->rsp, stack, sizeof(stack));

	append(&body, WORDS(1, early.rip, PIPE_TASK(7), 0));
	append(&body, hardware.has_chain ? WORDS(2, PERF_CONTEXT_USER, late.rip) : WORDS(0));
	append(&body,
	       WORDS(PERF_SAMPLE_REGS_ABI_64, given->rbp, given->rsp, early.rip, sizeof(stack)));
	buffer_append(&body, stack, sizeof(stack));
	append(&body, WORDS(size));
	perf_pipe_record(pipe, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, buffer_bytes(&body));
}

static const char *emulate(struct hardware hardware, const char *flags)
{
	uint64_t seed = 1;

	build_program("skidding", flags);

	FILE *pipe = perf_pipe_open("perf.data");
	pid_t pid = start_stopped();

	perf_pipe_event(pipe, 1, "cycles:pp",
			(struct perf_event_attr){ .precise_ip = 2,
						  .sample_type = PERF_SAMPLE_CALLCHAIN |
								 PERF_SAMPLE_REGS_USER |
								 PERF_SAMPLE_STACK_USER,
						  .sample_regs_user = REGISTER_MASK });
	write_mappings(pipe, pid);
	for (int i = 0; i < SAMPLES; i++)
		write_sample(pipe, pid, hardware, &seed);
	fclose(pipe);
	kill(pid, SIGKILL);
	waitpid(pid, NULL, 0);
	return folded("perf.data");
}

#define START ":7;_start;__libc_start_main;__libc_start_call_main;main;"

// Frames may be missing where the stack says so, but each one that is shown must be true.
static bool is_true(const char *line)
{
	static const char *const paths[] = { START "left;small;", START "left;large;",
					     START "right;middle;tiny;" };
	const char *frames = until_test_ends(mem_printf("%s;", line));
	const char *mark = strchr(frames, '[');
	size_t known = mark ? (size_t)(mark - frames) : strlen(frames);

	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		if (strncmp(paths[i], frames, known) == 0 &&
		    (!mark || strstr(paths[i] + known - 1, strchr(mark, ';'))))
			return true;
	}
	return false;
}

static void assert_true_stacks(struct hardware hardware, double least_with_callers)
{
	static const char *const builds[] = { "-fomit-frame-pointer", "-fno-omit-frame-pointer" };

	need_ptrace();
	for (size_t i = 0; i < ARRAY_SIZE(builds); i++) {
		const char *stacks = emulate(hardware, builds[i]);
		char *rest = until_test_ends(mem_strdup(stacks));

		for (char *line; (line = strsep(&rest, "\n")) && *line;) {
			*strrchr(line, ' ') = '\0';
			if (!is_true(line))
				fail_msg("%s has a false stack: %s", builds[i], line);
		}
		print_message("%s: %.1f%% have their callers\n", builds[i],
			      100 * share_of(stacks, "_start"));
		assert_between(share_of(stacks, "_start"), least_with_callers, 1);
	}
}

TEST(an_earlier_address_is_not_unwound_with_later_registers)
{
	assert_true_stacks((struct hardware){ .mixes_registers = true, .has_chain = true }, 0.95);
}

TEST(registers_that_fit_are_kept)
{
	assert_true_stacks((struct hardware){ .has_chain = true }, 0.8);
}

TEST(without_a_chain_what_does_not_fit_is_marked)
{
	assert_true_stacks((struct hardware){ .mixes_registers = true }, 0.3);
	assert_contains(shell("\"$HWPROF\" report perf.data").err, "did not fit their stack");
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		IN_SCRATCH(an_earlier_address_is_not_unwound_with_later_registers),
		IN_SCRATCH(registers_that_fit_are_kept),
		IN_SCRATCH(without_a_chain_what_does_not_fit_is_marked),
	};

	return RUN_TESTS(tests, argc, argv);
}
#else
int main(void)
{
	return 0; // Only x86 has precise events.
}
#endif
