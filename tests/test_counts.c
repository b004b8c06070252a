// The arithmetic and the layouts of `stat`, on readings that are made up or taken from published
// runs of perf.
#include <math.h>
#include <stdio.h>

#include "base/clock.h"
#include "stat/line.h"
#include "stat/print.h"
#include "stat/regions.h"
#include "tests/support/harness.h"

#define SECOND NS_PER_SECOND

static const struct event plain = { .scale = 1 };

static double value_of(const struct event *event, const struct counter_reading *readings,
		       size_t count)
{
	struct count sum = { 0 };

	for (size_t i = 0; i < count; i++)
		count_add(&sum, readings[i]);
	return count_value(&sum, event);
}

// Prints one run that has a reading for each event.
static const char *printed(const char *events, const struct counter_reading *readings,
			   uint64_t elapsed, struct layout layout)
{
	SCOPED(count_plan_deinit) struct count_plan plan = { 0 };
	SCOPED(aggregation_deinit) struct aggregation aggregation = { 0 };
	SCOPED(results_deinit)
	struct results results = { .plan = &plan, .aggregation = &aggregation };
	char *text;
	size_t size;

	assert_no_error(events_parse(events, &plan.events));
	vector_resize(&plan.refusals, plan.events.count);
	aggregation_locate(&aggregation, -1, -1);

	SCOPED(totals_deinit) struct totals totals = totals_create(1, plan.events.count, elapsed);

	for (size_t i = 0; i < plan.events.count; i++)
		count_add(totals_at(&totals, 0, i), readings[i]); // NOLINT(*CallAndMessage)
	results_add(&results, &totals);
	layout.out = open_memstream(&text, &size);
	stat_print_counts(&results, 0, &layout);
	fclose(layout.out);
	return until_test_ends(text);
}

static struct counter_reading whole(uint64_t value)
{
	return (struct counter_reading){ value, SECOND, SECOND };
}

TEST(an_idle_machine_has_perfs_figures)
{
	const struct counter_reading readings[] = { whole(87692260000), whole(441),
						    whole(13),		whole(2),
						    whole(25115021),	whole(28853592) };
	const char *text = printed("cpu-clock,cs,migrations,faults,cycles,instructions", readings,
				   10961122204, (struct layout){ .separator = "," });

	assert_string_equal(text, "87692.26,msec,cpu-clock,1000000000,100.00,8.000,CPUs utilized\n"
				  "441,,cs,1000000000,100.00,5.029,/sec\n"
				  "13,,migrations,1000000000,100.00,0.148,/sec\n"
				  "2,,faults,1000000000,100.00,0.023,/sec\n"
				  "25115021,,cycles,1000000000,100.00,0.000,GHz\n"
				  "28853592,,instructions,1000000000,100.00,1.15,insn per cycle\n");
}

TEST(a_busy_program_has_perfs_figures)
{
	const struct counter_reading readings[] = { whole(3566016640), whole(5690106496),
						    whole(2735477556), whole(42132948),
						    whole(2001520) };
	const char *text = printed("task-clock,cycles,instructions,cache-references,cache-misses",
				   readings, 5616 * NS_PER_MS, (struct layout){ 0 });

	assert_contains(text, "0.635 CPUs utilized\n");
	assert_contains(text, " 5,690,106,496      cycles ");
	assert_contains(text, "1.596 GHz\n");
	assert_contains(text, "0.48  insn per cycle\n");
	assert_contains(text, "4.75% of all cache refs\n");
}

TEST(a_multiplexed_count_is_scaled_and_marked)
{
	const struct counter_reading reading = { 96010077, 10 * SECOND, 6 * SECOND };
	const char *text = printed("bus-cycles", &reading, 10 * SECOND, (struct layout){ 0 });

	assert_contains(text, "160,016,795");
	assert_contains(text, "(60.00%)\n");
	assert_string_equal(printed("bus-cycles", &reading, 1, (struct layout){ .separator = ";" }),
			    "160016795;;bus-cycles;6000000000;60.00;;\n");
}

TEST(no_figure_comes_from_a_missing_count_or_another_scope)
{
	const struct counter_reading starved[] = { { 0, SECOND, 0 }, whole(100) };
	const struct counter_reading counted[] = { whole(100), whole(100) };
	const char *text = printed("cycles,instructions", starved, SECOND, (struct layout){ 0 });

	assert_contains(text, "<not counted>      cycles");
	assert_lacks(text, "per cycle");
	assert_lacks(printed("cycles:k,instructions:u", counted, SECOND, (struct layout){ 0 }),
		     "per cycle");
}

TEST(each_counter_is_scaled_by_its_own_share)
{
	const struct counter_reading readings[] = { { 1000, 100, 100 },
						    { 10, 100, 10 },
						    { 0, 50, 0 } };
	const struct counter_reading huge = { UINT64_C(1) << 62, 1000 * SECOND, 500 * SECOND };

	assert_between(value_of(&plain, readings, 2), 1099.99, 1100.01);
	assert_between(value_of(&plain, readings, 3), 1374.99, 1375.01);
	assert_true(isnan(value_of(&plain, readings + 2, 1)));
	assert_true(value_of(&plain, &huge, 1) == 0x1p63);
}

