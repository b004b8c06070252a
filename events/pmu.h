// events/pmu.h: the kernel's PMUs, as /sys/bus/event_source/devices describes them.
#pragma once

#include "events/event.h"
#include "os/sysfs.h"

struct pmu {
	char *name, *folder;
	bool is_core; // It counts what a CPU executes.
	bool is_hybrid; // It is a core PMU, and some CPUs have another.
};

typedef VECTOR(struct pmu) pmu_list;

void pmus_load(pmu_list *out);
void pmus_free(pmu_list *pmus);
MUST_USE struct error *pmus_need_core(const pmu_list *pmus);

// "uncore_imc" and "imc" also name uncore_imc_0, but not uncore_imc_free_running_0.
bool pmu_answers_to(const struct pmu *pmu, const char *name);

// Sets the event's type, PMU and CPUs.
MUST_USE struct error *pmu_adopt(const struct pmu *pmu, struct event *event);
long pmu_type(const struct pmu *pmu); // Or -1.
long pmu_slots(const struct pmu *pmu); // The operations that an Arm core starts in a cycle, or 0.

void pmu_fields(const struct pmu *pmu, name_list *out);
char *pmu_field_layout(const struct pmu *pmu, const char *field); // "config:0-7,32-35", or NULL.
// Stores the value in the bits that a layout names, lowest bits first.
MUST_USE struct error *pmu_layout_store(const char *layout, uint64_t value,
					struct perf_event_attr *attr);

void pmu_aliases(const struct pmu *pmu, name_list *out);
bool pmu_has_alias(const struct pmu *pmu, const char *alias);
char *pmu_alias_terms(const struct pmu *pmu, const char *alias); // "event=0x3c", or NULL.
// On a hybrid Arm CPU, the terms of the alias that stands for a generic event such as `cycles`; or
// NULL. Before Linux 6.6, a generic event cannot be directed to one kind of Arm core.
char *pmu_generic_terms(const struct pmu *pmu, const char *name);
// Sets the event's scale, unit and is_level.
MUST_USE struct error *pmu_alias_measure(const struct pmu *pmu, const char *alias,
					 struct event *event);
