#include "machine/membench/nodes.h"

#include <math.h>

#include "machine/membench/buffer.h"
#include "machine/membench/chase.h"
#include "machine/membench/stream.h"
#include "machine/membench/thread_group.h"

struct row {
	int node;
	cpu_list cpus;
};

struct measurement {
	const struct membench_plan *plan;
	const struct diagnostics *diagnostics;
	VECTOR(struct row) rows;
	size_t size; // Of each array, and of the chain.
	uint64_t duration; // Of one figure.
};

struct latency_probe {
	const struct measurement *measurement;
	char *memory;
	size_t size;
	double *ns;
};

static void measurement_deinit(struct measurement *measurement)
{
	vector_each (row, &measurement->rows)
		vector_free(&row->cpus);
	vector_free(&measurement->rows);
}

static void add_row(struct measurement *measurement, int node)
{
	const struct membench_plan *plan = measurement->plan;
	struct row row = { .node = node };

	vector_each (cpu, &plan->topology.cpus) {
		if (cpu->node == node && cpus_allow(&plan->cpus, cpu->id))
			vector_push(&row.cpus, cpu->id);
	}
	if (!row.cpus.count)
		return;
	vector_push(&measurement->rows, row);
	if (membench_size(plan, &row.cpus) > measurement->size)
		measurement->size = membench_size(plan, &row.cpus);
}

// The CPU links its own chain, so that no line waits in another's cache.
static void time_chain(struct thread_group *group, size_t rank, void *context)
{
	const struct latency_probe *latency_probe = context;
	struct chain chain = chain_link(latency_probe->memory, latency_probe->size,
					latency_probe->measurement->plan->line_size);

	(void)group;
	(void)rank;
	*latency_probe->ns = chain_time(&chain, latency_probe->measurement->duration);
}

static struct error *measure_pair(const struct measurement *measurement, const struct row *row,
				  const struct membench_buffer *buffer, struct node_pair *pair)
{
	const cpu_list chaser = { .items = row->cpus.items, .count = 1 };
	struct bandwidth bandwidths[KERNEL_COUNT];
	struct stream_job job = {
		.cpus = &row->cpus,
		.loops = measurement->plan->kernels->loops[STORES_ORDINARY],
		.first = KERNEL_TRIAD,
		.memory = buffer->data,
		.array_size = measurement->size,
		.duration = measurement->duration,
	};
	struct latency_probe latency_probe = { measurement, buffer->data,
					       membench_size(measurement->plan, &chaser),
					       &pair->ns };

	note(measurement->diagnostics, NOTE_PROGRESS, "Nodes: CPUs of %d, memory of %d",
	     pair->cpu_node, pair->memory_node);
	TRY(stream_measure(&job, bandwidths));
	pair->mb_per_second = bandwidths[KERNEL_TRIAD].best;
	return thread_group_run_alone(chaser.items[0], time_chain, &latency_probe);
}

static struct error *measure_column(const struct measurement *measurement, size_t column,
				    node_matrix *matrix)
{
	const struct topology *topology = &measurement->plan->topology;
	size_t columns = topology->nodes.count;
	int node = topology->nodes.items[column].id;
	SCOPED(membench_buffer_unmap) struct membench_buffer buffer = { 0 };
	AUTO(error_free) struct error *gap = NULL;

	gap = membench_buffer_map(stream_memory_size(measurement->size),
				  columns > 1 ? node : ANY_NODE, &buffer);
	if (gap) {
		note(measurement->diagnostics, NOTE_PROGRESS, "%s", "");
		note(measurement->diagnostics, NOTE_WARNING, "no figures for node %d: %s", node,
		     gap->message);
	}
	for (size_t i = 0; i < measurement->rows.count; i++) {
		const struct row *row = &measurement->rows.items[i];
		struct node_pair *pair = vector_slot(matrix, i * columns + column);

		*pair = (struct node_pair){ row->node, node, NAN, NAN };
		if (!gap)
			TRY(measure_pair(measurement, row, &buffer, pair));
	}
	return NULL;
}

struct error *nodes_measure(const struct membench_plan *plan, const struct diagnostics *diagnostics,
			    node_matrix *out)
{
	SCOPED(measurement_deinit)
	struct measurement measurement = { .plan = plan, .diagnostics = diagnostics };
	size_t columns = plan->topology.nodes.count;

	vector_each (node, &plan->topology.nodes)
		add_row(&measurement, node->id);
	if (!measurement.rows.count)
		return error_new("hwloc puts these CPUs in no NUMA node; choose others with -C");
	for (size_t column = 0; column < columns; column++) {
		measurement.duration = plan->duration / (2 * measurement.rows.count * columns);
		TRY(measure_column(&measurement, column, out));
	}
	return NULL;
}
