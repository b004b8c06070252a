// `hwprof membench`: that it does the work it claims. Its speed is judged in bench/.
#include <limits.h>
#include <sched.h>

#include "base/clock.h"
#include "machine/membench/buffer.h"
#include "machine/membench/chart.h"
#include "machine/membench/chase.h"
#include "machine/membench/stream.h"
#include "machine/membench/thread_group.h"
#include "tests/support/needs.h"
#include "tests/support/sketch.h"

#define QUICK "membench --size 1M --duration 0.02 "

enum {
	ARRAY_BYTES = 256 << 10,
};

static double real_at(const json_t *answer, const char *list, size_t index, const char *key)
{
	return json_number_value(
		json_object_get(json_array_get(json_object_get(answer, list), index), key));
}

static struct error *run_stream(kernel_loop *const *loops, struct bandwidth *out)
{
	SCOPED(vector_free) cpu_list cpus = { 0 };
	SCOPED(membench_buffer_unmap) struct membench_buffer buffer = { 0 };

	cpus_own(&cpus);
	TRY(membench_buffer_map(stream_memory_size(ARRAY_BYTES), ANY_NODE, &buffer));
	cpus.count = cpus.count < 3 ? cpus.count : 3;
	struct stream_job job = { &cpus, loops, KERNEL_COPY, buffer.data, ARRAY_BYTES, NS_PER_MS };

	return stream_measure(&job, out);
}

TEST(every_loop_that_runs_here_is_right)
{
	static const char *const names[] = { "avx512", "avx", "sse2", "neon" };
	struct bandwidth rates[KERNEL_COUNT];
	unsigned tried = 0;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		const struct kernel_set *set;
		AUTO(error_free) struct error *absent = kernels_choose(names[i], &set);

		for (enum stores stores = 0; !absent && stores < STORES_COUNT; stores++, tried++)
			assert_no_error(run_stream(set->loops[stores], rates));
	}
	assert_true(tried >= STORES_COUNT);
}

static void skip_last_element(double *out, const double *x, const double *y, size_t count)
{
	for (size_t i = 0; i + 1 < count; i++)
		out[i] = x[i] + KERNEL_SCALAR * y[i];
}

TEST(validation_catches_one_skipped_element)
{
	const struct kernel_set *widest;
	struct bandwidth rates[KERNEL_COUNT];

	assert_no_error(kernels_choose(NULL, &widest));
	struct kernel_set broken = *widest;

	broken.loops[STORES_ORDINARY][KERNEL_TRIAD] = skip_last_element;
	assert_error(run_stream(broken.loops[STORES_ORDINARY], rates), "validation failed");
}

TEST(threads_that_share_a_cpu_say_so)
{
	int cpu = sched_getcpu(), twice[] = { cpu, cpu };
	SCOPED(membench_buffer_unmap) struct membench_buffer buffer = { 0 };
	const struct kernel_set *widest;
	struct bandwidth rates[KERNEL_COUNT];

	assert_no_error(kernels_choose(NULL, &widest));
	assert_no_error(membench_buffer_map(stream_memory_size(ARRAY_BYTES), ANY_NODE, &buffer));
	struct stream_job job = { .cpus = &(cpu_list){ .items = twice, .count = 2 },
				  .loops = widest->loops[STORES_ORDINARY],
				  .memory = buffer.data,
				  .array_size = ARRAY_BYTES,
				  .duration = 20 * NS_PER_MS };

	assert_no_error(stream_measure(&job, rates));
	assert_true(rates[KERNEL_TRIAD].was_disturbed);
}

TEST(a_chain_is_one_cycle_without_a_stride)
{
	for (size_t lines = 64; lines < 5000; lines = lines * 3 + 1) {
		char *memory = until_test_ends(mem_array(lines, 64));
		char *start = chain_link(memory, lines * 64, 64).at, *at = start;
		size_t steps = 0, repeated_strides = 0;
		ptrdiff_t stride = 0;

		do {
			char *next = *(char **)at;

			repeated_strides += next - at == stride;
			stride = next - at;
			at = next;
		} while (++steps <= lines && at != start);
		assert_int_equal(steps, lines);
		assert_between(repeated_strides, 0, 5);
	}
}

