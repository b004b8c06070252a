// The recorder's pipeline, fed with made-up observations.
#include <fcntl.h>
#include <malloc.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "record/pipeline/address_space.h"
#include "record/pipeline/pipeline.h"
#include "record/pipeline/processes.h"
#include "tests/support/sketch.h"
#include "tests/support/stacks.h"

struct bench {
	int fd;
	struct writer *writer;
	struct pipeline *pipeline;
	uint64_t time;
};

static struct bench bench_open(size_t segment_size)
{
	static const struct trace_event event = { .name = "cycles" };
	struct bench bench = { .fd = open("hwprof.data", O_WRONLY | O_CREAT, 0600) };

	bench.writer = writer_create(bench.fd);
	bench.pipeline = pipeline_create(&(struct pipeline_setup){
		.writer = bench.writer,
		.arch = &ARCH_NATIVE,
		.capture = { CAPTURE_ELSEWHERE, .kallsyms = "kallsyms" },
		.run = { .id = 1, .planned = 1 },
		.events = &event,
		.event_count = 1,
		.segment_size = segment_size,
	});
	return bench;
}

static void bench_close(struct bench *bench)
{
	assert_no_error(pipeline_finish(bench->pipeline, &(struct trace_end){ 0 },
					&(struct run_totals){ 0 }));
	pipeline_destroy(bench->pipeline);
	writer_destroy(bench->writer);
	fd_close(&bench->fd);
}

static void observe(struct bench *bench, uint32_t pid, struct observation observed)
{
	observed.pid = pid;
	observed.tid = observed.tid ?: pid;
	observed.time = bench->time += NS_PER_MS;
	assert_no_error(pipeline_observe(bench->pipeline, &observed));
}

static void map(struct bench *bench, uint32_t pid, const char *path)
{
	observe(bench, pid,
		(struct observation){ OBSERVED_MAPPING,
				      .mapping = { 0x10000, 0x10000, .path = path, .fd = -1 } });
}

static void sample(struct bench *bench, uint32_t pid, uint64_t offset, uint64_t period)
{
	observe(bench, pid,
		(struct observation){ OBSERVED_SAMPLE,
				      .sample = { .ip = 0x10000 + offset, .period = period } });
}

TEST(a_fork_copies_an_exec_clears_and_a_mapping_replaces)
{
	struct bench bench = bench_open(0);

	map(&bench, 1, "/first");
	observe(&bench, 2, (struct observation){ OBSERVED_FORK, .fork = { 1, 1 } });
	map(&bench, 1, "/second");
	sample(&bench, 2, 0, 30);
	sample(&bench, 1, 0, 20);
	observe(&bench, 2, (struct observation){ OBSERVED_NAME, .name = { "new", true } });
	sample(&bench, 2, 0, 10);
	bench_close(&bench);
	assert_string_equal(report_rows("--sort dso", "dso", "period"),
			    "first=30 second=20 [unknown]=10");
}

TEST(segments_change_no_total)
{
	struct bench bench = bench_open(50);

	for (uint32_t pid = 1; pid <= 2; pid++) {
		observe(&bench, pid,
			(struct observation){ OBSERVED_NAME,
					      .name = { pid == 1 ? "one" : "two", true } });
		map(&bench, pid, pid == 1 ? "/first" : "/second");
	}
	for (uint64_t i = 0; i < 3000; i++)
		sample(&bench, 1 + (i % 3 == 0), i, 1);
	bench_close(&bench);
	assert_true(atoi(shell("grep -ao HWc hwprof.data | wc -l").out) > 500);
	assert_string_equal(report_rows("--sort comm", "comm", "samples"), "one=2000 two=1000");
	assert_string_equal(report_rows("--sort dso", "dso", "samples"), "first=2000 second=1000");
	assert_lacks(shell("\"$HWPROF\" report").err, "damaged");
}

static size_t memory_after_processes(struct bench *bench, uint32_t first, uint32_t count)
{
	for (uint32_t pid = first; pid < first + count; pid++) {
		AUTO(free) char *path = mem_printf("/program-%u", pid);

		observe(bench, pid, (struct observation){ OBSERVED_FORK, .fork = { 1, 1 } });
		map(bench, pid, path);
		sample(bench, pid, pid % 4096, 1);
		observe(bench, pid, (struct observation){ .kind = OBSERVED_EXIT });
		observe(bench, pid, (struct observation){ .kind = OBSERVED_NOTHING });
	}
	struct mallinfo2 heap = mallinfo2();

	return heap.uordblks + heap.hblkhd;
}

TEST(memory_stops_growing_as_processes_come_and_go)
{
	struct bench bench = bench_open(4000);
	size_t early = memory_after_processes(&bench, 2, 10000);
	size_t late = memory_after_processes(&bench, 10002, 50000);

	bench_close(&bench);
	skip_if(!early, "glibc's allocator");
	assert_between((double)late / early, 0.5, 1.5);
}

