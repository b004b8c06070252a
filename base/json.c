#include "base/json.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "base/units.h"

static void write_string(FILE *out, const char *text)
{
	size_t plain = MIN(text_plain_length(text), strcspn(text, "\"\\"));

	putc_unlocked('"', out);
	fwrite_unlocked(text, 1, plain, out);
	text += plain;
	while (*text) {
		uint32_t character;
		size_t length = text_decode(text, &character);

		if (!length)
			fputs("\\ufffd", out);
		else if (text_controls_terminal(character)) // More than JSON asks for.
			fprintf(out, "\\u%04x", character);
		else if (character == '"' || character == '\\')
			fprintf(out, "\\%c", *text);
		else
			fwrite_unlocked(text, 1, length, out);
		text += length ? length : 1;
	}
	putc_unlocked('"', out);
}

// Each item of an array, and each member of the outermost object, gets a line of its own.
static void begin_value(struct json *json, const char *key)
{
	if (json->after_value)
		putc(',', json->out);
	if (json->depth == 1 || (json->depth && !key))
		fprintf(json->out, "\n%*s", (int)json->depth, "");
	else if (json->after_value)
		putc(' ', json->out);
	if (key) {
		write_string(json->out, key);
		fputs(": ", json->out);
	}
	json->after_value = true;
}

static void begin_container(struct json *json, const char *key, char bracket)
{
	begin_value(json, key);
	putc(bracket, json->out);
	json->depth++;
	json->after_value = false;
}

static void end_container(struct json *json, char bracket)
{
	json->depth--;
	json->after_value = true;
	fprintf(json->out, json->depth ? "%c" : "\n%c\n", bracket);
}

void json_begin_object(struct json *json, const char *key)
{
	begin_container(json, key, '{');
}

void json_end_object(struct json *json)
{
	end_container(json, '}');
}

void json_begin_array(struct json *json, const char *key)
{
	begin_container(json, key, '[');
}

void json_end_array(struct json *json)
{
	end_container(json, ']');
}

void json_text(struct json *json, const char *key, const char *text)
{
	begin_value(json, key);
	write_string(json->out, text);
}

void json_count(struct json *json, const char *key, uint64_t count)
{
	begin_value(json, key);
	fprintf(json->out, "%" PRIu64, count);
}

void json_real(struct json *json, const char *key, double number)
{
	begin_value(json, key);
	if (isfinite(number))
		fputs(units_real(number).text, json->out);
	else
		fputs("null", json->out);
}

void json_bool(struct json *json, const char *key, bool value)
{
	begin_value(json, key);
	fputs(value ? "true" : "false", json->out);
}
