// stat/meters.h: the open counters of one run: one for each event on each task and CPU.
#pragma once

#include "stat/places.h"
#include "stat/plan.h"
#include "stat/tally.h"

struct meters;

// `child` is a command that is held before its exec, or 0. Borrows the settings and the plan.
MUST_USE struct error *meters_open(const struct stat_settings *settings,
				   const struct count_plan *plan, pid_t child,
				   struct places *places, struct meters **out);
void meters_close(struct meters *meters);
DEFINE_AUTO(struct meters *, meters_close);

// Starts all but those that a command's exec starts.
void meters_start(const struct meters *meters);
MUST_USE struct error *meters_read(struct meters *meters);

// Each adds to a tally, which may have a single place for everything.
void meters_tally_run(const struct meters *meters, struct tally *tally); // Up to the last read.
void meters_tally_interval(const struct meters *meters,
			   struct tally *tally); // Between the last two.
