#include "record/sources/perf/decode_sample.h"

#include <linux/hw_breakpoint.h>
#include <sys/param.h>

#define CONTEXT_USER_DEFERRED ((uint64_t)-640) // Since Linux 6.19. A cookie follows it.

enum {
	BRANCH_SIZE = 24,
	BRANCH_HAS_COUNTERS = 1 << 19,
};

static struct bytes read_counter_values(struct cursor *cursor, uint64_t format)
{
	size_t start = cursor->pos;
	uint64_t count = format & PERF_FORMAT_GROUP ? cursor_le64(cursor) : 1;

	cursor_array(cursor,
		     words_for(format &
			       (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)),
		     WORD);
	cursor_array(cursor, count,
		     (1 + words_for(format & (PERF_FORMAT_ID | PERF_FORMAT_LOST))) * WORD);
	return (struct bytes){ cursor->data + start, cursor->pos - start };
}

static struct bytes read_branches(struct cursor *cursor, const struct perf_event_attr *attr)
{
	uint64_t count = cursor_le64(cursor), kind = attr->branch_sample_type;

	word_if(cursor, kind & PERF_SAMPLE_BRANCH_HW_INDEX);

	struct bytes entries = cursor_array(cursor, count, BRANCH_SIZE);

	cursor_array(cursor, kind & BRANCH_HAS_COUNTERS ? count : 0, WORD);
	return perf_has_branches(attr) ? entries : (struct bytes){ 0 };
}

// The parts of a sample that say something about its callers in user space.
struct user_state {
	uint64_t abi;
	struct bytes chain, stack;
	bool is_precise;
};

// Takes the addresses up to the next marker, which says whose the following ones are.
static struct bytes read_addresses(struct cursor *words)
{
	size_t start = words->pos;

	for (struct cursor ahead = *words;
	     cursor_left(&ahead) && cursor_le64(&ahead) < (uint64_t)PERF_CONTEXT_MAX;)
		*words = ahead;
	return (struct bytes){ words->data + start, words->pos - start };
}

static uint64_t first_word(struct bytes words)
{
	struct cursor cursor = cursor_over(words);

	return cursor_le64(&cursor);
}

static void split_callchain(struct bytes callchain, struct observed_sample *sample,
			    struct user_state *user)
{
	struct cursor words = cursor_over(callchain);
	uint64_t context = sample->mode == MODE_KERNEL ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER;

	for (; cursor_left(&words); context = cursor_le64(&words)) {
		struct bytes addresses = read_addresses(&words);

		if (context == (uint64_t)PERF_CONTEXT_KERNEL && sample->mode == MODE_KERNEL &&
		    !sample->kernel_chain.size)
			sample->kernel_chain = addresses;
		else if (context == (uint64_t)PERF_CONTEXT_USER && !user->chain.size)
			user->chain = addresses;
		else if (context == CONTEXT_USER_DEFERRED)
			sample->deferred_cookie = first_word(addresses);
	}
}

static void read_user_state(struct cursor *cursor, const struct perf_event_attr *attr,
			    struct observed_sample *sample, struct user_state *user)
{
	user->abi = word_if(cursor, attr->sample_type & PERF_SAMPLE_REGS_USER);
	if (user->abi != PERF_SAMPLE_REGS_ABI_NONE) {
		sample->registers.mask = attr->sample_regs_user;
		sample->registers.words =
			cursor_array(cursor, words_for(attr->sample_regs_user), WORD);
	}
	user->stack =
		cursor_bytes(cursor, word_if(cursor, attr->sample_type & PERF_SAMPLE_STACK_USER));

	uint64_t valid_size = word_if(cursor, user->stack.size);

	user->stack.size = MIN(user->stack.size, valid_size);
}

static struct stack_copy copy_of(const struct user_state *user)
{
	uint64_t interrupt_pc = first_word(user->chain);

	return (struct stack_copy){ .from_sp = user->stack,
				    .is_precise = user->is_precise || interrupt_pc,
				    .interrupt_pc = interrupt_pc };
}

