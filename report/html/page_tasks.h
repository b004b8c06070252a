// report/html/page_tasks.h: the threads and processes of a page's timeline.
#pragma once

#include "report/html/document.h"

void page_tasks_write(struct document *document);
