#include "record/sources/import/description.h"

#include <inttypes.h>
#include <sys/param.h>

#include "base/cursor.h"
#include "events/event.h"
#include "events/generic.h"
#include "record/sources/import/records.h"
#include "record/sources/perf/decode.h"

enum {
	BUILD_ID_ROOM = 20,
	SHORTEST_BUILD_ID = 8,
	MISC_HAS_BUILD_ID_SIZE = 1 << 15,
	UPDATE_OF_NAME = 2,
	MAX_FORMAT_SIZE = 1 << 16,
	// PATH_MAX. It is bounded because every event may need its own copy of a name.
	MAX_TEXT_SIZE = 4096,
};

#define TEXT_OF(table, key_value)                                      \
	({                                                             \
		uint32_t found = intern_find(table, key_value);        \
		found == INTERN_NONE ? 0 : (table)->items[found].text; \
	})

void description_deinit(struct perf_description *description)
{
	strings_free(&description->strings);
	vector_free(&description->events);
	intern_free(&description->ids);
	intern_free(&description->build_ids);
	intern_free(&description->tracepoint_names);
	intern_free(&description->tracepoint_formats);
	intern_free(&description->legacy_names);
}

struct error *description_add_event(struct perf_description *description, struct bytes attr,
				    struct bytes ids)
{
	struct description_event event = { 0 };
	struct cursor words = cursor_over(ids);

	if (!attr.data || attr.size < PERF_ATTR_SIZE_VER0)
		return error_new("an event's description is damaged");
	if (description->events.count >= MAX_IMPORTED_EVENTS)
		return error_new("it has more than %d events", MAX_IMPORTED_EVENTS);
	memcpy(&event.attr, attr.data, MIN(attr.size, sizeof(event.attr)));
	while (cursor_left(&words) >= sizeof(uint64_t))
		intern_item(&description->ids, cursor_le64(&words))->index =
			description->events.count;
	vector_push(&description->events, event);
	return NULL;
}

// perf pads its text with NULs.
static struct bytes unpadded(struct bytes text)
{
	return (struct bytes){ text.data,
			       text.data ? strnlen((const char *)text.data, text.size) : 0 };
}

static uint32_t add_text(struct perf_description *description, struct bytes text)
{
	text.size = MIN(text.size, MAX_TEXT_SIZE);
	return strings_add_bytes(&description->strings, unpadded(text));
}

static struct bytes read_text(struct cursor *cursor)
{
	return unpadded(cursor_bytes(cursor, cursor_le32(cursor)));
}

static struct bytes rest_of(struct cursor *cursor)
{
	return cursor_bytes(cursor, cursor_left(cursor));
}

static void read_command(struct perf_description *description, struct cursor *cursor)
{
	SCOPED(vector_free) byte_buffer words = { 0 };

	for (uint32_t count = cursor_le32(cursor); count && cursor_left(cursor); count--) {
		struct bytes word = read_text(cursor);

		buffer_append(&words, word.data, word.size);
		vector_push(&words, '\0');
	}
	description->texts[FEATURE_COMMAND] =
		strings_add_bytes(&description->strings, buffer_bytes(&words));
}

static void name_by_id(struct perf_description *description, uint64_t id, size_t otherwise,
		       struct bytes name)
{
	uint32_t known = intern_find(&description->ids, id);
	size_t index = known == INTERN_NONE ? otherwise : description->ids.items[known].index;

	if (index < description->events.count)
		description->events.items[index].name = add_text(description, name);
}

static void read_event_names(struct perf_description *description, struct cursor *cursor)
{
	uint32_t count = cursor_le32(cursor), attr_size = cursor_le32(cursor);

	for (size_t index = 0; index < count && cursor_left(cursor); index++) {
		cursor_bytes(cursor, attr_size);
		uint32_t id_count = cursor_le32(cursor);
		struct bytes name = read_text(cursor);
		struct cursor ids = cursor_over(cursor_array(cursor, id_count, sizeof(uint64_t)));

		if (!cursor->overrun)
			name_by_id(description, cursor_le64(&ids), index, name);
	}
}

