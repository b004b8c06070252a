#include "stat/system/connect.h"

#include <ctype.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "events/open.h"
#include "metrics/cpu_family.h"
#include "stat/system/sensor_setup.h"

static void count_cpus(struct monitor *monitor, size_t input)
{
	vector_each (cpu, &monitor->cpus)
		monitor_add_sensor(monitor, input, monitor_core(monitor, *cpu),
				   (struct sensor){ .kind = SENSOR_CONSTANT, .weight = 1 });
}

static struct error *connect_source(struct monitor *monitor, size_t input,
				    const struct gauge_source *source, struct resctrl *resctrl)
{
	AUTO(free) char *spelling = mem_strdup(source->spelling);

	for (char *letter = spelling; *letter; letter++)
		*letter = (char)tolower((unsigned char)*letter);
	if (text_starts_with(spelling, "resctrl:"))
		return sensors_from_resctrl(monitor, input, strchr(spelling, ':') + 1, resctrl);
	if (text_starts_with(spelling, "powercap:"))
		return sensors_from_powercap(monitor, input, strchr(spelling, ':') + 1);
	if (strcmp(spelling, "hwmon:package") == 0)
		return sensors_from_hwmon(monitor, input);
	if (strcmp(spelling, "cpuidle:states") == 0)
		return sensors_from_cpuidle(monitor, input);
	if (strcmp(spelling, "topology:cpus") != 0)
		return sensors_from_event(monitor, input, source);
	count_cpus(monitor, input);
	return NULL;
}

static struct error *connect_choice(struct monitor *monitor, size_t input,
				    const gauge_choice *choice, struct resctrl *resctrl)
{
	size_t before = monitor->sensors.count;

	vector_each (source, choice) {
		struct error *err = connect_source(monitor, input, source, resctrl);

		if (err) {
			monitor_drop_sensors(monitor, before);
			return err;
		}
	}
	return NULL;
}

// Whether the error has a remedy of its own, as opposed to hardware that the machine lacks.
static bool has_own_remedy(const struct error *err)
{
	return err->code || err->usage;
}

static struct error *connect_input(struct monitor *monitor, size_t input, struct resctrl *resctrl)
{
	AUTO(error_free) struct error *failure = NULL;

	vector_each (choice, &monitor->file->gauges.items[input].choices) {
		AUTO(error_free)
		struct error *next = connect_choice(monitor, input, choice, resctrl);

		if (!next)
			return NULL;
		if (failure && has_own_remedy(failure))
			continue;

		AUTO(error_free) struct error *earlier = TAKE(failure);

		failure = earlier && !has_own_remedy(next)
				  ? error_new("%s, and %s", earlier->message, next->message)
				  : TAKE(next);
	}
	return TAKE(failure);
}

// The metrics that were possible with this input, and are not without it. NULL for none.
static char *lose_input(const struct formula_set *formulas, size_t input, bool *has_input)
{
	bool was_possible[MAX_FORMULA_NAMES] = { false };
	char *names = NULL;

	for (size_t i = 0; i < formulas->metrics.count; i++)
		was_possible[i] = formula_set_can_derive(formulas, i, has_input, true);
	has_input[input] = false;
	for (size_t i = 0; i < formulas->metrics.count; i++) {
		if (was_possible[i] && !formula_set_can_derive(formulas, i, has_input, true))
			text_append(&names, ", ", formulas->metrics.items[i].name);
	}
	return names;
}

static bool has_any_metric(const struct monitor *monitor)
{
	double values[MAX_FORMULA_NAMES];
	bool applies[MAX_FORMULA_NAMES] = { false };

	monitor_evaluate(monitor, (struct scope){ ANY_SOCKET, NO_PART }, values, applies);
	return memchr(applies, true, sizeof(applies));
}

struct error *monitor_connect(struct monitor *monitor, struct resctrl *resctrl)
{
	const struct metric_file *file = monitor->file;
	AUTO(error_free) struct error *first = NULL;
	bool has_input[MAX_FORMULA_NAMES];

	memset(has_input, true, sizeof(has_input));
	for (size_t input = 0; input < file->gauges.count; input++) {
		AUTO(error_free) struct error *err = connect_input(monitor, input, resctrl);

		if (!err)
			continue;

		AUTO(free) char *lost = lose_input(&monitor->formulas, input, has_input);

		if (lost)
			vector_push(&monitor->gaps, mem_printf("no %s: %s", lost, err->message));
		if (!first)
			first = TAKE(err);
	}
	if (has_any_metric(monitor))
		return NULL;
	if (!first)
		first = error_new("it has no metrics for this CPU (family %s)",
				  cpu_family_detect() ?: "other");
	return has_own_remedy(first) ? TAKE(first)
				     : error_advise(TAKE(first), "it needs %s", file->needs);
}

static char *describe_gaps(const struct monitor *monitor)
{
	char *text = NULL;

	vector_each (gap, &monitor->gaps)
		text_append(&text, "; ", *gap);
	return text;
}

static void check_group(struct event_listing_group *entry)
{
	SCOPED(monitor_deinit) struct monitor monitor = { 0 };
	SCOPED(resctrl_deinit) struct resctrl resctrl = { 0 };
	AUTO(error_free)
	struct error *err =
		monitor_init(entry->name, &entry->group.file, &(cpu_list){ 0 }, &monitor);

	if (!err)
		err = monitor_connect(&monitor, &resctrl);
	entry->is_undecided = false;
	entry->is_available = !err;
	entry->obstacle = err ? TAKE(err->message) : describe_gaps(&monitor);
}

void system_check_groups(struct event_listing *listing)
{
	raise_descriptor_limit();
	vector_each (entry, &listing->groups) {
		if (entry->is_undecided)
			check_group(entry);
	}
}
