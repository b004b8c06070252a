// record/sources/preload/translator.h: turns the library's messages into observations.
#pragma once

#include "record/sources/preload/inbox.h"
#include "record/sources/preload/message_samples.h"
#include "record/sources/preload/omissions.h"
#include "record/sources/preload/resident.h"
#include "record/sources/preload/tasks.h"
#include "record/sources/ptrace/tracer.h"

struct translator_setup {
	const struct record_settings *settings;
	struct producer *producer;
	struct tracer *tracer; // For programs that cannot take the library.
	uint64_t period; // The usual CPU time between two samples.
	uint64_t segment; // The region's id.
	uint32_t command; // Its pid.
	bool takes_only_heap; // Another source tells of mappings and processes.
};

struct translator {
	struct translator_setup setup;
	struct preloaded_tasks tasks;
	struct omissions omissions;
	struct resident_poller resident; // Only if the heap is sampled.
	INTERN(struct {
		struct task_name key;
		struct program_balance running;
		struct program_balance loading;
	}) balances;
	memory_range_list ranges;

	_Atomic uint64_t enabled_at; // Earlier samples are left out. Any thread may set it.
	uint64_t watermark; // The owner keeps it as the producer's.
	uint64_t time; // Of the latest message.
};

void translator_init(struct translator *translator, const struct translator_setup *setup);
void translator_deinit(struct translator *translator);

void translator_read(struct translator *translator, const struct received_message *received);

// Ends the processes that the resident poller has found gone, once their messages have been read.
void translator_end_killed(struct translator *translator);

// Reads the mappings of the processes that have new samples. A process may have just changed them,
// and said so. So they are applied only after the next round of messages, unless that outdates
// them.
void translator_take_snapshots(struct translator *translator);
void translator_apply_snapshots(struct translator *translator);
