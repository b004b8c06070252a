#include "machine/check/check.h"

#include <errno.h>
#include <math.h>
#include <sched.h>
#include <string.h>

#include "base/printer.h"
#include "base/text.h"
#include "base/version.h"
#include "machine/check/expected.h"
#include "machine/check/measure.h"
#include "metrics/cpu_family.h"
#include "os/cpu_identity.h"
#include "os/host.h"

struct result {
	const struct expectation *expected;
	const char *core; // NULL unless there are several kinds.
	double value;
};

// What could not be checked for one reason.
struct omission {
	char *names, *reason;
};

struct checker {
	pmu_list pmus;
	struct loop_memory memory;
	const char *core;
	int cpu;
	VECTOR(struct result) results;
	VECTOR(struct omission) omissions;
};

static void checker_deinit(struct checker *checker)
{
	pmus_free(&checker->pmus);
	loop_memory_free(&checker->memory);
	vector_free(&checker->results);
	vector_each (omission, &checker->omissions) {
		free(omission->names);
		free(omission->reason);
	}
	vector_free(&checker->omissions);
}

static bool lists_name(const char *list, const char *name)
{
	AUTO(free) char *padded = mem_printf(" %s,", list ?: "");
	AUTO(free) char *item = mem_printf(" %s,", name);

	return strstr(padded, item);
}

static void omit(struct checker *checker, const char *name, const char *why)
{
	AUTO(free)
	char *reason =
		checker->core ? mem_printf("on %s, %s", checker->core, why) : mem_strdup(why);
	struct omission *omission = NULL;

	vector_each (known, &checker->omissions) {
		if (strcmp(known->reason, reason) == 0)
			omission = known;
	}
	if (!omission)
		omission = vector_push(&checker->omissions,
				       (struct omission){ .reason = TAKE(reason) });
	if (!lists_name(omission->names, name))
		text_append(&omission->names, ", ", name);
}

static void check_event(struct checker *checker, const struct expectation *expected)
{
	struct loop_setup setup = { expected->loop, &checker->memory, checker->cpu };
	double value = NAN;
	AUTO(error_free) struct error *err = measure_event(&setup, expected->name, &value);

	if (err)
		omit(checker, expected->name, err->message);
	else
		vector_push(&checker->results, (struct result){ expected, checker->core, value });
}

// Or SIZE_MAX.
static size_t find_metric(const struct metric_group *group, const char *name)
{
	for (size_t i = 0; i < metric_group_size(group); i++) {
		if (strcmp(metric_group_metric(group, i)->name, name) == 0)
			return i;
	}
	return SIZE_MAX;
}

// All from `first` up to `end` are of one group.
static struct error *check_group(struct checker *checker, const struct expectation *first,
				 const struct expectation *end)
{
	SCOPED(metric_group_deinit) struct metric_group group = { 0 };
	struct loop_setup setup = { LOOP_KINDS, &checker->memory, checker->cpu };
	double values[MAX_FORMULA_NAMES];

	TRY(metric_group_load(first->group, &group));
	for (const struct expectation *expected = first; expected < end; expected++) {
		size_t metric = find_metric(&group, expected->name);

		if (metric == SIZE_MAX)
			continue;
		if (setup.loop != expected->loop) {
			setup.loop = expected->loop;
			TRY(measure_group(&setup, first->group, &group, values));
		}
		AUTO(free) char *name = mem_printf("%s.%s", first->group, expected->name);

		if (isnan(values[metric]))
			omit(checker, name,
			     "an event that it needs is missing, or counted nothing");
		else
			vector_push(&checker->results,
				    (struct result){ expected, checker->core, values[metric] });
	}
	return setup.loop == LOOP_KINDS ? error_new("no loop suits its metrics on this CPU") : NULL;
}

static void check_all(struct checker *checker)
{
	for (const struct expectation *first = expectations, *end; first->name; first = end) {
		end = first + 1;
		if (!first->group) {
			check_event(checker, first);
			continue;
		}
		while (end->group && strcmp(end->group, first->group) == 0)
			end++;
		AUTO(error_free) struct error *err = check_group(checker, first, end);
		AUTO(error_free) struct error *no_pmu = err ? pmus_need_core(&checker->pmus) : NULL;

		if (err)
			omit(checker, first->group, (no_pmu ?: err)->message);
	}
}

// On the first of those CPUs that this process may use. An empty list allows any.
static void check_on(struct checker *checker, const cpu_list *cpus, const cpu_set_t *allowed)
{
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		cpu_set_t one;

		CPU_ZERO(&one);
		CPU_SET(cpu, &one);
		if (CPU_ISSET(cpu, allowed) && cpus_allow(cpus, cpu) &&
		    sched_setaffinity(0, sizeof(one), &one) == 0) {
			checker->cpu = cpu;
			check_all(checker);
			return;
		}
	}
	omit(checker, "everything", "hwprof may not run on any of the CPUs");
}

