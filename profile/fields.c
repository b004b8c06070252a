#include "profile/fields.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "base/cursor.h"
#include "base/text.h"

enum {
	MAX_FIELDS = 256 // Real tracepoints have a few dozen at most, and fields may overlap.
};

static bool read_number(const char *attributes, const char *label, uint32_t *out)
{
	const char *at = strstr(attributes, label);

	if (!at || !isdigit((unsigned char)at[strlen(label)]))
		return false;

	unsigned long long number = strtoull(at + strlen(label), NULL, 10);

	*out = number;
	return number <= UINT16_MAX; // No record is longer.
}

static bool skip_prefix(char **text, const char *prefix)
{
	bool is_there = text_starts_with(*text, prefix);

	if (is_there)
		*text += strlen(prefix);
	return is_there;
}

static bool is_integer_size(size_t size)
{
	return size == 1 || size == 2 || size == 4 || size == 8;
}

// Cuts "[16]" off the end of a declaration. An array whose items are in doubt is one of bytes.
static void parse_dimension(char *declaration, struct field *field)
{
	char *bracket = text_ends_with(declaration, "]") ? strchr(declaration, '[') : NULL;
	char *end;

	field->item_size = 1;
	if (!bracket)
		return;

	unsigned long count = strtoul(bracket + 1, &end, 10);

	if (count && strcmp(end, "]") == 0 && field->size % count == 0 &&
	    is_integer_size(field->size / count))
		field->item_size = field->size / count;
	field->is_array = true;
	*bracket = '\0';
}

// Such as "char comm[16]", "void * ip" or "__data_loc char[] name".
static bool parse_declaration(char *type, struct field *field)
{
	if (skip_prefix(&type, "__data_loc "))
		field->storage = FIELD_DATA_LOC;
	else if (skip_prefix(&type, "__rel_loc "))
		field->storage = FIELD_REL_LOC;
	skip_prefix(&type, "const ");
	parse_dimension(type, field);

	char *name = strchr(type, '\0');

	while (name > type && (isalnum((unsigned char)name[-1]) || name[-1] == '_'))
		name--;
	if (!*name || text_starts_with(name, "common_"))
		return false;
	field->name = mem_strdup(name);
	*name = '\0';
	field->is_pointer = strchr(type, '*');
	field->is_array |= field->storage != FIELD_IN_PLACE;
	field->is_text =
		field->is_array && (strcmp(type, "char ") == 0 || strcmp(type, "char[] ") == 0);
	return true;
}

// Such as "\tfield:pid_t pid;\toffset:8;\tsize:4;\tsigned:1;".
static bool parse_line(char *line, struct field *field)
{
	line += strspn(line, " \t");
	if (!skip_prefix(&line, "field:"))
		return false;

	char *declaration = strsep(&line, ";");

	if (!line || !read_number(line, "offset:", &field->offset) ||
	    !read_number(line, "size:", &field->size))
		return false;
	field->is_signed = strstr(line, "signed:1");
	return parse_declaration(declaration, field);
}

field_list fields_parse(const char *format)
{
	AUTO(free) char *copy = mem_strdup(format);
	field_list fields = { 0 };

	for (char *rest = copy; rest && fields.count < MAX_FIELDS;) {
		struct field field = { 0 };

		if (parse_line(strsep(&rest, "\n"), &field))
			vector_push(&fields, field);
	}
	return fields;
}

void fields_free(field_list *fields)
{
	vector_each (field, fields)
		free(field->name);
	vector_free(fields);
}

static bool slice(struct bytes record, size_t offset, size_t size, struct bytes *out)
{
	struct cursor cursor = cursor_over(record);

	cursor_bytes(&cursor, offset);
	*out = cursor_bytes(&cursor, size);
	return !cursor.overrun;
}

static bool find_value(const struct field *field, struct bytes record, struct bytes *out)
{
	// An array of no size runs to the end of the record.
	size_t size = field->is_array && !field->size ? record.size - field->offset : field->size;

	if (!slice(record, field->offset, size, out))
		return false;
	if (field->storage == FIELD_IN_PLACE)
		return true;

	struct cursor cursor = cursor_over(*out);
	size_t offset = cursor_le16(&cursor), length = cursor_le16(&cursor);

	if (field->storage == FIELD_REL_LOC)
		offset += field->offset + field->size;
	return !cursor.overrun && slice(record, offset, length, out);
}

static void print_integer(const struct field *field, struct cursor *cursor, size_t size, FILE *out)
{
	uint64_t value = cursor_integer(cursor, size);
	uint64_t sign = UINT64_C(1) << (8 * size - 1);

	if (field->is_pointer)
		fprintf(out, "0x%" PRIx64, value);
	else if (field->is_signed)
		fprintf(out, "%" PRId64, (int64_t)((value ^ sign) - sign));
	else
		fprintf(out, "%" PRIu64, value);
}

static void print_value(const struct field *field, struct bytes value, FILE *out)
{
	struct cursor cursor = cursor_over(value);

	if (field->is_text) {
		AUTO(free) char *text = value.size ? mem_copy(value.data, value.size) : NULL;
		AUTO(free) char *printable = text_printable(text ?: "");

		fputs(printable, out);
	} else if (!field->is_array && is_integer_size(value.size)) {
		print_integer(field, &cursor, value.size, out);
	} else if (field->item_size > 1) {
		putc('[', out);
		while (cursor_left(&cursor) >= field->item_size) {
			fputs(cursor.pos ? "," : "", out);
			print_integer(field, &cursor, field->item_size, out);
		}
		putc(']', out);
	} else {
		AUTO(free) char *hex = bytes_to_hex(value);

		fprintf(out, "<%s>", hex);
	}
}

void fields_print(const field_list *fields, struct bytes record, FILE *out)
{
	vector_each (field, fields) {
		struct bytes value;

		fprintf(out, "%s%s=", field == fields->items ? "" : " ", field->name);
		if (find_value(field, record, &value))
			print_value(field, value, out);
		else
			putc('?', out);
	}
}