TEST(an_address_space_agrees_with_a_map_of_every_byte)
{
	enum {
		SIZE = 2000
	};
	SCOPED(address_space_clear) struct address_space space = { 0 };
	uint64_t seed = 8, offsets[2 * SIZE] = { 0 };

	for (uint64_t round = 1; round <= 3000; round++) {
		uint64_t start = random_next(&seed) % SIZE,
			 end = start + random_next(&seed) % (round % 500 ? 6 : SIZE);

		address_space_map(
			&space,
			(struct mapping){ .start = start, .end = end, .offset = round * 1000 });
		for (uint64_t address = start; address < end; address++)
			offsets[address] = round * 1000 + address - start;
		for (uint64_t address = 0; address < ARRAY_SIZE(offsets); address++) {
			const struct mapping *found = address_space_find(&space, address);

			assert_int_equal(found ? mapping_offset_of(found, address) : 0,
					 offsets[address]);
		}
	}
}

TEST(a_copy_of_an_address_space_changes_by_itself)
{
	SCOPED(address_space_clear) struct address_space parent = { 0 };
	SCOPED(address_space_clear) struct address_space child = { 0 };

	for (uint64_t i = 1000; i--;)
		address_space_map(&parent, (struct mapping){ 10 * i, 10 * i + 10, .time = 1 });
	address_space_copy(&parent, &child);
	address_space_map(&child, (struct mapping){ 5, 5005, .time = 2 });
	address_space_map(&parent, (struct mapping){ 9000, 9001, .time = 3 });
	for (uint64_t address = 0; address < 10000; address++) {
		assert_int_equal(address_space_find(&parent, address)->time,
				 address == 9000 ? 3 : 1);
		assert_int_equal(address_space_find(&child, address)->time,
				 address >= 5 && address < 5005 ? 2 : 1);
	}
}

static void count_end(void *count, struct process *process)
{
	assert_true(process->exit_was_lost);
	++*(int *)count;
}

TEST(a_process_whose_exit_was_lost_is_forgotten)
{
	const uint32_t self = getpid(), gone = 1 << 23; // Above the kernel's highest pid.
	int ends = 0;
	SCOPED(processes_deinit) struct processes processes = { count_end, .context = &ends };

	processes_fork(&processes, (struct task){ self, self }, (struct task){ gone, gone }, 1);
	processes_get(&processes, gone + 1);
	processes_end_missing(&processes, 2);
	processes_end_missing(&processes, 3); // Their own records could still come.
	assert_int_equal(ends, 0);
	processes_end_missing(&processes, UINT64_MAX);
	processes_forget_ended(&processes, UINT64_MAX);
	assert_int_equal(ends, 2);
	assert_int_equal(processes.by_pid.count, 1);
	assert_int_equal(processes.threads.count, 1);
}

#define KERNEL UINT64_C(0xffffffff81000000)

// In the kernel, where `outer` has called `middle`, and that `inner`.
static const char *precise_stack(uint64_t ip)
{
	const uint64_t chain[] = { KERNEL + 0x110, KERNEL + 0x210, KERNEL + 0x310 };
	struct bench bench = bench_open(0);

	shell("printf 'ffffffff81000%%s00 T %%s\\n' 0 _text 1 inner 2 middle 3 outer 4 other 5 "
	      "_etext > kallsyms");
	observe(&bench, 1,
		(struct observation){
			OBSERVED_KERNEL_MAPPING,
			.mapping = { KERNEL, 0x1000, KERNEL, "[kernel.kallsyms]_text" } });
	observe(&bench, 1,
		(struct observation){
			OBSERVED_SAMPLE,
			.sample = { .mode = MODE_KERNEL,
				    .ip = KERNEL + ip,
				    .period = 1,
				    .kernel_chain = { (const uint8_t *)chain, sizeof(chain) },
				    .user.kind = USER_STACK_NONE } });
	bench_close(&bench);
	return strchr(folded(""), ';');
}

TEST(a_precise_kernel_sample_invents_no_call)
{
	assert_string_equal(precise_stack(0x108), ";outer_[k];middle_[k];inner_[k] 1\n");
	assert_string_equal(precise_stack(0x208), ";outer_[k];middle_[k] 1\n");
	assert_string_equal(precise_stack(0x408),
			    ";outer_[k];middle_[k];inner_[k];[missing frames];other_[k] 1\n");
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		IN_SCRATCH(a_fork_copies_an_exec_clears_and_a_mapping_replaces),
		IN_SCRATCH(segments_change_no_total),
		IN_SCRATCH(memory_stops_growing_as_processes_come_and_go),
		IN_SCRATCH(an_address_space_agrees_with_a_map_of_every_byte),
		IN_SCRATCH(a_copy_of_an_address_space_changes_by_itself),
		IN_SCRATCH(a_process_whose_exit_was_lost_is_forgotten),
		IN_SCRATCH(a_precise_kernel_sample_invents_no_call),
	};

	return RUN_TESTS(tests, argc, argv);
}