// False if there is no whole entry.
static bool read_build_id(struct perf_description *description, struct cursor *cursor)
{
	struct perf_event_header header = perf_record_header(cursor);
	struct cursor entry = cursor_over(cursor_bytes(cursor, header.size - sizeof(header)));

	cursor_le32(&entry); // A pid.
	struct bytes id = cursor_bytes(&entry, BUILD_ID_ROOM);
	uint8_t size = cursor_le32(&entry);

	if (entry.overrun || !id.data)
		return false;
	if (header.misc & MISC_HAS_BUILD_ID_SIZE)
		id.size = MIN(size, id.size);
	// An older perf only pads a short id.
	while (!(header.misc & MISC_HAS_BUILD_ID_SIZE) && id.size > SHORTEST_BUILD_ID &&
	       memcmp(id.data + id.size - 4, "\0\0\0", 4) == 0)
		id.size -= 4;

	uint32_t path = add_text(description, rest_of(&entry));

	intern_item(&description->build_ids, path)->text =
		strings_add_bytes(&description->strings, id);
	return true;
}

// "name: sched_switch\nID: 316\nformat:\n..."
static void read_formats(struct perf_description *description, struct cursor *cursor,
			 const char *system)
{
	for (uint32_t count = cursor_le32(cursor); count && cursor_left(cursor); count--) {
		struct bytes content = cursor_bytes(cursor, cursor_le64(cursor));
		AUTO(free)
		char *format = mem_copy(content.data, MIN(content.size, MAX_FORMAT_SIZE));
		const char *id = strstr(format, "\nID: "), *name = format + strlen("name: ");

		if (!id || id < name)
			continue;
		AUTO(free)
		char *full_name = mem_printf("%.256s:%.*s", system, (int)MIN(id - name, 256), name);
		uint64_t config = strtoull(id + strlen("\nID: "), NULL, 10);

		intern_item(&description->tracepoint_names, config)->text =
			strings_add(&description->strings, full_name);
		intern_item(&description->tracepoint_formats, config)->text =
			strings_add(&description->strings, format);
	}
}

static void read_tracing_data(struct perf_description *description, struct cursor *cursor)
{
	cursor_bytes(cursor, 10); // A magic number.
	cursor_string(cursor); // A version.
	cursor_bytes(cursor, 6); // The byte order, and the sizes of a long and a page.
	for (int header = 0; header < 2; header++) {
		cursor_string(cursor);
		cursor_bytes(cursor, cursor_le64(cursor));
	}
	read_formats(description, cursor, "ftrace");
	for (uint32_t count = cursor_le32(cursor); count && cursor_left(cursor); count--)
		read_formats(description, cursor, cursor_string(cursor));
}

void description_add_feature(struct perf_description *description, uint64_t feature,
			     struct bytes content)
{
	struct cursor cursor = cursor_over(content);

	switch (feature) {
	case FEATURE_TRACING_DATA:
		read_tracing_data(description, &cursor);
		break;
	case FEATURE_BUILD_IDS:
		while (read_build_id(description, &cursor))
			continue;
		break;
	case FEATURE_HOST:
	case FEATURE_KERNEL:
	case FEATURE_VERSION:
	case FEATURE_ARCHITECTURE:
	case FEATURE_CPU_MODEL:
		description->texts[feature] = add_text(description, read_text(&cursor));
		break;
	case FEATURE_CPU_COUNT:
		// Those present, then those online.
		description->cpu_count = cursor_le64(&cursor) >> 32;
		break;
	case FEATURE_COMMAND:
		read_command(description, &cursor);
		break;
	case FEATURE_EVENT_NAMES:
		read_event_names(description, &cursor);
		break;
	case FEATURE_DIRECTORY:
		description->is_part_of_directory = true;
		break;
	case FEATURE_CLOCK:
		cursor_le64(&cursor); // A version, and which clock it is.
		description->wall_time = cursor_le64(&cursor);
		description->clock_time = cursor_le64(&cursor);
		break;
	default:
		break;
	}
}

