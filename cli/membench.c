// cli/membench.c: `hwprof membench`.
#include "machine/membench/membench.h"
#include "cli/messages.h"
#include "cli/output.h"

static struct error *choose_parts(const struct options *options, bool parts[PART_COUNT])
{
	static const char *const names[PART_COUNT] = { "bandwidth", "latency", "loaded", "nodes" };

	for (size_t i = 0; i < options->operand_count; i++) {
		size_t part;

		TRY(choose_word(options->operands[i], "benchmark", names, PART_COUNT, &part));
		parts[part] = true;
	}
	return NULL;
}

static struct error *run(int argc, char **argv)
{
	SCOPED(options_deinit) struct options options = { 0 };
	struct membench_settings settings = { 0 };
	struct output output = standard_output();
	const struct option_spec specs[] = {
		{ "cpu", 'C', "CPUS", "Run a thread on each of these (one on each core)",
		  option_text, &settings.cpus },
		{ "size", 0, "SIZE", "Each array, and the largest working set (beyond the caches)",
		  option_size, &settings.size },
		{ "duration", 0, "TIME", "Time each benchmark for about this long (1.5s)",
		  option_duration, &settings.duration },
		{ "vector", 0, "NAME", "avx512, avx, sse2 or neon (the widest that runs)",
		  option_text, &settings.vector },
	};

	options_add(&options, specs);
	output_add_format_option(&output, &options);
	options_parse(&options, &membench_command, argc, argv);
	TRY(choose_parts(&options, settings.parts));
	return membench_run(&settings, &all_diagnostics, &output);
}

const struct command membench_command = {
	.name = "membench",
	.summary = "Measure the bandwidth and latency of memory",
	.usage = "[OPTIONS] [bandwidth] [latency] [loaded] [nodes]",
	.examples = "  hwprof membench\n"
		    "  hwprof membench bandwidth -C 0-7 --size 2G\n"
		    "  hwprof membench latency nodes --format json\n",
	.run = run,
};
