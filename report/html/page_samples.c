// An event is written twice: as the exact sum for each stack, and as each thread's samples in time,
// from which the page sums a selection.
//
// If there are too many samples, a busy thread's are merged in groups of about equal cost. A group
// keeps its cost and its count, and takes the time and the stack of one member, which is drawn in
// proportion to cost. So the totals of threads stay exact, and the shares in a selection become
// unbiased estimates. A sample that costs as much as a group, such as a long wait, stays whole.
//
// What was live at an earlier time includes blocks that were freed later. So `live` also has those
// among its samples, each with its lifetime, but not in its sums.
#include "report/html/page_samples.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "profile/waits.h"

struct page_stack {
	struct page_stack_key {
		uint32_t node;
		uint32_t wait_plus_one; // 0 unless its samples are waits.
		uint32_t waker; // In the event's own list of names.
		uint32_t waker_node;
		uint32_t own_node, own_waker_node; // Without the kernel and the C library.
	} key;
	struct weight weight;
};

struct page_sample {
	uint64_t time, duration; // Only a wait or a freed block has a duration.
	uint32_t stack;
	struct weight weight;
};

struct track {
	struct weight total;
	uint64_t group_cost; // 0 if its samples are not merged.
	struct page_sample group; // The one that is being filled.
	VECTOR(struct page_sample) samples;
};

struct event_writer {
	struct document *document;
	const struct view *view;
	const struct page_tree *tree;
	const struct page_tasks *tasks;
	VECTOR(const struct view_bucket *) buckets;
	uint32_t allocated; // As in struct page_event.
	uint32_t *own_nodes; // Made at the first wait.
	INTERN(struct { uint32_t key; }) waker_names;
	INTERN(struct page_stack) stacks;
	uint32_t *stacks_plus_one; // By bucket; 0 for one that is left out.
	struct track *tracks; // By thread.
	unsigned short random_state[3];
};

static struct weight weigh(const struct event_writer *writer, struct weight weight)
{
	if (writer->document->options->weigh_by_samples)
		weight.period = weight.samples;
	return weight;
}

static struct track *track_of(const struct event_writer *writer, const struct sample_key *key)
{
	return &writer->tracks[writer->tasks->tracks[key->thread]];
}

static uint32_t own_node_of(const struct event_writer *writer, uint32_t node)
{
	return writer->tree->ids[writer->own_nodes[node] ?: node];
}

static struct page_stack_key stack_key_of(struct event_writer *writer,
					  const struct view_bucket *shown)
{
	const struct view *view = writer->view;
	const struct sample_key *key = &view_bucket_of(view, shown)->key;
	uint32_t node = writer->tree->ids[shown->node];

	if (!key->wait && !(view->profile->events.items[key->event].flags & EVENT_OFF_CPU))
		return (struct page_stack_key){ node, .own_node = node };
	if (!writer->own_nodes)
		writer->own_nodes = view_own_nodes(view);
	return (struct page_stack_key){
		node,
		MIN(key->wait, WAIT_LIMIT) + 1,
		intern_id(&writer->waker_names, waker_name(view, writer->own_nodes, key)),
		writer->tree->ids[waker_node(view, key)],
		own_node_of(writer, shown->node),
		own_node_of(writer, waker_node(view, key)),
	};
}

static int compare_stacks(const void *left, const void *right)
{
	const struct page_stack *a = left, *b = right;

	return COMPARE(a->key.node, b->key.node) ?: memcmp(&a->key, &b->key, sizeof(a->key));
}

static void gather_buckets(struct event_writer *writer, uint32_t event)
{
	vector_each (shown, &writer->view->events[event].buckets) {
		if (export_keeps(writer->view, shown))
			vector_push(&writer->buckets, shown);
	}
}

