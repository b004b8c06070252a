#include "record/bpf/wait_programs.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include "base/file.h"

#define FIRST_PID_NAMESPACE 0xeffffffcu // Its inode, the same on every machine.

enum {
	BATCH = 256
};

void wait_programs_attach(struct wait_programs *programs, const struct capture_program *loaded,
			  bool takes_every_stack)
{
	struct stat namespace;

	if (!loaded->control || loaded->waits.wake < 0 || stat("/proc/self/ns/pid", &namespace))
		return;
	programs->wake_link = bpf_raw_tracepoint_open("sched_waking", loaded->waits.wake);
	if (programs->wake_link < 0)
		return;
	programs->loaded = loaded;
	programs->resume_link =
		takes_every_stack ? -1
				  : bpf_raw_tracepoint_open("sched_exit_tp", loaded->waits.resume);
	loaded->control->waits = (struct wait_control){
		.pid_namespace = namespace.st_ino == FIRST_PID_NAMESPACE ? 0 : namespace.st_ino,
		.sees_resumption = programs->resume_link >= 0,
		.keeps_all = programs->resume_link < 0,
	};
}

void wait_programs_detach(struct wait_programs *programs)
{
	if (!programs->loaded)
		return;
	fd_close(&programs->wake_link);
	fd_close(&programs->resume_link);
}

bool wait_programs_attach_event(const struct wait_programs *programs, int event)
{
	return ioctl(event, PERF_EVENT_IOC_SET_BPF, programs->loaded->waits.leave) == 0;
}

bool wait_programs_set_output(const struct wait_programs *programs, int cpu, int event)
{
	return bpf_map_update_elem(programs->loaded->waits.outputs, &cpu, &event, BPF_ANY) == 0;
}

struct perf_event_attr wait_output_attr(const struct perf_event_attr *switches)
{
	struct perf_event_attr attr = *switches;

	attr.config = PERF_COUNT_SW_BPF_OUTPUT;
	attr.sample_type |= PERF_SAMPLE_RAW;
	attr.inherit = attr.inherit_thread = attr.disabled = false;
	return attr;
}

enum state_slot wait_output_slot(const struct observed_sample *sample)
{
	struct wait_record record = { 0 };

	if (sample->fields.size >= sizeof(record))
		memcpy(&record, sample->fields.data, sizeof(record));
	return record.woken_tid ? STATE_OF_WAKERS : STATE_OF_WAITERS;
}

void wait_programs_add(const struct wait_programs *programs, uint32_t tid, uint64_t since)
{
	if (programs->loaded &&
	    bpf_map_update_elem(programs->loaded->waits.map, &tid,
				&(struct open_wait){ .since = since }, BPF_NOEXIST) == -E2BIG)
		__atomic_fetch_add(&programs->loaded->control->waits.overflows, 1,
				   __ATOMIC_RELAXED);
}

void wait_programs_remove(const struct wait_programs *programs, uint32_t tid)
{
	bpf_map_delete_elem(programs->loaded->waits.map, &tid);
}

bool wait_programs_is_blocked(const struct wait_programs *programs, uint32_t tid, uint64_t since)
{
	struct open_wait wait;

	return !bpf_map_lookup_elem(programs->loaded->waits.map, &tid, &wait) &&
	       wait.since == since && !wait.woken_at;
}

// In batches, since a walk from key to key starts again whenever its key is removed.
void wait_programs_list(const struct wait_programs *programs, blocked_thread_table *out)
{
	uint32_t position, *from = NULL;

	for (int code = 0; !code; from = &position) {
		uint32_t tids[BATCH], count = BATCH;
		struct open_wait waits[BATCH];

		code = bpf_map_lookup_batch(programs->loaded->waits.map, from, &position, tids,
					    waits, &count, NULL);
		for (uint32_t i = 0; i < count && (!code || code == -ENOENT); i++) {
			if (!waits[i].is_ready)
				intern_item(out, tids[i])->since = waits[i].since;
		}
	}
}
