// record/sources/preload/translator.h: turns the library's messages into observations.
#pragma once

#include "record/sources/preload/inbox.h"
#include "record/sources/preload/omissions.h"
#include "record/sources/preload/tasks.h"
#include "record/sources/ptrace/tracer.h"

struct translator_setup {
	const struct record_settings *settings;
	struct producer *producer;
	struct tracer *tracer; // For programs that cannot take the library.
	uint64_t period; // The usual CPU time between two samples.
	uint64_t segment; // The region's id.
};

struct translator {
	struct translator_setup setup;
	struct preloaded_tasks tasks;
	struct omissions omissions;
	INTERN(struct {
		struct task_name key;
		struct program_balance running;
		struct program_balance loading;
	}) balances;
	VECTOR(struct memory_range) ranges;

	_Atomic uint64_t enabled_at; // Earlier samples are left out. Any thread may set it.
	uint64_t watermark; // The owner keeps it as the producer's.
	uint64_t time; // Of the latest message.
};

void translator_init(struct translator *translator, const struct translator_setup *setup);
void translator_deinit(struct translator *translator);

void translator_read(struct translator *translator, const struct received_message *received);

// Reads the mappings of the processes that have new samples. A process may have just changed them,
// and said so. So they are applied only after the next round of messages, unless that outdates
// them.
void translator_take_snapshots(struct translator *translator);
void translator_apply_snapshots(struct translator *translator);
