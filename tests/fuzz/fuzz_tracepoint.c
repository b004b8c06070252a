// A tracepoint's format, a NUL, and one of its records.
#include "base/cursor.h"
#include "profile/fields.h"
#include "tests/fuzz/support.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct cursor input = cursor_over((struct bytes){ data, size });
	SCOPED(fields_free) field_list fields = fields_parse(cursor_string(&input));

	fields_print(&fields, cursor_bytes(&input, cursor_left(&input)), stdout);
	return 0;
}
