#include "machine/membench/nodes.h"

#include <math.h>

#include "machine/membench/arena.h"
#include "machine/membench/chase.h"
#include "machine/membench/stream.h"
#include "machine/membench/team.h"

struct row {
	int node;
	cpu_list cpus;
};

struct survey {
	const struct membench_plan *plan;
	const struct notes *notes;
	VECTOR(struct row) rows;
	size_t size; // Of each array, and of the chain.
	uint64_t duration; // Of one figure.
};

struct trial {
	const struct survey *survey;
	char *memory;
	size_t size;
	double *ns;
};

static void survey_deinit(struct survey *survey)
{
	vector_each (row, &survey->rows)
		vector_free(&row->cpus);
	vector_free(&survey->rows);
}

static void add_row(struct survey *survey, int node)
{
	const struct membench_plan *plan = survey->plan;
	struct row row = { .node = node };

	vector_each (cpu, &plan->topology.cpus) {
		if (cpu->node == node && cpus_allow(&plan->cpus, cpu->id))
			vector_push(&row.cpus, cpu->id);
	}
	if (!row.cpus.count)
		return;
	vector_push(&survey->rows, row);
	if (membench_size(plan, &row.cpus) > survey->size)
		survey->size = membench_size(plan, &row.cpus);
}

// The CPU links its own chain, so that no line waits in another's cache.
static void time_chain(struct team *team, size_t rank, void *context)
{
	const struct trial *trial = context;
	struct chain chain = chain_link(trial->memory, trial->size, trial->survey->plan->line_size);

	(void)team;
	(void)rank;
	*trial->ns = chain_time(&chain, trial->survey->duration);
}

static struct error *measure_pair(const struct survey *survey, const struct row *row,
				  const struct arena *arena, struct node_pair *pair)
{
	const cpu_list chaser = { .items = row->cpus.items, .count = 1 };
	struct bandwidth bandwidths[KERNEL_COUNT];
	struct stream_job job = {
		.cpus = &row->cpus,
		.loops = survey->plan->kernels->loops[STORES_ORDINARY],
		.first = KERNEL_TRIAD,
		.memory = arena->data,
		.array_size = survey->size,
		.duration = survey->duration,
	};
	struct trial trial = { survey, arena->data, membench_size(survey->plan, &chaser),
			       &pair->ns };

	note(survey->notes, NOTE_PROGRESS, "Nodes: CPUs of %d, memory of %d", pair->cpu_node,
	     pair->memory_node);
	TRY(stream_measure(&job, bandwidths));
	pair->mb_per_second = bandwidths[KERNEL_TRIAD].best;
	return team_run_alone(chaser.items[0], time_chain, &trial);
}

static struct error *measure_column(const struct survey *survey, size_t column, node_matrix *matrix)
{
	const struct topology *topology = &survey->plan->topology;
	size_t columns = topology->nodes.count;
	int node = topology->nodes.items[column].id;
	SCOPED(arena_unmap) struct arena arena = { 0 };
	AUTO(error_free) struct error *gap = NULL;

	gap = arena_map(stream_memory_size(survey->size), columns > 1 ? node : ANY_NODE, &arena);
	if (gap) {
		note(survey->notes, NOTE_PROGRESS, "%s", "");
		note(survey->notes, NOTE_WARNING, "no figures for node %d: %s", node, gap->message);
	}
	for (size_t i = 0; i < survey->rows.count; i++) {
		const struct row *row = &survey->rows.items[i];
		struct node_pair *pair = vector_slot(matrix, i * columns + column);

		*pair = (struct node_pair){ row->node, node, NAN, NAN };
		if (!gap)
			TRY(measure_pair(survey, row, &arena, pair));
	}
	return NULL;
}

struct error *nodes_measure(const struct membench_plan *plan, const struct notes *notes,
			    node_matrix *out)
{
	SCOPED(survey_deinit) struct survey survey = { .plan = plan, .notes = notes };
	size_t columns = plan->topology.nodes.count;

	vector_each (node, &plan->topology.nodes)
		add_row(&survey, node->id);
	if (!survey.rows.count)
		return error_new("hwloc puts these CPUs in no NUMA node; choose others with -C");
	for (size_t column = 0; column < columns; column++) {
		survey.duration = plan->duration / (2 * survey.rows.count * columns);
		TRY(measure_column(&survey, column, out));
	}
	return NULL;
}
