#include "events/pmu.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"

enum {
	WORD_BITS = 64
};

// The first line of one of the PMU's files, or NULL.
PRINTF_LIKE(2) static char *read_line(const struct pmu *pmu, const char *format, ...)
{
	AUTO(free) char *file = FORMATTED(format);
	AUTO(free) char *path = mem_printf("%s/%s", pmu->folder, file);

	return file_read_line(path);
}

void pmus_load(pmu_list *out)
{
	AUTO(free) char *devices = sysfs_path("bus/event_source/devices");
	SCOPED(names_free) name_list names = { 0 };
	size_t cores = 0;

	folder_names(devices, &names);
	vector_each (name, &names) {
		struct pmu *pmu = vector_push(out, (struct pmu){ .name = mem_strdup(*name) });

		pmu->folder = mem_printf("%s/%s", devices, *name);
		AUTO(free) char *cpus = read_line(pmu, "cpus");

		pmu->is_core = cpus ? *cpus != '\0' : strcmp(*name, "cpu") == 0;
		cores += pmu->is_core;
	}
	vector_each (pmu, out)
		pmu->is_hybrid = pmu->is_core && cores > 1;
}

void pmus_free(pmu_list *pmus)
{
	vector_each (pmu, pmus) {
		free(pmu->name);
		free(pmu->folder);
	}
	vector_free(pmus);
}

struct error *pmus_need_core(const pmu_list *pmus)
{
	vector_each (pmu, pmus) {
		if (pmu->is_core)
			return NULL;
	}
	return error_new("this machine has no core PMU, as is usual in a virtual machine");
}

static bool is_instance_of(const char *instance, const char *name)
{
	if (!text_starts_with(instance, name))
		return false;
	const char *rest = instance + strlen(name);

	return !*rest || (*rest == '_' && !rest[1 + strspn(rest + 1, "0123456789")]);
}

bool pmu_answers_to(const struct pmu *pmu, const char *name)
{
	static const char uncore[] = "uncore_";

	return is_instance_of(pmu->name, name) ||
	       (text_starts_with(pmu->name, uncore) &&
		is_instance_of(pmu->name + strlen(uncore), name));
}

long pmu_type(const struct pmu *pmu)
{
	AUTO(free) char *path = mem_printf("%s/type", pmu->folder);

	return file_read_number(path, -1);
}

long pmu_slots(const struct pmu *pmu)
{
	AUTO(free) char *text = read_line(pmu, "caps/slots");

	return text ? (uint8_t)strtol(text, NULL, 0) : 0;
}

struct error *pmu_adopt(const struct pmu *pmu, struct event *event)
{
	long type = pmu_type(pmu);
	AUTO(free) char *cpus = read_line(pmu, "%s", pmu->is_hybrid ? "cpus" : "cpumask");

	if (type < 0 || type > UINT32_MAX)
		return error_new("cannot read a number from %s/type", pmu->folder);
	event->attr.type = type;
	event->pmu = mem_strdup(pmu->name);
	event->is_system_wide = cpus && !pmu->is_core;
	return cpus ? error_wrap(cpus_parse(cpus, &event->cpus), "%s", pmu->folder) : NULL;
}

void pmu_fields(const struct pmu *pmu, name_list *out)
{
	AUTO(free) char *path = mem_printf("%s/format", pmu->folder);

	folder_names(path, out);
}

char *pmu_field_layout(const struct pmu *pmu, const char *field)
{
	return read_line(pmu, "format/%s", field);
}

static __u64 *config_word(const char *layout, struct perf_event_attr *attr)
{
	if (text_starts_with(layout, "config:"))
		return &attr->config;
	if (text_starts_with(layout, "config1:"))
		return &attr->config1;
	return text_starts_with(layout, "config2:") ? &attr->config2 : NULL;
}

struct error *pmu_layout_store(const char *layout, uint64_t value, struct perf_event_attr *attr)
{
	__u64 *word = config_word(layout, attr);
	SCOPED(vector_free) cpu_list bits = { 0 }; // Bits are listed just as CPUs are.
	AUTO(error_free)
	struct error *malformed = word ? cpus_parse(strchr(layout, ':') + 1, &bits) : NULL;