TEST(energy_is_in_joules)
{
	const struct event energy = { .scale = 0x1p-32 };
	const struct counter_reading reading = whole(5751615520768);

	assert_between(value_of(&energy, &reading, 1), 1339.145, 1339.155);
}

TEST(a_level_is_neither_subtracted_nor_summed)
{
	const struct event heat = { .scale = 1, .is_level = true };
	const struct counter_reading earlier = { 50, 10, 10 }, now = { 40, 20, 20 };
	const struct counter_reading cpus[] = { counter_reading_since(now, earlier, &heat),
						whole(60) };

	assert_true(value_of(&heat, cpus, 2) == 50);
	assert_int_equal(
		counter_reading_since((struct counter_reading){ 70, 20, 20 }, earlier, &plain)
			.value,
		20);
}

TEST(the_spread_is_the_standard_error_of_the_mean)
{
	struct average average = { 0 };

	average_add(&average, 76);
	average_add(&average, 78);
	assert_true(average.mean == 77);
	assert_between(average_spread(&average), 1.295, 1.305);
	average_add(&average, NAN);
	assert_true(isnan(average.mean));
}

TEST(threads_of_a_core_share_a_place_and_places_are_in_order)
{
	SCOPED(aggregation_deinit)
	struct aggregation aggregation = { .aggregation_mode = AGGREGATE_BY_CORE };
	SCOPED(vector_free) cpu_list cpus = { 0 };

	// Sockets alternate, and CPUs 4 to 7 are the second threads.
	shell("for i in $(seq 0 7); do d=sys/devices/system/cpu/cpu$i/topology; mkdir -p $d; "
	      "echo $((i %% 2)) > $d/physical_package_id; echo $((i / 2 %% 2)) > $d/core_id; done");
	assert_no_error(cpus_parse("0-7", &cpus));
	setenv("HWPROF_SYSROOT", ".", true);
	aggregation_add_cpus(&aggregation, &cpus);
	uint32_t sixth = aggregation_locate(&aggregation, -1, 6);

	unsetenv("HWPROF_SYSROOT");
	assert_int_equal(aggregation.all.count, 4);
	assert_int_equal(sixth, 1);
	assert_string_equal(aggregation.all.items[1].label, "S0-D0-C1");
	assert_string_equal(aggregation.all.items[2].label, "S1-D0-C0");
}

TEST(each_thread_of_a_region_is_scaled_by_its_own_share)
{
	const struct shared_region_count counts[] = { { 1000, SECOND, SECOND, 0 },
						      { 10, SECOND, SECOND / 10, 0 } };
	SCOPED(count_plan_deinit) struct count_plan plan = { 0 };
	SCOPED(regions_deinit) struct regions regions = { 0 };

	assert_no_error(events_parse("page-faults", &plan.events));
	vector_resize(&plan.refusals, plan.events.count);
	assert_no_error(regions_offer(&plan, &regions));
	for (size_t i = 0; i < ARRAY_SIZE(counts); i++) {
		struct shared_region_totals *totals = shared_region_totals_at(
			regions.shared_region, 1, regions.shared_region->totals_claimed++);

		totals->is_ready = totals->calls = 1;
		totals->counts[0] = counts[i];
	}
	regions_collect(&regions, false, NULL);
	assert_int_equal(regions_count(&regions, regions.totals.items, 0).sum, 1100);
	regions.shared_region->events[0].is_unscalable = true;
	assert_true(isnan(regions_count(&regions, regions.totals.items, 0).sum));
}

TEST(a_name_is_neither_a_formula_nor_two_fields)
{
	struct layout layout = { fopen("out", "w"), "_", .aggregation_mode = AGGREGATE_BY_THREAD };

	line_print(&(struct stat_line){ .aggregate = " =1_2", .event = "faults" }, &layout);
	fclose(layout.out);
	assert_contains((const char *)read_whole("out").data, "' =1.2_0_");
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		IN_SCRATCH(an_idle_machine_has_perfs_figures),
		IN_SCRATCH(a_busy_program_has_perfs_figures),
		IN_SCRATCH(a_multiplexed_count_is_scaled_and_marked),
		IN_SCRATCH(no_figure_comes_from_a_missing_count_or_another_scope),
		IN_SCRATCH(each_counter_is_scaled_by_its_own_share),
		IN_SCRATCH(energy_is_in_joules),
		IN_SCRATCH(a_level_is_neither_subtracted_nor_summed),
		IN_SCRATCH(the_spread_is_the_standard_error_of_the_mean),
		IN_SCRATCH(threads_of_a_core_share_a_place_and_places_are_in_order),
		cmocka_unit_test(each_thread_of_a_region_is_scaled_by_its_own_share),
		IN_SCRATCH(a_name_is_neither_a_formula_nor_two_fields),
	};

	return RUN_TESTS(tests, argc, argv);
}
