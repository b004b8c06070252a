// record/pipeline/allocators.h: makes an allocation's stack start at the caller of the allocator.
#pragma once

#include "record/pipeline/walker.h"

// Drops the innermost frames that are hwprof's own, or only pass the request on.
void allocators_drop_frames(struct process *process, stack_frame_list *frames);