static struct user_stack choose_user_stack(const struct perf_event_attr *attr,
					   const struct observed_sample *sample,
					   const struct user_state *user)
{
	enum cpu_mode mode = sample->mode;
	enum trace_call_graph call_graph = perf_call_graph(attr);
	bool asks_for_copy = call_graph == CALL_GRAPH_UNWIND;
	bool is_32_bit = user->abi == PERF_SAMPLE_REGS_ABI_32;

	if (call_graph == CALL_GRAPH_NONE)
		return (struct user_stack){ .kind = USER_STACK_NOT_ASKED };
	if (mode == MODE_OTHER)
		return (struct user_stack){ .kind = USER_STACK_UNKNOWN };
	if (asks_for_copy && user->abi == PERF_SAMPLE_REGS_ABI_64 &&
	    (user->stack.size || !user->chain.size || user->is_precise))
		return (struct user_stack){ USER_STACK_COPY, .copy = copy_of(user) };
	// simpleperf unwinds the copy itself, and puts the result in the chain.
	if (user->chain.size && asks_for_copy && !user->stack.size)
		return (struct user_stack){ USER_STACK_FRAMES, .frames = user->chain };
	if (user->chain.size)
		return (struct user_stack){ USER_STACK_CHAIN, .chain = user->chain };

	// Then the user's callers are in a branch stack or a later record, or nowhere.
	bool were_left_out =
		(!asks_for_copy && attr->exclude_callchain_user) || sample->deferred_cookie;
	bool has_none = mode == MODE_KERNEL && !is_32_bit && !were_left_out;

	return (struct user_stack){ .kind = has_none ? USER_STACK_NONE : USER_STACK_UNKNOWN };
}

static void read_access(struct cursor *cursor, const struct perf_event_attr *attr,
			struct observed_access *out)
{
	// Of a struct of weights, the first is the latency.
	out->latency = word_if(cursor, attr->sample_type & PERF_SAMPLE_WEIGHT_TYPE);
	out->source = word_if(cursor, attr->sample_type & PERF_SAMPLE_DATA_SRC);
	out->is_by_breakpoint =
		attr->type == PERF_TYPE_BREAKPOINT && attr->bp_type & HW_BREAKPOINT_RW;
	if (out->address && out->is_by_breakpoint && attr->bp_type == HW_BREAKPOINT_W)
		out->source = PERF_MEM_S(OP, STORE);
}

// Skips what lies between the data source and it.
static uint64_t read_cgroup_id(struct cursor *cursor, const struct perf_event_attr *attr)
{
	uint64_t type = attr->sample_type;

	word_if(cursor, type & PERF_SAMPLE_TRANSACTION);
	if (word_if(cursor, type & PERF_SAMPLE_REGS_INTR) != PERF_SAMPLE_REGS_ABI_NONE)
		cursor_array(cursor, words_for(attr->sample_regs_intr), WORD);
	word_if(cursor, type & PERF_SAMPLE_PHYS_ADDR);
	return cursor_le64(cursor);
}

void read_sample(struct cursor *cursor, uint16_t misc, const struct perf_event_attr *attr,
		 struct observation *out)
{
	struct observed_sample *sample = &out->sample;
	uint64_t type = attr->sample_type;
	unsigned mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;
	struct user_state user = {
		.is_precise = misc & PERF_RECORD_MISC_EXACT_IP ||
			      (attr->precise_ip && attr->type != PERF_TYPE_SOFTWARE),
	};

	out->kind = OBSERVED_SAMPLE;
	*sample = (struct observed_sample){
		.mode = mode == PERF_RECORD_MISC_USER	  ? MODE_USER
			: mode == PERF_RECORD_MISC_KERNEL ? MODE_KERNEL
							  : MODE_OTHER,
	};
	word_if(cursor, type & PERF_SAMPLE_IDENTIFIER);
	sample->ip = word_if(cursor, type & PERF_SAMPLE_IP);
	if (type & PERF_SAMPLE_TID)
		read_task(cursor, out);
	out->time = word_if(cursor, type & PERF_SAMPLE_TIME);
	sample->access.address = word_if(cursor, type & PERF_SAMPLE_ADDR);
	word_if(cursor, type & PERF_SAMPLE_ID);
	sample->stream_id = word_if(cursor, type & PERF_SAMPLE_STREAM_ID);
	if (type & PERF_SAMPLE_CPU)
		sample->cpu_plus_one = (uint32_t)cursor_le64(cursor) + 1;
	sample->period = type & PERF_SAMPLE_PERIOD ? cursor_le64(cursor) : attr->sample_period;
	if (type & PERF_SAMPLE_READ)
		sample->counter_values = read_counter_values(cursor, attr->read_format);
	split_callchain(cursor_array(cursor, word_if(cursor, type & PERF_SAMPLE_CALLCHAIN), WORD),
			sample, &user);

	struct bytes raw = cursor_bytes(cursor, type & PERF_SAMPLE_RAW ? cursor_le32(cursor) : 0);

	if (attr->type == PERF_TYPE_TRACEPOINT ||
	    (attr->type == PERF_TYPE_SOFTWARE && attr->config == PERF_COUNT_SW_BPF_OUTPUT))
		sample->fields = raw;
	if (type & PERF_SAMPLE_BRANCH_STACK)
		sample->branches = read_branches(cursor, attr);
	read_user_state(cursor, attr, sample, &user);
	sample->user = choose_user_stack(attr, sample, &user);
	read_access(cursor, attr, &sample->access);
	if (type & PERF_SAMPLE_CGROUP)
		sample->cgroup = read_cgroup_id(cursor, attr);
}
