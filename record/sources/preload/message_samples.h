// record/sources/preload/message_samples.h: the samples and the heap's changes in the library's
// messages. The results borrow from the message and from `ranges`, which is overwritten.
#pragma once

#include "record/observation.h"
#include "record/sources/preload/inbox.h"

typedef VECTOR(struct memory_range) memory_range_list;

// Without its period.
struct observed_sample message_sample(const struct received_message *received, bool with_stack,
				      memory_range_list *ranges);

// *out, which has no ids or time, points to *change. False if the change is impossible.
bool message_heap_change(const struct received_message *received, memory_range_list *ranges,
			 struct observed_heap *change, struct observation *out);