static void note_cpu(struct thread_group *thread_group, size_t rank, void *cpus)
{
	thread_group_barrier(thread_group);
	((int *)cpus)[rank] = sched_getcpu();
}

TEST(a_thread_group_is_pinned_and_runs_whole_or_not_at_all)
{
	SCOPED(vector_free) cpu_list cpus = { 0 };

	cpus_own(&cpus);
	int *seen = until_test_ends(mem_array(cpus.count + 1, sizeof(*seen)));

	assert_no_error(thread_group_run(&cpus, note_cpu, seen));
	assert_memory_equal(seen, cpus.items, cpus.count * sizeof(*seen));

	seen[0] = -1;
	vector_push(&cpus, 16000);
	assert_error(thread_group_run(&cpus, note_cpu, seen), "CPU 16000");
	assert_int_equal(seen[0], -1);
}

TEST(the_chart_marks_where_a_cache_ends)
{
	struct latency_point points[] = { { 4096, 1 }, { 6144, 1 }, { 8192, 4 } };
	struct latency_level level = { .name = "L1d", .size = 7000 };
	struct latency_curve curve = { .points = { .items = points, .count = 3 },
				       .levels = { .items = &level, .count = 1 } };
	struct output output = { .file = fopen("chart", "w"), .faint = "", .plain = "" };

	chart_draw(&curve, &output);
	fclose(output.file);
	assert_string_equal(shell("cat chart").out, "    ns   L1d\n"
						    "     4 ┤   ┊██\n"
						    "     2 ┤   ┊██\n"
						    "     1 ┤███┊██\n"
						    "       └┬─────\n"
						    "        4 KiB\n");
}

static void print_note(void *file, enum note_kind kind, const char *text)
{
	assert_int_equal(kind, NOTE_WARNING);
	fputs(text, file);
}

TEST(a_cache_as_slow_as_memory_is_flagged)
{
	struct latency_level levels[] = {
		{ "L2", 1 << 20, { .ns = 5 } },
		{ "L3", 32 << 20, { .ns = 160 } },
		{ "memory", 0, { .ns = 190 } },
	};
	struct diagnostics diagnostics = { print_note, fopen("notes", "w") };

	latency_check_levels(&(struct latency_curve){ .levels = { .items = levels, .count = 3 } },
			     &diagnostics);
	fclose(diagnostics.context);
	assert_contains(shell("cat notes").out, "L3 seems little faster than memory");
	assert_lacks(shell("cat notes").out, "L2");
}

TEST(runs_every_part_in_every_format)
{
	need_two_cpus();
	const json_t *answer = hwprof_json(QUICK "-C 0,1");

	for (size_t i = 0; i < (size_t)STORES_COUNT * KERNEL_COUNT; i++)
		assert_between(real_at(answer, "bandwidth", i, "mean_mb_per_second"), 1,
			       real_at(answer, "bandwidth", i, "mb_per_second") * 1.001);
	assert_int_equal(real_at(answer, "latency", 16, "bytes"), 1 << 20);
	assert_true(real_at(answer, "latency", 16, "ns") > 0);
	assert_true(real_at(answer, "loaded", 0, "mb_per_second") == 0);
	assert_true(real_at(answer, "loaded", 5, "ns") > 0);
	assert_true(real_at(answer, "nodes", 0, "mb_per_second") > 0);

	assert_contains(shell("$HWPROF " QUICK "-C 0,1 --format csv").out,
			"bandwidth,4,kernel,triad");
	struct outcome table = shell("$HWPROF " QUICK "-C 0,1");

	assert_contains(table.out, "Latency by working set");
	assert_contains(table.out, "Latency from node to node");
	assert_lacks(table.out, "\nmemory "); // The chain is too short to get there.
	assert_contains(table.err, "STREAM's rules");
}

TEST(one_cpu_makes_no_load)
{
	struct outcome all = shell("$HWPROF " QUICK "-C %d", sched_getcpu());

	assert_contains(all.err, "needs two cores");
	assert_lacks(all.out, "Load, MB/s");
	assert_int_equal(try_shell("$HWPROF " QUICK "loaded -C %d", sched_getcpu()).status, 1);
}