static struct error *check_each_kind_of_core(struct checker *checker)
{
	cpu_set_t allowed;

	if (sched_getaffinity(0, sizeof(allowed), &allowed))
		return error_system(errno, "cannot find a CPU to run on");
	vector_each (pmu, &checker->pmus) {
		SCOPED(events_free) event_list example = { 0 };

		if (!pmu->is_hybrid)
			continue;
		TRY(pmu_adopt(pmu, events_add(&example, pmu->name)));
		checker->core = pmu->name;
		check_on(checker, &example.items->cpus, &allowed);
	}
	if (!checker->core)
		check_on(checker, &(cpu_list){ 0 }, &allowed);
	return NULL;
}

static void print_machine(const struct checker *checker, struct printer *printer)
{
	struct cpu_identity cpu;
	AUTO(free) char *model = cpu_identify(&cpu) ? cpu_identity_text(&cpu) : NULL;
	AUTO(free) char *pmus = NULL;
	struct host host;

	host_describe(&host);
	vector_each (pmu, &checker->pmus) {
		if (pmu->is_core)
			text_append(&pmus, ", ", pmu->name);
	}
	printer_begin_record(printer, "machine", "Machine");
	printer_text(printer, "hwprof", "hwprof", HWPROF_VERSION);
	printer_text(printer, "kernel", "Kernel", host.names.release);
	printer_text(printer, "cpu", "CPU", *host.cpu_model ? host.cpu_model : NULL);
	printer_text(printer, "model", "Model", model);
	printer_text(printer, "family", "Family",
		     cpu_family_detect() ?: cpu_family_by_aliases(&checker->pmus) ?: "other");
	printer_text(printer, "core_pmus", "Core PMUs", pmus ?: "none");
	printer_field(printer, "smt", "SMT", TYPE_BOOL, cpu_cores_are_shared());
	printer_field(printer, "root", "Root", TYPE_BOOL, (host.rights & RIGHTS_ROOT) != 0);
	printer_end_record(printer);
}

static bool is_right(const struct result *result)
{
	return result->value >= result->expected->low && result->value <= result->expected->high;
}

static void print_results(const struct checker *checker, struct printer *printer)
{
	const struct printer_column columns[] = {
		{ "result", "Result", .type = TYPE_TEXT },
		{ "name", "Event or metric", .type = TYPE_TEXT },
		{ "loop", "Loop", .type = TYPE_TEXT },
		{ "core", checker->core ? "Core" : NULL, .type = TYPE_TEXT },
		{ "value", "Counted", .type = TYPE_REAL },
		{ "low", "Least", .type = TYPE_REAL },
		{ "high", "Most", .type = TYPE_REAL },
	};

	printer_begin_table(printer, "checks");
	printer_add_columns(printer, columns);
	vector_each (result, &checker->results) {
		const struct expectation *expected = result->expected;
		AUTO(free)
		char *name = expected->group ? mem_printf("%s.%s", expected->group, expected->name)
					     : mem_strdup(expected->name);

		printer_add_cells(printer, is_right(result) ? "ok" : "WRONG", name,
				  loop_name(expected->loop), result->core, result->value,
				  expected->low, expected->high);
		if (!is_right(result))
			printer_style_row(printer, printer->output->bold);
		printer_end_row(printer);
	}
	printer_end_table(printer);
}

static void print_omissions(const struct checker *checker, struct printer *printer)
{
	printer_begin_list(printer, "unchecked");
	vector_each (omission, &checker->omissions) {
		printer_begin_record(printer, NULL, "Not checked");
		printer_text(printer, "names", "What", omission->names);
		printer_text(printer, "reason", "Why", omission->reason);
		printer_end_record(printer);
	}
	printer_end_list(printer);
}

struct error *machine_check(const struct output *output)
{
	SCOPED(checker_deinit) struct checker checker = { 0 };
	struct printer printer;
	size_t wrong = 0;

	pmus_load(&checker.pmus);
	TRY(check_each_kind_of_core(&checker));
	printer_begin_sections(&printer, output);
	print_machine(&checker, &printer);
	print_results(&checker, &printer);
	print_omissions(&checker, &printer);
	printer_end(&printer);
	fflush(output->file);
	vector_each (result, &checker.results)
		wrong += !is_right(result);
	if (!checker.results.count)
		return error_new("nothing could be checked, for the reasons above");
	if (wrong)
		return error_new(
			"%zu of %zu checks counted wrong; try again on an idle machine, and "
			"if they stay so, put this output in a bug report",
			wrong, checker.results.count);
	return NULL;
}