	if (!bits.count || *vector_last(&bits) >= WORD_BITS)
		return error_new("the kernel gives its bits as '%s', which hwprof cannot set",
				 layout);
	if (bits.count < WORD_BITS && value >> bits.count)
		return error_usage("%#" PRIx64 " is too large; the most is %#" PRIx64, value,
				   (UINT64_C(1) << bits.count) - 1);
	vector_each (bit, &bits) {
		*word &= ~(UINT64_C(1) << *bit);
		*word |= (value & 1) << *bit;
		value >>= 1;
	}
	return NULL;
}

// Files such as energy-pkg.scale describe an alias, and are not aliases themselves.
static bool is_side_file(const char *name)
{
	return text_ends_with(name, ".scale") || text_ends_with(name, ".unit") ||
	       text_ends_with(name, ".snapshot") || text_ends_with(name, ".per-pkg");
}

void pmu_aliases(const struct pmu *pmu, name_list *out)
{
	AUTO(free) char *path = mem_printf("%s/events", pmu->folder);
	SCOPED(names_free) name_list files = { 0 };

	folder_names(path, &files);
	vector_each (file, &files) {
		if (!is_side_file(*file))
			vector_push(out, TAKE(*file));
	}
}

char *pmu_alias_terms(const struct pmu *pmu, const char *alias)
{
	return is_side_file(alias) ? NULL : read_line(pmu, "events/%s", alias);
}

bool pmu_has_alias(const struct pmu *pmu, const char *alias)
{
	AUTO(free) char *terms = pmu_alias_terms(pmu, alias);

	return terms;
}

char *pmu_generic_terms(const struct pmu *pmu, const char *name)
{
	static const char *const arm_names[][2] = {
		{ "cycles", "cpu_cycles" },
		{ "cpu-cycles", "cpu_cycles" },
		{ "instructions", "inst_retired" },
		{ "cache-references", "l1d_cache" },
		{ "cache-misses", "l1d_cache_refill" },
		{ "branches", "br_retired" },
		{ "branch-instructions", "br_retired" },
		{ "branch-misses", "br_mis_pred" },
		{ "bus-cycles", "bus_cycles" },
		{ "stalled-cycles-frontend", "stall_frontend" },
		{ "stalled-cycles-backend", "stall_backend" },
		{ "L1-dcache-loads", "l1d_cache" },
		{ "L1-dcache-load-misses", "l1d_cache_refill" },
		{ "L1-icache-loads", "l1i_cache" },
		{ "L1-icache-load-misses", "l1i_cache_refill" },
		{ "dTLB-loads", "l1d_tlb" },
		{ "dTLB-load-misses", "l1d_tlb_refill" },
		{ "iTLB-loads", "l1i_tlb" },
		{ "iTLB-load-misses", "l1i_tlb_refill" },
	};

	if (!pmu->is_hybrid || text_starts_with(pmu->name, "cpu_"))
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(arm_names); i++) {
		// Apple's PMUs have the generic names themselves.
		if (strcasecmp(name, arm_names[i][0]) == 0)
			return pmu_alias_terms(pmu, arm_names[i][1]) ?: pmu_alias_terms(pmu, name);
	}
	return NULL;
}

struct error *pmu_alias_measure(const struct pmu *pmu, const char *alias, struct event *event)
{
	AUTO(free) char *scale = read_line(pmu, "events/%s.scale", alias);
	AUTO(free) char *snapshot = read_line(pmu, "events/%s.snapshot", alias);
	char *end;

	event->unit = read_line(pmu, "events/%s.unit", alias);
	event->is_level = snapshot && strcmp(snapshot, "0") != 0;
	if (!scale)
		return NULL;
	event->scale = strtod(scale, &end);
	if (*end || !isfinite(event->scale) || event->scale <= 0)
		return error_new("%s/events/%s.scale holds no positive number", pmu->folder, alias);
	return NULL;
}
