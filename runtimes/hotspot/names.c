#include "runtimes/hotspot/names.h"

#include <string.h>

#include "base/bytes.h"

static void add_text(byte_buffer *out, const char *text)
{
	buffer_append(out, text, strlen(text));
}

static void add_class(byte_buffer *out, const char *class, size_t length)
{
	for (size_t i = 0; i < length; i++)
		vector_push(out, class[i] == '/' ? '.' : class[i]);
}

static char *finish(byte_buffer *text)
{
	vector_push(text, '\0');
	return (char *)text->items;
}

// A hidden class ends in its address, and before Java 21 a lambda's class has a serial number.
static size_t stable_length(const char *class)
{
	const char *lambda = strstr(class, "$$Lambda"), *address = strstr(class, "+0x");

	if (lambda)
		return lambda - class + strlen("$$Lambda");
	return address ? (size_t)(address - class) : strlen(class);
}

char *java_method_name(const char *class, const char *method)
{
	byte_buffer name = { 0 };

	add_class(&name, class, stable_length(class));
	add_text(&name, ".");
	add_text(&name, method);
	return finish(&name);
}

// Adds the type that a signature starts with, and returns the rest.
static const char *add_type(byte_buffer *out, const char *signature)
{
	static const char letters[] = "BCDFIJSZV";
	static const char *const primitives[] = { "byte", "char",  "double",  "float", "int",
						  "long", "short", "boolean", "void" };
	size_t dimensions = strspn(signature, "[");
	const char *at = signature + dimensions, *letter = *at ? strchr(letters, *at) : NULL;

	if (letter) {
		add_text(out, primitives[letter - letters]);
	} else if (*at == 'L') {
		size_t length = strcspn(++at, ";");

		add_class(out, at, length);
		at += length;
	}
	while (dimensions--)
		add_text(out, "[]");
	return *at ? at + 1 : at;
}

char *java_method_declaration(const char *class, const char *method, const char *signature)
{
	const char *end = strrchr(signature, ')');
	AUTO(free) char *name = java_method_name(class, method);
	byte_buffer text = { 0 };

	if (!end || *signature != '(')
		return TAKE(name);
	add_type(&text, end + 1);
	add_text(&text, " ");
	add_text(&text, name);
	add_text(&text, "(");
	for (const char *at = signature + 1; at < end;) {
		at = add_type(&text, at);
		add_text(&text, at < end ? ", " : "");
	}
	add_text(&text, ")");
	return finish(&text);
}

char *java_source_path(const char *class, const char *file)
{
	const char *slash = memrchr(class, '/', stable_length(class));

	return mem_printf("%.*s%s", slash && *file ? (int)(slash + 1 - class) : 0, class, file);
}
