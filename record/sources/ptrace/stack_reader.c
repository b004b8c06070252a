#include "record/sources/ptrace/stack_reader.h"

#include <sys/param.h>
#include <ucontext.h>

#include "os/procfs.h"

enum {
	MAX_REAL_STACK = 8 << 20,
	MAX_OTHER_STACK = 256 << 10, // It may be part of a heap, whose end says nothing.
	SYSTEM_STACK_SLACK = 1 << 10,
};

struct region {
	uint64_t start, end;
	bool is_stack; // The main one, or a mapping just above a guard page.
};

void stack_reader_deinit(struct stack_reader *reader)
{
	vector_free(&reader->memory);
	python_reader_deinit(&reader->python);
}

// All zeros if the address is not mapped.
static struct region find_region(const char *maps, uint64_t address)
{
	uint64_t guard_end = 0;

	for (const char *line = maps; *line;) {
		char *rest;
		uint64_t start = strtoull(line, &rest, 16), end = strtoull(rest + 1, &rest, 16);
		const char *line_end = strchrnul(rest, '\n');

		if (address < start)
			break;
		if (address < end)
			return (struct region){ start, end,
						start == guard_end ||
							memmem(rest, line_end - rest, " [stack]",
							       strlen(" [stack]")) };
		guard_end = strncmp(rest, " ---", strlen(" ---")) == 0 ? end : 0;
		line = line_end + (*line_end != '\0');
	}
	return (struct region){ 0 };
}

static bool holds(struct region region, uint64_t address)
{
	return address >= region.start && address < region.end;
}

static uint64_t size_above(struct region region, uint64_t sp)
{
	return holds(region, sp)
		       ? MIN(region.end - sp, region.is_stack ? MAX_REAL_STACK : MAX_OTHER_STACK)
		       : 0;
}

static struct memory_range copy(struct stack_reader *reader, pid_t tid, uint64_t start,
				uint64_t size)
{
	byte_buffer *memory = &reader->memory;
	uint8_t *out = memory->items + memory->count;

	size = procfs_read_memory(tid, start, out, MIN(size, MAX_STACK_READ - memory->count));
	memory->count += size;
	return (struct memory_range){ start, { out, size } };
}

static bool read_word(const void *tid, uint64_t address, uint64_t *out)
{
	return procfs_read_memory(*(const pid_t *)tid, address, out, sizeof(*out)) == sizeof(*out);
}

bool stack_find_go_thread(pid_t tid, const struct thread_context *context, struct go_thread *out)
{
	uint64_t slot = context_go_slot(context), g;

	return go_thread_find(read_word, &tid, context_go_register(context), out) ||
	       (slot && read_word(&tid, slot, &g) && go_thread_find(read_word, &tid, g, out));
}

// Where a Go thread's current stack ends, or 0. The runtime only estimates that of a system stack.
static uint64_t go_stack_end(pid_t tid, const struct go_thread *thread, uint64_t sp)
{
	uint64_t low, high;

	if (go_stack_holds(thread, sp))
		return thread->stack_high;
	return read_word(&tid, thread->g0 + GO_G_STACK_LOW, &low) &&
			       read_word(&tid, thread->g0 + GO_G_STACK_HIGH, &high) && sp >= low &&
			       sp < high
		       ? high + SYSTEM_STACK_SLACK
		       : 0;
}

// A signal's frame describes the signal stack that it is on. Returns the interrupted sp, or 0.
static uint64_t find_interrupted_sp(struct memory_range stack)
{
	size_t saved_sp = offsetof(ucontext_t, uc_mcontext) - offsetof(ucontext_t, uc_stack);

#ifdef __x86_64__
	saved_sp += offsetof(mcontext_t, gregs[REG_RSP]);
#else
	saved_sp += offsetof(mcontext_t, sp);
#endif
	for (size_t at = 0; at + sizeof(stack_t) <= MIN(stack.bytes.size, MAX_OTHER_STACK);
	     at += sizeof(uint64_t)) {
		stack_t described;
		uint64_t sp;

		memcpy(&described, stack.bytes.data + at, sizeof(described));

		struct region region = { .start = (uintptr_t)described.ss_sp,
					 .end = (uintptr_t)described.ss_sp + described.ss_size };

		if (region.start && described.ss_size <= MAX_REAL_STACK &&
		    holds(region, stack.start) && holds(region, stack.start + at + saved_sp) &&
		    memory_range_read_word(stack, stack.start + at + saved_sp, &sp) && sp &&
		    !holds(region, sp))
			return sp;
	}
	return 0;
}

