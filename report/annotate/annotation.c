#include "report/annotate/annotation.h"

#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "base/units.h"
#include "profile/quality.h"
#include "profile/sources.h"
#include "report/annotate/branches.h"
#include "report/annotate/code.h"
#include "report/annotate/lines.h"
#include "report/annotate/script_lines.h"
#include "report/diagnostics/remedies.h"

// Each build of a function is annotated apart, as its addresses are its own.
struct candidate {
	struct {
		uint32_t object, label;
	} key;
	struct weight weight;
};

struct chooser {
	const struct annotation_request *request;
	const struct profile *profile;
	const struct function_name *names;
};

static uint32_t object_at(const struct profile *profile, const struct profile_location *location)
{
	return profile->functions.items[location->function].key.object;
}

// Where the real function that is credited with the bucket was: at the sampled instruction or,
// after --charge-to, at a call. NULL if it has no address.
static const struct profile_location *locate(const struct chooser *chooser,
					     const struct view_bucket *bucket)
{
	const struct view *view = chooser->request->view;
	const struct profile_stack *stacks = chooser->profile->stacks.items;
	uint32_t node = bucket->node;

	while (view_frame_at(view, node)->key.kind == FRAME_INLINED)
		node = view->nodes.items[node].parent;

	const struct frame *frame = view_frame_at(view, node);

	for (uint32_t at = view_bucket_of(view, bucket)->key.stack;
	     at >= FIRST_STACK_ID && stacks[at].location != NO_ID; at = stacks[at].parent) {
		const struct profile_location *location =
			&chooser->profile->locations.items[stacks[at].location];

		if (chooser->names[location->function].label == frame->key.label &&
		    name_object(view->profile, object_at(view->profile, location)) ==
			    frame->key.object_name)
			return location;
	}
	return NULL;
}

static bool is_wanted(const struct annotation_request *request, const struct view_bucket *bucket)
{
	const struct frame *wanted = request->frame;
	bool wants_inlined = wanted && wanted->key.kind == FRAME_INLINED;
	uint32_t node = wants_inlined ? bucket->node : bucket->owner;

	if (!wanted)
		return view_frame_at(request->view, node)->picked;
	for (;; node = request->view->nodes.items[node].parent) {
		const struct frame *frame = view_frame_at(request->view, node);

		if (frame->key.label == wanted->key.label &&
		    frame->key.object_name == wanted->key.object_name)
			return true;
		if (frame->key.kind != FRAME_INLINED)
			return false;
	}
}

static int compare_candidates(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;

	return COMPARE(b->weight.period, a->weight.period) ?: COMPARE(a->key.label, b->key.label);
}

static struct error *choose(const struct chooser *chooser, struct annotation *out)
{
	const struct annotation_request *request = chooser->request;
	SCOPED(intern_free) INTERN(struct candidate) candidates = { 0 };
	size_t by_name = 0;

	vector_each (bucket, &request->view->events[request->event].buckets) {
		const struct profile_location *at =
			is_wanted(request, bucket) ? locate(chooser, bucket) : NULL;

		if (!at)
			continue;
		struct candidate *candidate =
			intern_item(&candidates, { object_at(chooser->profile, at),
						   chooser->names[at->function].label });

		weight_add(&candidate->weight, view_bucket_of(request->view, bucket)->weight);
	}
	if (!candidates.count)
		return error_new("no samples fell in that function's own code");
	vector_sort(&candidates, compare_candidates);
	out->object = candidates.items->key.object;
	out->label = candidates.items->key.label;
	vector_each (candidate, &candidates)
		by_name += candidate->key.label == out->label;
	if (by_name > 1)
		note(request->search.diagnostics, NOTE_INFO,
		     "%zu objects or builds have a function of this name; this is the hottest",
		     by_name);
	return NULL;
}

// When the sample's process began, since 1970. If that is not known, when its run did.
static uint64_t start_of_process(const struct profile *profile, struct sample_key key)
{
	const struct trace_run *run = &profile->runs.items[key.run].row;
	const struct trace_process *process = profile_process_of(profile, key.thread);

	return run->wall_start + (process && process->start ? process->start - run->start : 0);
}