// Stacks are put in the order of their nodes, whose differences then take little room.
static void sum_stacks(struct event_writer *writer)
{
	vector_each (shown, &writer->buckets) {
		const struct profile_bucket *bucket = view_bucket_of(writer->view, *shown);
		struct weight weight = weigh(writer, bucket->weight);
		struct page_stack *stack =
			intern_item(&writer->stacks, stack_key_of(writer, *shown));

		if (bucket->key.event != writer->allocated)
			weight_add(&stack->weight, weight);
		weight_add(&track_of(writer, &bucket->key)->total, weight);
	}
	intern_drop_index(&writer->stacks);
	vector_sort(&writer->stacks, compare_stacks);
	intern_index(&writer->stacks);
	vector_each (shown, &writer->buckets)
		writer->stacks_plus_one[(*shown)->bucket] =
			intern_find(&writer->stacks, stack_key_of(writer, *shown)) + 1;
}

static uint64_t count_if_capped(const struct event_writer *writer, uint64_t cap)
{
	uint64_t count = 0;

	for (uint32_t thread = 0; thread < writer->view->thread_count; thread++)
		count += MIN(writer->tracks[thread].total.samples, cap);
	return count;
}

// All threads get the same cap, so that quiet ones lose nothing.
static void choose_group_costs(struct event_writer *writer, size_t most_samples)
{
	uint64_t cap = most_samples;

	while (cap > 1 && count_if_capped(writer, cap) > most_samples)
		cap -= (cap + 15) / 16;
	for (uint32_t thread = 0; thread < writer->view->thread_count; thread++) {
		struct track *track = &writer->tracks[thread];

		if (track->total.samples > cap)
			track->group_cost = track->total.period / cap + 1;
	}
}

static void end_group(struct track *track)
{
	if (track->group.weight.samples)
		vector_push(&track->samples, track->group);
	track->group = (struct page_sample){ 0 };
}

static void add_to_group(struct event_writer *writer, struct track *track,
			 struct page_sample sample)
{
	struct page_sample *group = &track->group;

	if (sample.weight.period >= track->group_cost)
		end_group(track);
	weight_add(&group->weight, sample.weight);
	if (group->weight.samples == 1 ||
	    erand48(writer->random_state) * group->weight.period < sample.weight.period) {
		group->time = sample.time;
		group->duration = sample.duration;
		group->stack = sample.stack;
	}
	if (group->weight.period >= track->group_cost)
		end_group(track);
}

static void add_sample(struct event_writer *writer, uint32_t bucket, uint64_t time,
		       uint64_t duration, uint64_t period)
{
	const struct profile *profile = writer->view->profile;
	const struct sample_key *key = &profile->buckets.items[bucket].key;

	add_to_group(writer, track_of(writer, key),
		     (struct page_sample){ page_time(writer->tasks, key->run, time), duration,
					   writer->stacks_plus_one[bucket] - 1,
					   weigh(writer, (struct weight){ 1, .period = period }) });
}

static void end_groups(struct event_writer *writer)
{
	for (uint32_t thread = 0; thread < writer->view->thread_count; thread++)
		end_group(&writer->tracks[thread]);
}

static void gather_samples(struct event_writer *writer)
{
	const struct profile *profile = writer->view->profile;

	vector_each (sample, &profile->samples) {
		uint32_t stack_plus_one = writer->stacks_plus_one[sample->bucket];

		if (!stack_plus_one ||
		    profile->buckets.items[sample->bucket].key.event == writer->allocated)
			continue;
		bool is_wait = writer->stacks.items[stack_plus_one - 1].key.wait_plus_one;

		add_sample(writer, sample->bucket, sample->time,
			   is_wait ? sample->period / sample->stands_for : 0, sample->period);
	}
	end_groups(writer);
	vector_each (history, &profile->heaps) {
		vector_each (block, &history->freed) {
			if (writer->allocated != NO_ID && writer->stacks_plus_one[block->bucket])
				add_sample(writer, block->bucket, block->time, block->lifetime,
					   block->bytes);
		}
	}
	end_groups(writer);
}

