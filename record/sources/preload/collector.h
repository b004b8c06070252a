// record/sources/preload/collector.h: the thread that takes the library's messages out of the
// region, and feeds a queue's producer with them.
#pragma once

#include "record/sources/preload/translator.h"

struct collector;

// It borrows the inbox. It closes the setup's producer, also if it fails.
MUST_USE struct error *collector_start(const struct translator_setup *setup, struct inbox *inbox,
				       struct collector **out);
void collector_enable(struct collector *collector); // No sample from before this is reported.
// Takes the last messages. Programs that run on remove their timers. Accepts NULL.
void collector_stop(struct collector *collector);
