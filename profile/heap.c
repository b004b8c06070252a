#include "profile/heap.h"

#include <sys/param.h>

#include "base/clock.h"

enum {
	MAX_POINTS = 1024
};

static struct memory_point higher(struct memory_point a, struct memory_point b)
{
	return (struct memory_point){ MAX(a.heap, b.heap), MAX(a.resident, b.resident) };
}

static void double_step(struct heap_history *history)
{
	struct memory_point *points = history->points.items;

	for (size_t i = 0; i < history->points.count; i++)
		points[i / 2] = i % 2 ? higher(points[i / 2], points[i]) : points[i];
	history->points.count = (history->points.count + 1) / 2;
	history->step *= 2;
}

void heap_history_add(struct heap_history *history, uint64_t time, struct memory_point before,
		      struct memory_point after)
{
	history->step = history->step ?: NS_PER_MS;
	while (time / history->step >= MAX_POINTS)
		double_step(history);
	while (history->points.count <= time / history->step)
		vector_push(&history->points, before);
	*vector_last(&history->points) = higher(*vector_last(&history->points), after);
}

struct memory_point heap_history_highest(const struct heap_history *history)
{
	struct memory_point highest = { 0 };

	vector_each (point, &history->points)
		highest = higher(highest, *point);
	return highest;
}
