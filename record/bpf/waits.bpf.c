// The BPF object for a recording with waits: the capture, and three programs that follow each wait.
//
// hwprof_leave runs on the context-switch event, and so only for recorded threads. It enters the
// thread in `waits`. The other two run on the scheduler's tracepoints, and return at once for a
// thread that is not there. hwprof_wake runs in the waker, and hwprof_resume in the waiter when it
// has a CPU again. Its stack is then still the one with which it waited, and the wait's length is
// known: so a stack is taken only of a wait that is worth it.
//
// Frequent waits are put in classes by their length. In each class, one wait is chosen at random
// from each group of n in a row, and stands for n. The more waits a class has, the larger its n, so
// those of unusual lengths are all kept.
//
// Before Linux 6.16 nothing runs as a thread resumes. Every wait's stack is then taken as it
// begins, and the kernel's switch records give its length.
#include "record/bpf/capture.bpf.h"

enum {
	SHORTEST_CLASS_BITS = 12, // The first class ends at 4 µs, and each is four times as long.
	LENGTH_CLASSES = 8, // Waits of over 67 ms are in none, and are all kept.
	// Waits are frequent on a CPU past 500 a second, after a burst, and for a while afterwards.
	NS_PER_FREE_WAIT = 2000000,
	FREE_WAITS = 1000,
	FREQUENT_FOR_NS = 100000000,
	// Each class may then keep 16 a second. For each 24 more, its groups become twice as large.
	NS_PER_WAIT_KEPT = 62500000,
	WAITS_PER_DOUBLING = 24,
	MAX_DOUBLINGS = 20,

	// A woken thread that gets no CPU for this long has a second wait, for that.
	NOTABLE_DELAY_NS = 1000000,
	TASK_RUNNING = 0,
};

struct length_class {
	__u64 paid_until; // When its allowance will have covered what it has kept.
	__u32 size, left, chosen; // Of the current group.
};

struct allowances {
	__u64 paid_until, frequent_until;
	struct length_class classes[2][LENGTH_CLASSES]; // Of blocked threads, and of ready ones.
};

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(struct allowances));
} allowances SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, MOST_OPEN_WAITS);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(struct open_wait));
} waits SEC(".maps");

// The kernel adds the current thread's registers and stacks to whatever is written to these.
struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(__u32));
} wait_outputs SEC(".maps");

// Charges for one more, and returns for how many the allowance was behind.
static __u64 charge_allowance(__u64 *paid_until, __u64 now, __u64 price)
{
	__u64 owed = *paid_until > now ? *paid_until - now : 0;

	*paid_until = now + owed + price;
	return owed / price;
}

static bool are_waits_frequent(struct allowances *allowed, __u64 now)
{
	if (allowed->paid_until > now + FREE_WAITS * (__u64)NS_PER_FREE_WAIT) {
		allowed->frequent_until = now + FREQUENT_FOR_NS;
		return true;
	}
	charge_allowance(&allowed->paid_until, now, NS_PER_FREE_WAIT);
	return now < allowed->frequent_until;
}

// Returns how many waits this one is to stand for, or 0 if it is to be left out.
static __u32 draw_wait(const struct wait_control *settings, bool is_ready, __u64 length, __u64 now)
{
	__u32 first = 0, index = 0;
	struct allowances *allowed = bpf_map_lookup_elem(&allowances, &first);

	while (index < LENGTH_CLASSES && length >> (SHORTEST_CLASS_BITS + 2 * index))
		index++;
	if (!allowed || index >= LENGTH_CLASSES || settings->keeps_all ||
	    !are_waits_frequent(allowed, now))
		return 1;

	struct length_class *class = &allowed->classes[is_ready][index];

	if (!class->left) {
		__u64 doublings = charge_allowance(&class->paid_until, now, NS_PER_WAIT_KEPT) /
				  WAITS_PER_DOUBLING;

		class->size = 1u << (doublings < MAX_DOUBLINGS ? doublings : MAX_DOUBLINGS);
		class->left = class->size;
		class->chosen = bpf_get_prandom_u32() & (class->size - 1);
	}
	return --class->left == class->chosen ? class->size : 0;
}

static void write_with_stack(void *context, struct wait_record *record)
{
	if (capture(context, NULL, record->woken_tid ? STATE_OF_WAKERS : STATE_OF_WAITERS, false))
		bpf_perf_event_output(context, &wait_outputs, BPF_F_CURRENT_CPU, record,
				      sizeof(*record));
}

SEC("perf_event")
int hwprof_leave(struct bpf_perf_event_data *sample)
{
	struct capture_control *settings = find_control();
	struct task_struct *task = bpf_get_current_task_btf();

	if (!settings)
		return SKIP_SAMPLE;
	__u32 tid = tid_of(task, settings->waits.pid_namespace);
	struct open_wait wait = { .since = bpf_ktime_get_ns(),
				  .is_ready = task->__state == TASK_RUNNING };

	if (tid && (settings->waits.sees_resumption || !wait.is_ready) &&
	    bpf_map_update_elem(&waits, &tid, &wait, BPF_ANY))
		__sync_fetch_and_add(&settings->waits.overflows, 1);
	return settings->waits.sees_resumption ? SKIP_SAMPLE
					       : capture(sample, NULL, STATE_OF_SAMPLES, false);
}

SEC("raw_tp/sched_waking")
int hwprof_wake(struct bpf_raw_tracepoint_args *tracepoint)
{
	const struct capture_control *settings = find_control();
	__u32 tid =
		settings ? tid_of((void *)tracepoint->args[0], settings->waits.pid_namespace) : 0;
	struct open_wait *wait = tid ? bpf_map_lookup_elem(&waits, &tid) : NULL;

	if (!settings || !wait || wait->woken_at)
		return 0;
	__u64 now = bpf_ktime_get_ns();
	__u32 weight = draw_wait(&settings->waits, false, now - wait->since, now);

	wait->woken_at = now;
	wait->weight = weight;
	if (!settings->waits.sees_resumption)
		bpf_map_delete_elem(&waits, &tid);
	if (!weight)
		return 0;
	struct wait_record record = { .woken_tid = tid, .woken_at = now };

	bpf_get_current_comm(record.waker_name, sizeof(record.waker_name));
	write_with_stack(tracepoint, &record);
	return 0;
}

SEC("raw_tp/sched_exit_tp")
int hwprof_resume(struct bpf_raw_tracepoint_args *tracepoint)
{
	const struct capture_control *settings = find_control();
	__u32 tid =
		settings ? tid_of(bpf_get_current_task_btf(), settings->waits.pid_namespace) : 0;
	const struct open_wait *wait = tid ? bpf_map_lookup_elem(&waits, &tid) : NULL;

	if (!settings || !wait)
		return 0;
	__u64 now = bpf_ktime_get_ns();
	struct wait_record record = { .since = wait->since,
				      .woken_at = wait->woken_at,
				      .ready_at = now,
				      .resumed_at = now,
				      .blocked_weight = wait->weight };

	if (wait->is_ready)
		record.ready_at = record.since;
	else if (!record.woken_at) // It was woken as it left the CPU.
		record.blocked_weight = draw_wait(&settings->waits, false, now - record.since, now);
	else if (now - record.woken_at >= NOTABLE_DELAY_NS)
		record.ready_at = record.woken_at;
	bpf_map_delete_elem(&waits, &tid);
	if (record.ready_at != now)
		record.ready_weight = draw_wait(&settings->waits, true, now - record.ready_at, now);
	if (record.blocked_weight || record.ready_weight)
		write_with_stack(tracepoint, &record);
	return 0;
}
