#include "os/run_delay.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/file.h"

enum {
	MAX_THREADS = 64,
	MAX_CHILDREN_TEXT = 8 * MAX_THREADS,
};

// This much undelayed time is added to what was seen, so that one unlucky wake-up does not set the
// proportion for a whole run.
#define ASSUMED_RUN_TIME (10 * NS_PER_MS)

static void add_children(pid_t pid, pid_t tid, task_list *processes)
{
	AUTO(free) char *path = mem_printf("/proc/%d/task/%d/children", pid, tid);
	AUTO(free) char *text = file_read_text(path, MAX_CHILDREN_TEXT);

	for (char *at = text, *end;; at = end) {
		pid_t child = strtol(at, &end, 10);

		if (end == at || *end != ' ') // Each whole number is followed by a space.
			return;
		vector_push(processes, child);
	}
}

static void read_thread(struct run_delay *delay, const struct run_delay *earlier, pid_t tid)
{
	AUTO(free) char *path = mem_printf("/proc/%d/schedstat", tid);
	AUTO(free) char *line = file_read_line(path);
	struct thread_delay now = { .key = tid };
	uint32_t known = intern_find(&earlier->threads, tid);
	struct thread_delay before = known == INTERN_NONE ? now : earlier->threads.items[known];

	if (line && sscanf(line, "%" SCNu64 " %" SCNu64, &now.ran, &now.delayed) == 2) {
		delay->ran += now.ran - MIN(now.ran, before.ran);
		delay->delayed += now.delayed - MIN(now.delayed, before.delayed);
	}
	*intern_item(&delay->threads, tid) = now;
}

void run_delay_read(struct run_delay *delay, const pid_t *processes, size_t count)
{
	SCOPED(run_delay_deinit) struct run_delay earlier = *delay;
	SCOPED(vector_free) task_list tree = { 0 };

	*delay = (struct run_delay){ .ran = earlier.ran, .delayed = earlier.delayed };
	for (size_t i = 0; i < count; i++)
		vector_push(&tree, processes[i]);
	for (size_t i = 0; i < tree.count && delay->threads.count < MAX_THREADS; i++) {
		AUTO(free) char *folder = mem_printf("/proc/%d/task", tree.items[i]);
		SCOPED(vector_free) task_list threads = { 0 };

		tasks_in_folder(folder, &threads);
		vector_each (tid, &threads) {
			if (delay->threads.count == MAX_THREADS ||
			    intern_find(&delay->threads, *tid) != INTERN_NONE)
				break;
			read_thread(delay, &earlier, *tid);
			add_children(tree.items[i], *tid, &tree);
		}
	}
}

void run_delay_restart(struct run_delay *delay)
{
	delay->ran = delay->delayed = 0;
}

void run_delay_estimate(const struct run_delay *delay, struct trace_end *end)
{
	uint64_t cpu_time;

	if (!trace_cpu_time(end, &cpu_time) || !delay->threads.count || (cpu_time && !delay->ran))
		return;
	double unseen = cpu_time - MIN(cpu_time, delay->ran);

	end->flags |= END_HAS_RUN_DELAY;
	end->run_delay = delay->delayed * (1 + unseen / (delay->ran + ASSUMED_RUN_TIME));
}

void run_delay_deinit(struct run_delay *delay)
{
	intern_free(&delay->threads);
}