// Synthetic: CPU 0 on node 0 and CPU 1 on node 77, each with 100 MiB of cache.
static void make_two_nodes(void)
{
	shell("put() { mkdir -p $(dirname $1); echo \"$2\" >$1; }; s=sys/devices/system;"
	      "put $s/cpu/online 0-1;"
	      "for n in 0 1; do mask=$((n + 1)); c=$s/cpu/cpu$n;"
	      " put $c/topology/physical_package_id $n; put $c/topology/core_id 0;"
	      " put $c/topology/core_siblings $mask; put $c/topology/thread_siblings $mask;"
	      " c=$c/cache/index0; put $c/level 2; put $c/type Unified;"
	      " put $c/size 102400K; put $c/shared_cpu_map $mask;"
	      " put $s/node/node$((n * 77))/cpumap $mask; done");
}

TEST(a_node_out_of_reach_has_a_reason_and_no_figures)
{
	need_two_cpus();
	need_mbind();
	make_two_nodes();
	struct outcome outcome = shell("HWPROF_SYSROOT=$PWD $HWPROF " QUICK
				       "nodes | sed -E 's/ +[0-9,.]+ +unk/ N unk/'");

	assert_contains(outcome.err, "no figures for node 77: cannot bind memory");
	assert_contains(outcome.out, "0        77\n0 N unknown\n77 N unknown\n");
}

TEST(arrays_outgrow_all_the_caches_but_not_the_container)
{
	need_two_cpus();
	make_two_nodes();
	shell("mkdir -p sys/fs/cgroup && echo 536870912 >sys/fs/cgroup/memory.max");
	struct outcome outcome = try_shell("HWPROF_SYSROOT=$PWD $HWPROF membench");

	assert_int_equal(outcome.status, 1);
	assert_contains(outcome.err, "2.34 GiB is too much of the 512 MiB"); // 3 x 4 x 200 MiB
}

TEST(only_membench_advises_a_smaller_size)
{
	SCOPED(membench_buffer_unmap) struct membench_buffer buffer = { 0 };
	AUTO(error_free) struct error *chosen = membench_buffer_map(LONG_MAX, ANY_NODE, &buffer);
	AUTO(error_free) struct error *fixed = membench_buffer_map_small_pages(LONG_MAX, &buffer);

	assert_contains(chosen->message, "--size");
	assert_contains(fixed->message, "too much");
	assert_lacks(fixed->message, "--size");
}

TEST(refuses_wrong_usage)
{
	static const char *const cases[][2] = {
		{ "latncy", "latency" },
		{ "-C 9999", "CPU 9999" },
		{ "--size 1K", "must be from" },
		{ "--size 65G", "must be from" },
		{ "--vector mmx", "no loops for" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct outcome outcome = try_shell("$HWPROF membench %s", cases[i][0]);

		assert_int_equal(outcome.status, 2);
		assert_contains(outcome.err, cases[i][1]);
	}
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		IN_SCRATCH(every_loop_that_runs_here_is_right),
		IN_SCRATCH(validation_catches_one_skipped_element),
		IN_SCRATCH(threads_that_share_a_cpu_say_so),
		IN_SCRATCH(a_chain_is_one_cycle_without_a_stride),
		IN_SCRATCH(a_thread_group_is_pinned_and_runs_whole_or_not_at_all),
		IN_SCRATCH(the_chart_marks_where_a_cache_ends),
		IN_SCRATCH(a_cache_as_slow_as_memory_is_flagged),
		IN_SCRATCH(runs_every_part_in_every_format),
		IN_SCRATCH(one_cpu_makes_no_load),
		IN_SCRATCH(a_node_out_of_reach_has_a_reason_and_no_figures),
		IN_SCRATCH(arrays_outgrow_all_the_caches_but_not_the_container),
		IN_SCRATCH(only_membench_advises_a_smaller_size),
		IN_SCRATCH(refuses_wrong_usage),
	};

	return RUN_TESTS(tests, argc, argv);
}
