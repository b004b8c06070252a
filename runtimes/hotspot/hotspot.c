// How Java's frames are found. They lie on the thread's own stack, so the sample's copy has them
// all. What is read from the JVM afterwards is only what does not change while it runs: the code,
// and the descriptions of methods.
//
// The unwinder asks for each frame in the JVM's code cache to be stepped. The blob at its address
// tells its kind. Stepping a frame also names it, and those names take its place at the end.
#include "runtimes/hotspot/hotspot.h"

#include "base/clock.h"
#include "runtimes/hotspot/compiled.h"
#include "runtimes/hotspot/interpreter.h"
#include "runtimes/hotspot/stubs.h"
#include "unwind/analysis/instruction.h"

#define RETRY_INTERVAL (100 * NS_PER_MS)

// A frame of the current sample, and the part of `named` that stands for it.
struct stepped_frame {
	uint64_t address, sp;
	size_t first, end;
};

struct hotspot {
	struct jvm jvm;
	const struct diagnostics *diagnostics;
	char *path;
	uint64_t next_attempt; // The time from which a sample may make it try to read the JVM.
	uint64_t code_low, code_high; // 0 until the JVM has been read.

	struct blobs blobs;
	struct methods methods;
	struct interpreter interpreter;
	struct stubs stubs;

	VECTOR(struct stepped_frame) stepped;
	stack_frame_list named, merged;
};

struct error *hotspot_create(const struct runtime_setup *setup, const struct jvm_library *library,
			     void **out)
{
	struct jvm jvm = { setup->arch, setup->memory, setup->functions, .library = *library };

	if (!(jvm.decoder = setup->arch->decoder->create()))
		return error_new("hwprof needs the library %s to read Java's frames; install it",
				 setup->arch->decoder->library);
	*out = mem_copy(
		&(struct hotspot){ jvm, setup->diagnostics, .path = mem_strdup(setup->path) },
		sizeof(struct hotspot));
	return NULL;
}

static struct error *create(const struct runtime_setup *setup, void **out)
{
	struct jvm_library library;

	TRY(jvm_library_read(setup->binary->file, setup->bias, &library));
	return hotspot_create(setup, &library, out);
}

static void destroy(void *context)
{
	struct hotspot *hotspot = context;

	hotspot->jvm.arch->decoder->destroy(hotspot->jvm.decoder);
	free(hotspot->path);
	blobs_deinit(&hotspot->blobs);
	methods_deinit(&hotspot->methods);
	interpreter_deinit(&hotspot->interpreter);
	stubs_deinit(&hotspot->stubs);
	vector_free(&hotspot->stepped);
	vector_free(&hotspot->named);
	vector_free(&hotspot->merged);
	free(hotspot);
}

// The tables are filled in as the JVM starts, before it generates any code.
static void read_jvm(struct hotspot *hotspot, uint64_t time)
{
	struct jvm *jvm = &hotspot->jvm;
	AUTO(error_free) struct error *err = layout_read(jvm);

	hotspot->next_attempt = time + RETRY_INTERVAL;
	if (!err) {
		hotspot->code_low = jvm_word(jvm, jvm->layout.address_of.code_low);
		hotspot->code_high = jvm_word(jvm, jvm->layout.address_of.code_high);
	} else if (jvm_word(jvm, jvm->library.variables[VAR_FIELDS])) { // It could be read.
		hotspot->next_attempt = UINT64_MAX;
		note(hotspot->diagnostics, NOTE_WARNING, "%s has only native frames: %s",
		     hotspot->path, err->message);
	}
}

static struct code code_at(const struct runtime_sample *sample, uint64_t address)
{
	struct code code;

	return sample->target->find_code(sample->target->context, address, &code)
		       ? code
		       : (struct code){ 0 };
}

static bool is_in_code_cache(const struct hotspot *hotspot, uint64_t address)
{
	return address >= hotspot->code_low && address < hotspot->code_high;
}

static bool is_java_code(struct hotspot *hotspot, const struct runtime_sample *sample,
			 uint64_t address)
{
	if (!hotspot->code_high && sample->time >= hotspot->next_attempt &&
	    code_at(sample, address).is_generated)
		read_jvm(hotspot, sample->time);
	if (!is_in_code_cache(hotspot, address))
		return false;
	if (sample->time > hotspot->jvm.unloading.polled_at)
		unloading_poll(&hotspot->jvm);
	// A method keeps the name that it was first given.
	if (!hotspot->methods.table.count && code_at(sample, address).function_start)
		hotspot->jvm.has_perf_map = true;
	return true;
}

static struct java_walk walk_of(struct hotspot *hotspot, const struct runtime_sample *sample)
{
	return (struct java_walk){ &hotspot->jvm, &hotspot->methods, sample->target, sample->time,
				   &hotspot->named };
}

static struct blob *find_blob(struct hotspot *hotspot, uint64_t address, uint64_t time)
{
	return blobs_find(&hotspot->blobs, &hotspot->jvm, address, time);
}

static bool is_interpreter(const struct blob *blob)
{
	return !blob->is_nmethod && strcmp(blob->name, "Interpreter") == 0;
}

static enum step step_in_blob(struct hotspot *hotspot, const struct java_walk *walk,
			      struct blob *blob, bool is_return, struct registers *registers)
{
	if (blob->is_nmethod)
		return compiled_step(walk, blob, is_return, registers);
	if (!is_interpreter(blob))
		return stubs_step(walk, &hotspot->stubs, blob, is_return, registers);
	vector_push(walk->named, stub_frame_of(walk->jvm, blob))->is_interpreter = true;
	return interpreter_step(walk, &hotspot->interpreter, is_return, registers);
}

