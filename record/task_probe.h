// record/task_probe.h: asks the kernel whether a thread exists.
#pragma once

#include <errno.h>
#include <sched.h>
#include <stdbool.h>
#include <stdint.h>

// False for the ids that stand for the idle task, and for tasks outside our pid namespace.
static inline bool task_is_gone(uint32_t tid)
{
	return (int32_t)tid > 0 && sched_getscheduler(tid) < 0 && errno == ESRCH;
}