static void write_stacks(const struct event_writer *writer)
{
	struct document *document = writer->document;
	byte_buffer nodes = { 0 }, costs = { 0 }, counts = { 0 };
	byte_buffer waits = { 0 }, wakers = { 0 }, waker_nodes = { 0 };
	byte_buffer own_nodes = { 0 }, own_waker_nodes = { 0 };
	uint64_t last_node = 0;

	vector_each (stack, &writer->stacks) {
		buffer_difference(&nodes, stack->key.node, &last_node);
		buffer_varint(&waits, stack->key.wait_plus_one);
		buffer_varint(&wakers, stack->key.waker);
		buffer_varint(&waker_nodes, stack->key.waker_node);
		buffer_varint(&own_nodes, stack->key.node - stack->key.own_node);
		buffer_varint(&own_waker_nodes, stack->key.waker_node - stack->key.own_waker_node);
		buffer_varint(&costs, stack->weight.period);
		buffer_varint(&counts, stack->weight.samples);
	}
	json_begin_object(&document->json, "stacks");
	document_numbers(document, "nodes", &nodes);
	document_numbers(document, "waits", &waits);
	document_numbers(document, "wakers", &wakers);
	document_numbers(document, "wakerNodes", &waker_nodes);
	document_numbers(document, "ownNodes", &own_nodes);
	document_numbers(document, "ownWakerNodes", &own_waker_nodes);
	document_numbers(document, "costs", &costs);
	document_numbers(document, "counts", &counts);
	json_end_object(&document->json);
}

static void write_samples(const struct event_writer *writer)
{
	struct document *document = writer->document;
	byte_buffer lengths = { 0 }, times = { 0 }, durations = { 0 };
	byte_buffer stacks = { 0 }, costs = { 0 }, counts = { 0 };
	uint64_t last_time = 0;

	for (uint32_t thread = 0; thread < writer->view->thread_count; thread++) {
		buffer_varint(&lengths, writer->tracks[thread].samples.count);
		vector_each (sample, &writer->tracks[thread].samples) {
			buffer_difference(&times, sample->time, &last_time);
			buffer_varint(&durations, sample->duration);
			buffer_varint(&stacks, sample->stack);
			buffer_varint(&costs, sample->weight.period);
			buffer_varint(&counts, sample->weight.samples);
		}
	}
	json_begin_object(&document->json, "samples");
	document_numbers(document, "lengths", &lengths);
	document_numbers(document, "times", &times);
	document_numbers(document, "durations", &durations);
	document_numbers(document, "stacks", &stacks);
	document_numbers(document, "costs", &costs);
	document_numbers(document, "counts", &counts);
	json_end_object(&document->json);
}

static void write_waker_names(const struct event_writer *writer)
{
	json_begin_array(&writer->document->json, "wakers");
	vector_each (name, &writer->waker_names)
		document_text(writer->document, NULL, view_text(writer->view, name->key));
	json_end_array(&writer->document->json);
}

static void event_writer_deinit(struct event_writer *writer)
{
	for (uint32_t thread = 0; thread < writer->view->thread_count; thread++)
		vector_free(&writer->tracks[thread].samples);
	free(writer->tracks);
	free(writer->stacks_plus_one);
	free(writer->own_nodes);
	vector_free(&writer->buckets);
	intern_free(&writer->waker_names);
	intern_free(&writer->stacks);
}

void page_samples_write(struct document *document, const struct page_tree *tree,
			const struct page_tasks *tasks, struct page_event event,
			size_t most_samples)
{
	const struct view *view = document->view;
	SCOPED(event_writer_deinit)
	struct event_writer writer = {
		.document = document,
		.view = view,
		.tree = tree,
		.tasks = tasks,
		.allocated = event.allocated,
		.stacks_plus_one = mem_array(view->profile->buckets.count, sizeof(uint32_t)),
		.tracks = mem_array(view->thread_count, sizeof(struct track)),
	};

	for (size_t part = 0; part < event.part_count; part++)
		gather_buckets(&writer, event.parts[part]);
	if (event.allocated != NO_ID)
		gather_buckets(&writer, event.allocated);
	sum_stacks(&writer);
	choose_group_costs(&writer, most_samples);
	gather_samples(&writer);
	write_stacks(&writer);
	write_waker_names(&writer);
	write_samples(&writer);
}