struct error *description_add_record(struct perf_description *description, struct bytes record)
{
	struct cursor cursor = cursor_over(record), whole = cursor;
	uint32_t type = perf_record_header(&cursor).type;
	struct cursor body = cursor;
	uint64_t first = cursor_le64(&cursor);

	if (type == RECORD_ATTR) {
		// The attribute's second field is its size, which the first version left 0.
		struct bytes attr = cursor_bytes(&body, first >> 32 ?: PERF_ATTR_SIZE_VER0);

		return description_add_event(description, attr, rest_of(&body));
	}
	if (type == RECORD_BUILD_ID) {
		read_build_id(description, &whole);
	} else if (type == RECORD_FEATURE) {
		description_add_feature(description, first, rest_of(&cursor));
	} else if (type == RECORD_EVENT_TYPE) {
		intern_item(&description->legacy_names, first)->text =
			add_text(description, rest_of(&cursor));
	} else if (type == RECORD_EVENT_UPDATE && first == UPDATE_OF_NAME) {
		uint64_t id = cursor_le64(&cursor);

		name_by_id(description, id, SIZE_MAX, rest_of(&cursor));
	}
	return NULL;
}

uint32_t description_event_of(const struct perf_description *description, struct bytes record)
{
	if (description->events.count < 2)
		return description->events.count ? 0 : INTERN_NONE;
	uint64_t id = perf_record_id(record, &description->events.items[0].attr);
	uint32_t known = intern_find(&description->ids, id);
	struct cursor cursor = cursor_over(record);

	if (known != INTERN_NONE)
		return description->ids.items[known].index;
	return id && perf_record_header(&cursor).type == PERF_RECORD_SAMPLE ? INTERN_NONE : 0;
}

const char *description_text(const struct perf_description *description, enum perf_feature feature)
{
	return strings_text(&description->strings, description->texts[feature]);
}

struct bytes description_build_id(struct perf_description *description, const char *path)
{
	return strings_bytes(
		&description->strings,
		TEXT_OF(&description->build_ids, strings_add(&description->strings, path)));
}

static uint32_t derived_name(struct perf_description *description,
			     const struct perf_event_attr *attr)
{
	uint32_t name = attr->type == PERF_TYPE_TRACEPOINT
				? TEXT_OF(&description->tracepoint_names, attr->config)
				: 0;

	// The old table of names ignores the type, so it is trusted only where nothing else helps.
	if (!name && !generic_name_of(attr))
		name = TEXT_OF(&description->legacy_names, attr->config);
	AUTO(free) char *spelling = name ? NULL : event_spell(attr);

	return name ?: strings_add(&description->strings, spelling);
}

const char *description_name_event(struct perf_description *description, size_t index)
{
	struct description_event *event = &description->events.items[index];

	if (!event->name)
		event->name = derived_name(description, &event->attr);
	for (size_t earlier = 0; earlier < index; earlier++) {
		if (description->events.items[earlier].name != event->name)
			continue;
		AUTO(free)
		char *unique = mem_printf(
			"%s#%zu", strings_text(&description->strings, event->name), index + 1);

		event->name = strings_add(&description->strings, unique);
	}
	return strings_text(&description->strings, event->name);
}

const char *description_field_format(const struct perf_description *description, size_t index)
{
	const struct perf_event_attr *attr = &description->events.items[index].attr;

	if (attr->type != PERF_TYPE_TRACEPOINT)
		return NULL;
	return strings_text(&description->strings,
			    TEXT_OF(&description->tracepoint_formats, attr->config));
}
