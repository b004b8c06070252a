#include "machine/dmi.h"

#include <errno.h>

#include "base/cursor.h"
#include "base/file.h"
#include "os/sysfs.h"

enum {
	MAX_TABLE_SIZE = 1 << 20,
	HEADER_SIZE = 4,

	TYPE_PROCESSOR = 4,
	PROCESSOR_SPEED = 0x16,
	PROCESSOR_STATUS = 0x18,
	STATUS_POPULATED = 0x40,

	TYPE_MEMORY_DEVICE = 17,
	DEVICE_SIZE = 0x0c,
	DEVICE_LOCATOR = 0x10,
	DEVICE_TYPE = 0x12,
	DEVICE_RATED_SPEED = 0x15,
	DEVICE_MAKER = 0x17,
	DEVICE_PART = 0x1a,
	DEVICE_LONG_SIZE = 0x1c,
	DEVICE_SPEED = 0x20,
	DEVICE_LONG_RATED_SPEED = 0x54,
	DEVICE_LONG_SPEED = 0x58,
	SIZE_IS_LONG = 0x7fff,
	SIZE_IN_KIB = 0x8000,

	TYPE_END = 127,
};

struct structure {
	struct bytes fields, strings;
};

// 0 for a field that the structure is too old to have.
static uint32_t field(const struct structure *structure, size_t offset, size_t size)
{
	struct cursor cursor = cursor_over(structure->fields);

	cursor_bytes(&cursor, offset);
	return cursor_integer(&cursor, size);
}

static char *string_field(const struct structure *structure, size_t offset)
{
	struct cursor cursor = cursor_over(structure->strings);
	const char *text = "";

	for (unsigned number = field(structure, offset, 1); number; number--)
		text = cursor_string(&cursor);
	size_t length = strlen(text);

	while (length && text[length - 1] == ' ')
		length--;
	return mem_copy(text, length);
}

static uint64_t device_size(const struct structure *device)
{
	uint64_t size = field(device, DEVICE_SIZE, 2);

	if (size == UINT16_MAX)
		return 0;
	if (size == SIZE_IS_LONG)
		return (uint64_t)(field(device, DEVICE_LONG_SIZE, 4) & INT32_MAX) << 20;
	return size & SIZE_IN_KIB ? (size - SIZE_IN_KIB) << 10 : size << 20;
}

static uint32_t device_speed(const struct structure *device, size_t offset, size_t long_offset)
{
	uint32_t speed = field(device, offset, 2);

	return speed == UINT16_MAX ? field(device, long_offset, 4) & INT32_MAX : speed;
}

static const char *device_type(const struct structure *device)
{
	static const char *const names[] = {
		[0x03] = "DRAM", [0x07] = "RAM",  [0x12] = "DDR",    [0x13] = "DDR2",
		[0x18] = "DDR3", [0x1a] = "DDR4", [0x1d] = "LPDDR3", [0x1e] = "LPDDR4",
		[0x20] = "HBM",	 [0x21] = "HBM2", [0x22] = "DDR5",   [0x23] = "LPDDR5",
	};
	unsigned type = field(device, DEVICE_TYPE, 1);

	return type < ARRAY_SIZE(names) && names[type] ? names[type] : "";
}

static void add_device(const struct structure *device, struct dmi *dmi)
{
	if (!field(device, DEVICE_SIZE, 2)) {
		dmi->empty_slots++;
		return;
	}
	struct dmi_dimm dimm = {
		.slot = string_field(device, DEVICE_LOCATOR),
		.maker = string_field(device, DEVICE_MAKER),
		.part = string_field(device, DEVICE_PART),
		.type = device_type(device),
		.size = device_size(device),
		.rated_speed = device_speed(device, DEVICE_RATED_SPEED, DEVICE_LONG_RATED_SPEED),
		.speed = device_speed(device, DEVICE_SPEED, DEVICE_LONG_SPEED),
	};

	vector_push(&dmi->dimms, dimm);
}

// Fields of a stated length, then strings that end in two NULs.
static bool next_structure(struct cursor *cursor, struct structure *out)
{
	struct cursor header = *cursor;
	size_t length = cursor_le16(&header) >> 8;

	out->fields = cursor_bytes(cursor, length);
	if (length < HEADER_SIZE || !cursor_left(cursor))
		return false;
	const uint8_t *start = cursor->data + cursor->pos;
	const uint8_t *end = memmem(start, cursor_left(cursor), "\0", 2);

	if (end)
		out->strings = cursor_bytes(cursor, end - start + 2);
	return end;
}

struct error *dmi_parse(struct bytes table, struct dmi *out)
{
	struct cursor cursor = cursor_over(table);

	while (cursor_left(&cursor)) {
		size_t start = cursor.pos;
		struct structure structure;

		if (!next_structure(&cursor, &structure))
			return error_new("the DMI tables are damaged at byte %zu", start);
		unsigned type = field(&structure, 0, 1);

		if (type == TYPE_END)
			break;
		if (type == TYPE_MEMORY_DEVICE)
			add_device(&structure, out);
		if (type == TYPE_PROCESSOR && !out->boot_mhz &&
		    field(&structure, PROCESSOR_STATUS, 1) & STATUS_POPULATED)
			out->boot_mhz = field(&structure, PROCESSOR_SPEED, 2);
	}
	return NULL;
}

struct error *dmi_load(struct dmi *out)
{
	AUTO(free) char *path = sysfs_path("firmware/dmi/tables/DMI");
	SCOPED(vector_free) byte_buffer table = { 0 };
	struct error *err = file_read(path, MAX_TABLE_SIZE, &table);

	if (err && err->code == ENOENT)
		return error_advise(err, "the firmware or the container offers no DMI tables");
	if (err)
		return error_advise(err, "run as root");
	return dmi_parse(buffer_bytes(&table), out);
}

void dmi_deinit(struct dmi *dmi)
{
	vector_each (dimm, &dmi->dimms) {
		free(dimm->slot);
		free(dimm->maker);
		free(dimm->part);
	}
	vector_free(&dmi->dimms);
}
