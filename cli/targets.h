// cli/targets.h: the options that say what to measure, which `record`, `stat` and `top` share.
#pragma once

#include "cli/options.h"
#include "os/target.h"
#include "record/settings.h"

// Those that choose something other than a command.
void target_add_options(struct target *target, struct options *options);

option_handler option_events; // event_list
option_handler option_repeat; // uint64_t
option_handler option_sampler; // enum sampler_choice
struct error *option_heap(void *target, const char *value); // A struct record_settings.
MUST_USE struct error *check_heap_target(const struct record_settings *settings);