// The interpreter pushes its return addresses, so no call comes before those.
static bool may_be_caller(struct hotspot *hotspot, uint64_t address, uint64_t time,
			  bool is_callee_java)
{
	if (!is_in_code_cache(hotspot, address))
		return !is_callee_java;
	const struct blob *blob = find_blob(hotspot, address - 1, time);

	if (!blob || is_interpreter(blob))
		return true;
	return blob->is_nmethod
		       ? compiled_is_return_address(&hotspot->jvm, blob, address)
		       : stubs_is_return_address(&hotspot->stubs, &hotspot->jvm, blob, address);
}

static enum step step(void *context, const struct runtime_sample *sample, bool is_return,
		      struct registers *registers)
{
	struct hotspot *hotspot = context;
	const struct arch *arch = hotspot->jvm.arch;
	struct stepped_frame frame = { registers->pc, registers->value[arch->sp],
				       .first = hotspot->named.count };

	if (!is_java_code(hotspot, sample, frame.address))
		return STEP_UNSUPPORTED;
	struct blob *blob = find_blob(hotspot, frame.address - is_return, sample->time);

	if (!blob || !registers_have(registers, arch->sp))
		return hotspot->jvm.keeps_frame_pointers ? STEP_UNSUPPORTED : STEP_FAILED;
	struct java_walk walk = walk_of(hotspot, sample);
	bool is_java = blob->is_nmethod || is_interpreter(blob);
	enum step status = step_in_blob(hotspot, &walk, blob, is_return, registers);

	frame.end = hotspot->named.count;
	vector_push(&hotspot->stepped, frame);
	if (status != STEP_DONE)
		return status;
	registers->pc = arch->strip_signature(registers->pc);
	return registers->pc && (!is_return || registers->value[arch->sp] > frame.sp) &&
			       may_be_caller(hotspot, registers->pc, sample->time, is_java)
		       ? STEP_DONE
		       : STEP_FAILED;
}

// For a sample without a copy of the stack. `next` may be NULL. False if there is no blob.
static bool name_by_address(struct hotspot *hotspot, const struct runtime_sample *sample,
			    const struct stack_frame *frame, const struct stack_frame *next)
{
	struct java_walk walk = walk_of(hotspot, sample);
	struct blob *blob = is_java_code(hotspot, sample, frame->address)
				    ? find_blob(hotspot, stack_frame_code(frame), sample->time)
				    : NULL;

	walk.named = &hotspot->merged;
	if (blob && blob->is_nmethod)
		compiled_name(&walk, blob, frame->address, frame->is_return);
	else if (blob)
		stubs_name(&walk, &hotspot->stubs, blob, frame->address, frame->is_return);
	// The kernel has followed a frame pointer that compiled code does not keep.
	if (blob && !is_interpreter(blob) && !hotspot->jvm.keeps_frame_pointers && next &&
	    next->is_return && !vector_last(&hotspot->merged)->is_interpreter)
		vector_push(&hotspot->merged, (struct stack_frame){ .kind = STACK_FRAME_GAP });
	return blob;
}

// `next` is the first of those that have not been used.
static bool add_stepped(struct hotspot *hotspot, const struct stack_frame *frame, size_t *next)
{
	for (size_t i = *next; i < hotspot->stepped.count; i++) {
		const struct stepped_frame *stepped = &hotspot->stepped.items[i];

		if (stepped->address != frame->address || stepped->sp != frame->sp)
			continue;
		for (size_t j = stepped->first; j < stepped->end; j++)
			vector_push(&hotspot->merged, hotspot->named.items[j]);
		*next = i + 1;
		return true;
	}
	return false;
}

// A precise event's address comes a little before the stack, and a gap stands between the two
// unless they are in one function. Only the blobs tell that of Java's code.
static void close_first_gap(struct hotspot *hotspot, uint64_t time, stack_frame_list *frames)
{
	struct stack_frame *top = frames->items;

	if (frames->count < 3 || top[1].kind != STACK_FRAME_GAP || top[2].is_return ||
	    !is_in_code_cache(hotspot, top[0].address))
		return;
	const struct blob *blob = find_blob(hotspot, top[0].address, time);

	if (!blob || top[2].address < blob->start || top[2].address >= blob->end)
		return;
	if (blob->is_nmethod)
		top[2] = top[0];
	frames->count -= 2;
	memmove(top, top + 2, frames->count * sizeof(*top));
}

static void add_frames(void *context, const struct runtime_sample *sample, stack_frame_list *frames)
{
	struct hotspot *hotspot = context;
	size_t next = 0;

	close_first_gap(hotspot, sample->time, frames);
	hotspot->merged.count = 0;
	vector_each (frame, frames) {
		const struct stack_frame *caller = frame < vector_last(frames) ? frame + 1 : NULL;

		if (frame->kind != STACK_FRAME_JIT ||
		    (!add_stepped(hotspot, frame, &next) &&
		     !name_by_address(hotspot, sample, frame, caller)))
			vector_push(&hotspot->merged, *frame);
	}
	stack_frame_list unwound = *frames;

	*frames = hotspot->merged;
	hotspot->merged = unwound;
	hotspot->stepped.count = hotspot->named.count = 0;
	blobs_trim(&hotspot->blobs);
}

const struct runtime_type hotspot_runtime = {
	.object_name = "[java]",
	.file_prefixes = (const char *const[]){ "libjvm.so", NULL },
	.is_in = jvm_library_is,
	.create = create,
	.destroy = destroy,
	.step = step,
	.add_frames = add_frames,
};
