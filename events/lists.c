// perf's files are an array of events, and Intel's have that array under "Events", with the same
// members. Each member becomes a term, which the PMU's format files then place. Arm's have
// "events", each with a plain code.
#include "events/lists.h"

#include <ctype.h>
#include <inttypes.h>
#include <jansson.h>
#include <string.h>

#include "base/library.h"
#include "base/text.h"
#include "base/utf8.h"
#include "events/list_files.h"

// clang-format off
#define JANSSON_FUNCTIONS(F) \
	F(json_loadb) \
	F(json_delete) \
	F(json_array_size) \
	F(json_array_get) \
	F(json_object_get) \
	F(json_object_iter) \
	F(json_object_iter_next) \
	F(json_object_iter_key) \
	F(json_object_iter_value) \
	F(json_string_value) \
	F(json_integer_value)
// clang-format on
DEFINE_LIBRARY(jansson, "libjansson.so.4", JANSSON_FUNCTIONS);

enum {
	MAX_LIST_SIZE = 64 << 20,
	// Intel's registers.
	OFFCORE_RESPONSE_0 = 0x1a6,
	OFFCORE_RESPONSE_1 = 0x1a7,
	LOAD_LATENCY = 0x3f6,
	FRONTEND = 0x3f7,
};

struct list_reader {
	struct jansson json;
	const struct list_file *file;
	listed_event_list dictionary, *out;
};

static void reader_deinit(struct list_reader *reader)
{
	listed_events_free(&reader->dictionary);
	library_unload(reader->json.handle);
}

static const char *text_of(const struct list_reader *reader, const json_t *event, const char *key)
{
	return reader->json.json_string_value(reader->json.json_object_get(event, key));
}

// If there are several, as in "0x2A,0x2B", it takes the first.
static uint64_t number_of(const struct list_reader *reader, const json_t *event, const char *key)
{
	const char *text = text_of(reader, event, key);

	if (!text)
		return reader->json.json_integer_value(reader->json.json_object_get(event, key));
	return strtoull(text, NULL, strncasecmp(text, "0x", 2) == 0 ? 16 : 10);
}

static void add_term(char **terms, const char *field, uint64_t value)
{
	AUTO(free) char *term = mem_printf("%s=%#" PRIx64, field, value);

	if (value || !*terms)
		text_append(terms, ",", term);
}

static const char *field_of_register(uint64_t index)
{
	if (index == OFFCORE_RESPONSE_0 || index == OFFCORE_RESPONSE_1)
		return "offcore_rsp";
	return index == LOAD_LATENCY ? "ldlat" : index == FRONTEND ? "frontend" : NULL;
}

static void add_code(const struct list_reader *reader, const json_t *event, const char *name,
		     char **terms)
{
	uint64_t code = number_of(reader, event, "EventCode") | number_of(reader, event, "code") |
			number_of(reader, event, "ExtSel") << 8;
	// If an uncore event has either of these, UMaskExt only repeats their bits.
	bool has_masks = number_of(reader, event, "PortMask") || number_of(reader, event, "FCMask");
	uint64_t mask = number_of(reader, event, "UMask") |
			(has_masks ? 0 : number_of(reader, event, "UMaskExt") << 8);

	// The lists give Intel's fixed counters numbers that older kernels do not take.
	if (strcasecmp(name, "INST_RETIRED.ANY") == 0) {
		add_term(terms, "event", 0xc0);
	} else if (!code && mask == 2 && strncasecmp(name, "CPU_CLK_UNHALTED.", 17) == 0) {
		add_term(terms, "event", 0x3c);
	} else if (text_of(reader, event, "ConfigCode")) {
		add_term(terms, "config", number_of(reader, event, "ConfigCode"));
	} else {
		add_term(terms, "event", code);
		add_term(terms, "umask", mask);
	}
}

static char *terms_of(const struct list_reader *reader, const json_t *event, const char *name,
		      bool is_uncore)
{
	static const char *const fields[][2] = {
		{ "Invert", "inv" },
		{ "EdgeDetect", "edge" },
		{ "AnyThread", "any" },
		{ "Equal", "eq" },
		{ "PortMask", "ch_mask" },
		{ "FCMask", "fc_mask" },
		{ "RdWrMask", "rdwrmask" },
		{ "SliceId", "sliceid" },
		{ "ThreadMask", "threadmask" },
		{ "EnAllCores", "enallcores" },
		{ "EnAllSlices", "enallslices" },
	};
	const char *filter = text_of(reader, event, "Filter") ?: "";
	const char *extra = field_of_register(number_of(reader, event, "MSRIndex"));
	uint64_t extra_value = number_of(reader, event, "MSRValue");
	const char *counter = text_of(reader, event, "CounterType") ?: "";
	char *terms = NULL;

	if ((extra_value && !extra) || number_of(reader, event, "FILTER_VALUE") ||
	    (is_uncore && (strcmp(counter, "FIXED") == 0 || strcmp(counter, "FREERUN") == 0)))
		return NULL;
	add_code(reader, event, name, &terms);
	add_term(&terms, is_uncore ? "thresh" : "cmask", number_of(reader, event, "CounterMask"));
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		add_term(&terms, fields[i][1], number_of(reader, event, fields[i][0]));
	if (extra)
		add_term(&terms, extra, extra_value);
	if (strchr(filter, '='))
		text_append(&terms, ",", filter);
	return terms;
}

