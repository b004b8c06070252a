// report/html/page_tasks.h: the threads and processes of a page's timeline.
#pragma once

#include "report/html/document.h"

// Runs all start at 0, but the periods of a rotated recording follow each other, and a thread has
// one track through all of them.
struct page_tasks {
	const struct view *view;
	uint64_t *run_starts; // On the timeline.
	uint32_t *tracks; // For each thread, the one whose track it is on.
};

void page_tasks_init(struct page_tasks *tasks, const struct view *view);
void page_tasks_deinit(struct page_tasks *tasks);

uint64_t page_time(const struct page_tasks *tasks, uint32_t run, uint64_t sample_time);
void page_tasks_write(struct document *document);
