// report/html/facts.h: what a page says of how its recordings were made.
#pragma once

#include "report/html/document.h"

// Each writes one section into the array that is open.
void facts_of_run(struct document *document, const char *heading, const struct run *run);
void facts_of_quality(struct document *document);