// The lowest address on the thread's first stack that a frame on another stack points to, or 0.
static uint64_t find_way_back(const struct stack_source *source, struct memory_range stack)
{
	struct region first = find_region(source->maps, source->first_sp);
	uint64_t lowest = first.end, word = source->registers->value[ARCH_NATIVE.fp];
	uint64_t address = stack.start - sizeof(word);

	do {
		if (holds(first, word))
			lowest = MIN(lowest, word);
		address += sizeof(word);
	} while (memory_range_read_word(stack, address, &word));
	return first.is_stack && lowest < first.end ? lowest : 0;
}

static size_t copy_earlier_stack(struct stack_reader *reader, const struct stack_source *source,
				 struct region current, struct memory_range stack,
				 struct memory_range *out)
{
	uint64_t sp = find_interrupted_sp(stack);
	struct region region = sp ? find_region(source->maps, sp) : (struct region){ 0 };

	if (!region.end && source->first_sp && !holds(current, source->first_sp)) {
		sp = find_way_back(source, stack);
		region = find_region(source->maps, sp);
	}
	if (!region.end)
		return 0;
	sp = MAX(sp - RED_ZONE, region.start);
	*out = copy(reader, source->tid, sp, size_above(region, sp));
	return 1;
}

static size_t copy_goroutine(struct stack_reader *reader, pid_t tid, const struct go_thread *thread,
			     uint64_t sp, struct memory_range *out)
{
	struct go_span spans[GO_SPAN_COUNT];
	size_t count = go_thread_spans(thread, sp, MAX_REAL_STACK, spans);

	for (size_t i = 0; i < count; i++)
		out[i] = copy(reader, tid, spans[i].start, spans[i].size);
	return count;
}

static size_t capture_python(struct stack_reader *reader, const struct stack_source *source,
			     struct memory_range *out)
{
	uint64_t thread_pointer =
		source->context ? context_thread_pointer(source->tid, source->context) : 0;

	*out = python_reader_capture(&reader->python, source->tid, source->maps, thread_pointer);
	out->bytes.size = MIN(out->bytes.size, MAX_STACK_READ - reader->memory.count);
	return out->bytes.size > 0;
}

void stack_reader_copy(struct stack_reader *reader, const struct stack_source *source,
		       struct observed_sample *out)
{
	pid_t tid = source->tid;
	uint64_t sp = source->registers->value[ARCH_NATIVE.sp];
	struct region region = find_region(source->maps, sp);
	struct go_thread go;
	bool is_go = source->context && stack_find_go_thread(tid, source->context, &go);
	uint64_t go_end = is_go && !region.is_stack ? go_stack_end(tid, &go, sp) : 0;
	struct memory_range *ranges = reader->ranges;

	reader->memory.count = 0;
	vector_reserve(&reader->memory, MAX_STACK_READ); // So that earlier copies stay in place.

	struct memory_range stack =
		copy(reader, tid, sp,
		     go_end ? MIN(go_end - sp, MAX_REAL_STACK) : size_above(region, sp));

	*ranges++ = copy(reader, tid, sp - RED_ZONE, RED_ZONE);
	ranges += is_go ? copy_goroutine(reader, tid, &go, sp, ranges)
			: copy_earlier_stack(reader, source, region, stack, ranges);
	ranges += capture_python(reader, source, ranges);
	out->user = (struct user_stack){ .kind = USER_STACK_COPY,
					 .copy = { .from_sp = stack.bytes,
						   .ranges = reader->ranges,
						   .range_count = ranges - reader->ranges } };
}

void stack_reader_registers(struct stack_reader *reader, const struct registers *registers,
			    struct observed_sample *out)
{
	const struct arch *arch = &ARCH_NATIVE;
	uint64_t mask = 0;
	size_t count = 0;

	for (unsigned bit = 0; bit < MAX_REGISTERS; bit++) {
		int8_t number = arch->from_perf[bit];

		if (bit != arch->perf_pc && (number < 0 || !registers_have(registers, number)))
			continue;
		mask |= UINT64_C(1) << bit;
		reader->register_words[count++] =
			bit == arch->perf_pc ? registers->pc : registers->value[number];
	}
	out->ip = registers->pc;
	out->registers = (struct perf_registers){
		mask, { (const uint8_t *)reader->register_words, count * sizeof(uint64_t) }
	};
}
