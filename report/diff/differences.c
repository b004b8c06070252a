#include "report/diff/differences.h"

#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "profile/quality.h"

#define NOTABLE_LOAD 0.3
#define NOTABLE_SHARE_OF_CPUS 0.1
#define MIN_TIME_FOR_LOAD NS_PER_SECOND // The machine's time is counted in ticks.

enum trait {
	COMMAND,
	HOST,
	CPU,
	SAMPLER,
	SCOPE,
	RANKS,
	TRAITS
};

// Without the program's folder: two builds of a program have to be in different places.
static char *command_of(const struct trace_run *run)
{
	struct bytes command = run->command;
	size_t program = command.size ? strnlen((const char *)command.data, command.size) : 0;
	const uint8_t *slash = program ? memrchr(command.data, '/', program) : NULL;
	size_t folder = slash ? slash + 1 - command.data : 0;

	return text_command_line(slash ? (struct bytes){ slash + 1, command.size - folder }
				       : command);
}

// The first rank stands for its job, whose others may well be on other hosts.
static char *trait_of(const struct job *job, enum trait trait)
{
	const struct trace_run *run = &job->runs.items[0]->row;
	const char *texts[TRAITS] = {
		[HOST] = run->host,
		[CPU] = run->cpu_model,
		[SAMPLER] = run->sampler,
		[SCOPE] = run_sampled_name(job->runs.items[0]),
	};

	if (trait == RANKS)
		return mem_printf("%zu", job->ranks);
	return trait == COMMAND ? command_of(run) : mem_strdup(texts[trait] ? texts[trait] : "");
}

// How many CPUs other programs kept busy, on average; NAN if that is not known.
static double load_beside(const struct run_sets *run_sets, enum side side)
{
	double others = 0, elapsed = 0;

	for (size_t i = 0; i < run_sets->run_count[side]; i++) {
		const struct job *job = run_sets_run(run_sets, side, i);
		const struct trace_end *end = &job->runs.items[0]->end;
		uint64_t own;

		if (job->runs.count > 1 || !end->machine_time || !trace_cpu_time(end, &own))
			return NAN;
		others += (double)end->machine_time - own;
		elapsed += end->elapsed;
	}
	return elapsed < MIN_TIME_FOR_LOAD ? NAN : fmax(others / elapsed, 0);
}

// Neighbours slow a program through its caches and cores, even in CPU time.
static void warn_of_load(const struct run_sets *run_sets, const struct diagnostics *diagnostics)
{
	double before = load_beside(run_sets, BEFORE), after = load_beside(run_sets, AFTER);
	uint32_t cpus = run_sets_run(run_sets, BEFORE, 0)->runs.items[0]->row.cpu_count;

	if (fabs(after - before) > fmax(NOTABLE_LOAD, NOTABLE_SHARE_OF_CPUS * cpus))
		note(diagnostics, NOTE_WARNING,
		     "other programs kept %.1f CPUs busy before and %.1f after, which may explain "
		     "a change; `hwprof compare` runs both sides under the same load",
		     before, after);
}

void run_sets_warn_of_differences(const struct run_sets *run_sets, bool with_arguments,
				  const struct diagnostics *diagnostics)
{
	static const char *const names[TRAITS] = {
		"command line", "host", "CPU", "sampler", "what was sampled", "the number of ranks"
	};

	if (!run_sets->is_paired)
		warn_of_load(run_sets, diagnostics);
	for (enum trait trait = run_sets->commands_may_differ ? HOST : COMMAND; trait < TRAITS;
	     trait++) {
		AUTO(free) char *first = trait_of(run_sets_run(run_sets, BEFORE, 0), trait);

		vector_each (run, &run_sets->runs) {
			AUTO(free) char *other = trait_of(*run, trait);

			if (strcmp(first, other) == 0)
				continue;
			if (trait == COMMAND && !with_arguments) {
				note(diagnostics, NOTE_WARNING,
				     "the recordings differ in command line, "
				     "which may explain a change");
				break;
			}
			note(diagnostics, NOTE_WARNING,
			     "the recordings differ in %s, "
			     "which may explain a change: '%s' and '%s'",
			     names[trait], first, other);
			break;
		}
	}
}