// Returns the earliest start of the processes that they are in.
static uint64_t gather_hits(const struct chooser *chooser, struct annotation *out)
{
	const struct view *view = chooser->request->view;
	uint64_t started_at = UINT64_MAX;

	vector_each (bucket, &view->events[out->event].buckets) {
		const struct profile_location *at = locate(chooser, bucket);
		struct weight weight = view_bucket_of(view, bucket)->weight;

		if (!at || object_at(view->profile, at) != out->object ||
		    chooser->names[at->function].label != out->label)
			continue;
		struct annotation_hit *hit =
			intern_item(&out->hits, { at->key.offset - at->key.is_return, at->function,
						  at->key.is_return });

		weight_add(&hit->weight, weight);
		weight_add(&out->weight, weight);
		started_at = MIN(started_at, start_of_process(view->profile,
							      view_bucket_of(view, bucket)->key));
	}
	return started_at;
}

// Arm's drivers take :pp, and ignore it.
static bool may_be_precise(const struct profile *profile)
{
	vector_each (run, &profile->runs) {
		if (run->described && (text_starts_with(run->row.architecture, "arm") ||
				       strcmp(run->row.architecture, "aarch64") == 0))
			return false;
	}
	return true;
}

// Faults, breakpoints, tracepoints and waits are at their instruction; :pp asks the CPU for that.
static bool has_skid(const struct profile *profile, uint32_t event)
{
	const char *name = profile_event_name(profile, event);
	const char *modifiers = strrchr(name, ':') ?: strrchr(name, '/');

	vector_each (run, &profile->runs) {
		uint32_t id = intern_find(&run->events, event);

		if (id != NO_ID && run->events.items[id].field_format)
			return false;
	}
	return !(profile->events.items[event].flags & (EVENT_OFF_CPU | EVENTS_OF_HEAP)) &&
	       !strstr(name, "faults") && !text_starts_with(name, "mem:") &&
	       !(modifiers && strstr(modifiers, "pp") && may_be_precise(profile) &&
		 !event_is_cpu_time(&profile->events.items[event]));
}

static void note_doubts(const struct annotation *annotation, const struct diagnostics *diagnostics)
{
	struct recording_setup setup = recording_setup_of(annotation->profile);
	AUTO(free) char *remedy = remedy_for_few_samples(&setup);

	if (annotation->has_skid)
		note(diagnostics, NOTE_INFO,
		     "%s samples skid: they land after the instruction that was slow, so trust "
		     "a run of instructions rather than one%s",
		     profile_event_name(annotation->profile, annotation->event),
		     setup.used_timers || !may_be_precise(annotation->profile)
			     ? ""
			     : "; cycles:pp is precise where the CPU offers it");
	if (annotation->weight.samples < FEW_SAMPLES)
		note(diagnostics, NOTE_INFO, "the shares rest on only %s sample%s; %s",
		     units_count(annotation->weight.samples).text,
		     units_plural(annotation->weight.samples), remedy);
}

static void add_machine_code(struct annotation *annotation,
			     const struct annotation_request *request)
{
	const struct profile_object *object =
		&annotation->profile->objects.items[annotation->object];
	struct build build = profile_build_of(annotation->profile, object);
	bool is_elf = object->key.kind == OBJECT_FILE || object->key.kind == OBJECT_VDSO;
	AUTO(build_files_destroy)
	struct build_files *files = is_elf ? build_files_create(&build, &request->search) : NULL;

	code_add(annotation, files, request);
	lines_add(annotation, files, request);
	branches_add(annotation, request->view);
}

struct error *annotation_build(const struct annotation_request *request, struct annotation *out)
{
	struct profile *profile = request->view->profile;
	AUTO(free) struct function_name *names = name_functions(profile, request->keep_mangled);
	struct chooser chooser = { request, profile, names };

	out->profile = profile;
	out->event = request->event;
	out->event_total = request->view->events[request->event].total;
	TRY(choose(&chooser, out));
	out->object_name = name_object(profile, out->object);
	out->is_script = profile->objects.items[out->object].key.kind == OBJECT_SCRIPT;
	out->has_skid = !out->is_script && has_skid(profile, request->event);

	uint64_t started_at = gather_hits(&chooser, out);

	if (out->is_script)
		script_lines_add(out, request, started_at);
	else
		add_machine_code(out, request);
	note_doubts(out, request->search.diagnostics);
	return NULL;
}

void annotation_deinit(struct annotation *annotation)
{
	intern_free(&annotation->hits);
	vector_free(&annotation->instructions);
	intern_free(&annotation->lines);
}
