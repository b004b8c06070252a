#include "stat/system/panel.h"

#include <math.h>
#include <string.h>

#include "base/clock.h"

struct error *panel_add_input(struct panel *panel, const char *name, struct gauge_traits traits)
{
	AUTO(free) char *line = mem_printf("%s = gauge", name);

	TRY(formula_set_add(&panel->formulas, "event", line));
	panel->traits[panel->formulas.inputs.count - 1] = traits;
	return NULL;
}

size_t panel_find_input(const struct panel *panel, const char *name)
{
	const struct formula_set *formulas = &panel->formulas;

	vector_each (input, &formulas->inputs) {
		if (strcasecmp(formulas->names.items[input->slot], name) == 0)
			return input - formulas->inputs.items;
	}
	return formulas->inputs.count;
}

struct error *panel_init(const char *name, const struct metric_file *file, const cpu_list *cpus,
			 struct panel *out)
{
	SCOPED(vector_free) cpu_list online = { 0 };
	AUTO(free) char *derivations = mem_copy(file->derivations.items, file->derivations.count);

	out->name = name;
	out->file = file;
	out->cores.division = DIVIDE_BY_CORE;
	TRY(cpus_online(&online));
	places_add_cpus(&out->cores, &online);
	vector_each (cpu, &online) {
		if (cpus_allow(cpus, *cpu))
			vector_push(&out->cpus, *cpu);
	}
	out->has_all_cpus = out->cpus.count == online.count;
	vector_each (line, &file->gauges)
		TRY(panel_add_input(out, line->name, line->traits));
	return formula_set_parse(derivations, &out->formulas);
}

void panel_deinit(struct panel *panel)
{
	panel_drop_feeds(panel, 0);
	vector_free(&panel->feeds);
	vector_each (part, &panel->parts)
		free(part->name);
	vector_free(&panel->parts);
	names_free(&panel->gaps);
	places_deinit(&panel->cores);
	vector_free(&panel->cpus);
	formula_set_deinit(&panel->formulas);
}

struct scope panel_part(struct panel *panel, int socket, const char *name)
{
	vector_each (part, &panel->parts) {
		if (part->socket == socket && strcmp(part->name, name) == 0)
			return (struct scope){ socket, part - panel->parts.items };
	}
	vector_push(&panel->parts, (struct part){ .socket = socket, .name = mem_strdup(name) });
	return (struct scope){ socket, panel->parts.count - 1 };
}

static struct place_key core_of(struct panel *panel, int cpu)
{
	uint32_t index = places_locate(&panel->cores, -1, cpu);

	return panel->cores.all.items[index].key;
}

struct scope panel_core(struct panel *panel, int cpu)
{
	struct place_key core = core_of(panel, cpu);
	AUTO(free)
	char *name = panel->parts_are_cpus ? mem_printf("CPU%d", cpu)
					   : mem_printf("D%d-C%d", core.die, core.unit);

	return panel_part(panel, core.socket, name);
}

int panel_socket(struct panel *panel, int cpu)
{
	return core_of(panel, cpu).socket;
}

bool panel_has_socket(const struct panel *panel, int socket)
{
	vector_each (core, &panel->cores.all) {
		if (core->key.socket == socket)
			return true;
	}
	return false;
}

void panel_feed(struct panel *panel, size_t input, struct scope scope, struct gauge gauge)
{
	vector_push(&panel->feeds, (struct feed){ .gauge = gauge, .scope = scope, .input = input });
}

void panel_drop_feeds(struct panel *panel, size_t first)
{
	while (panel->feeds.count > first)
		gauge_deinit(&panel->feeds.items[--panel->feeds.count].gauge);
}

void panel_poll(struct panel *panel)
{
	vector_each (feed, &panel->feeds) {
		if (feed->gauge.range)
			gauge_poll(&feed->gauge);
	}
}

void panel_start(struct panel *panel)
{
	vector_each (feed, &panel->feeds)
		gauge_take(&feed->gauge, 0);
}

// An unknown count is no proof that nothing is there, so it shows its box.
static void judge_life(struct panel *panel, struct feed *feed)
{
	if (panel->traits[feed->input].grain == GRAIN_BOX && feed->scope.part != NO_PART) {
		struct part *part = &panel->parts.items[feed->scope.part];

		part->has_shown_life |= feed->has_moved;
		part->is_hidden = !part->has_shown_life && !isnan(feed->value);
	} else if (!feed->has_moved) {
		feed->value = NAN;
	}
}

void panel_read(struct panel *panel, uint64_t elapsed)
{
	panel->elapsed = elapsed;
	vector_each (feed, &panel->feeds) {
		feed->value = gauge_take(&feed->gauge, elapsed);
		feed->has_moved |= feed->value > 0;
		if (panel->traits[feed->input].is_vital)
			judge_life(panel, feed);
	}
}

static bool counts_towards(const struct panel *panel, struct scope inner, struct scope outer)
{
	if (inner.part != NO_PART && panel->parts.items[inner.part].is_hidden)
		return false;
	if (outer.part != NO_PART)
		return inner.part == outer.part;
	return outer.socket == ANY_SOCKET || inner.socket == outer.socket;
}

struct pool {
	double sum, max;
	unsigned count;
};

static void pool_add(struct pool *pool, double value)
{
	pool->sum += value;
	pool->max = pool->count ? fmax(pool->max, value) : value;
	pool->count++;
}

static double pool_value(struct pool pool, enum gauge_pooling pooling)
{
	if (!pool.count || isnan(pool.sum))
		return NAN;
	if (pooling == POOL_MEAN)
		return pool.sum / pool.count;
	return pooling == POOL_MAX ? pool.max : pool.sum;
}

void panel_evaluate(const struct panel *panel, struct scope scope, double *values, bool *applies)
{
	const struct formula_set *formulas = &panel->formulas;
	struct pool pools[MAX_FORMULA_NAMES] = { 0 };
	double inputs[MAX_FORMULA_NAMES] = { 0 };
	bool has_input[MAX_FORMULA_NAMES] = { 0 };

	vector_each (feed, &panel->feeds) {
		if (counts_towards(panel, feed->scope, scope))
			pool_add(&pools[feed->input], feed->value);
	}
	for (size_t i = 0; i < formulas->inputs.count; i++) {
		inputs[i] = pool_value(pools[i], panel->traits[i].pooling);
		has_input[i] = pools[i].count;
	}
	formula_set_evaluate(formulas, inputs, (double)panel->elapsed / NS_PER_SECOND, values);
	for (size_t i = 0; i < formulas->metrics.count; i++)
		applies[i] = formula_set_can_derive(formulas, i, has_input, true);
}