static char *pmu_of_unit(const char *unit)
{
	static const char *const renamed[][2] = {
		{ "L3PMC", "amd_l3" }, { "DFPMC", "amd_df" }, { "UMCPMC", "amd_umc" },
		{ "CBO", "cbox" },     { "SBO", "sbox" },     { "QPI LL", "qpi" },
		{ "UPI LL", "upi" },   { "iMPH-U", "arb" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(renamed); i++) {
		if (strcmp(unit, renamed[i][0]) == 0)
			return mem_strdup(renamed[i][1]);
	}
	char *name = mem_strdup(unit);

	for (char *letter = name; *letter; letter++)
		*letter = (char)tolower((unsigned char)*letter);
	return name;
}

// perf's lists for Arm give only the name of an architectural event. A dictionary has its code.
static void add_standard_event(struct list_reader *reader, const char *name)
{
	vector_each (known, &reader->dictionary) {
		if (strcasecmp(known->name, name) == 0 && known->terms) {
			vector_push(reader->out,
				    (struct listed_event){ mem_strdup(known->name),
							   mem_strdup(known->description),
							   .terms = mem_strdup(known->terms) });
			return;
		}
	}
}

// `name` is for a list that has the names as keys.
static void add_event(struct list_reader *reader, const json_t *event, const char *name)
{
	const char *standard = text_of(reader, event, "ArchStdEvent");
	const char *unit = text_of(reader, event, "Unit") ?: reader->file->pmu;
	const char *description =
		text_of(reader, event, "BriefDescription") ?: text_of(reader, event, "description");

	name = name ?: text_of(reader, event, "EventName") ?: text_of(reader, event, "name");
	if (standard)
		add_standard_event(reader, standard);
	if (standard || !name)
		return;
	vector_push(reader->file->is_dictionary ? &reader->dictionary : reader->out,
		    (struct listed_event){ mem_strdup(name), mem_strdup(description ?: ""),
					   unit ? pmu_of_unit(unit) : NULL,
					   terms_of(reader, event, name,
						    unit && !text_starts_with(unit, "cpu")) });
}

static void add_events(struct list_reader *reader, json_t *root)
{
	const struct jansson *json = &reader->json;
	json_t *events =
		json->json_object_get(root, "Events") ?: json->json_object_get(root, "events");

	for (size_t i = 0; i < json->json_array_size(events ?: root); i++)
		add_event(reader, json->json_array_get(events ?: root, i), NULL);
	for (void *at = json->json_object_iter(events); at;
	     at = json->json_object_iter_next(events, at))
		add_event(reader, json->json_object_iter_value(at), json->json_object_iter_key(at));
}

static struct error *read_list(struct list_reader *reader, const struct list_file *file)
{
	SCOPED(vector_free) byte_buffer content = { 0 };
	json_error_t failure;

	TRY(file_read(file->path, MAX_LIST_SIZE, &content));

	size_t skipped = utf8_bom_length(content.items, content.count);
	json_t *root = reader->json.json_loadb((const char *)content.items + skipped,
					       content.count - skipped, 0, &failure);

	if (!root)
		return error_new("%s:%d: %s", file->path, failure.line, failure.text);
	reader->file = file;
	add_events(reader, root);
	reader->json.json_delete(root);
	return NULL;
}

static struct error *read_folder(const char *folder, listed_event_list *out)
{
	SCOPED(reader_deinit) struct list_reader reader = { .out = out };
	SCOPED(list_files_free) list_file_list files = { 0 };

	TRY(list_files_find(folder, &files));
	TRY(error_advise(jansson_load(&reader.json), "install libjansson4"));
	vector_each (file, &files)
		TRY(read_list(&reader, file));
	return NULL;
}

struct error *event_lists_load(listed_event_list *out)
{
	const char *folder = getenv(EVENT_LISTS_VARIABLE);

	return folder && *folder ? error_wrap(read_folder(folder, out), EVENT_LISTS_VARIABLE)
				 : NULL;
}

void listed_events_free(listed_event_list *events)
{
	vector_each (event, events) {
		free(event->name);
		free(event->description);
		free(event->pmu);
		free(event->terms);
	}
	vector_free(events);
}

bool listed_event_is_on(const struct listed_event *event, const struct pmu *pmu)
{
	return event->pmu ? pmu_answers_to(pmu, event->pmu) : pmu->is_core;
}
