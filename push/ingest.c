// The series is named as SERVICE{KEY=VALUE,...}, a syntax that has no quoting. So what would end a
// value is written as \xNN, like other bytes that hwprof cannot show.
#include "push/ingest.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/text.h"

#define KEY_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

enum {
	// Of text from a trace. Escaped, it is within the server's limit of 2048.
	MAX_NAME_PART = 256
};

struct error *ingest_check_label(const char *label)
{
	size_t length = strspn(label, KEY_CHARACTERS);

	if (!length || label[length] != '=' || !label[length + 1] || isdigit(*label))
		return error_usage("'%s' is not KEY=VALUE, with a key of letters, digits and _",
				   label);
	if (text_starts_with(label, "service_name="))
		return error_usage("give the service's name with --service");
	if (text_starts_with(label, "__") || text_starts_with(label, "pyroscope_spy="))
		return error_usage("the server reserves the key of '%s'; choose another", label);
	return NULL;
}

static void write_service(const char *service, FILE *out)
{
	for (size_t i = 0; service[i] && i < MAX_NAME_PART; i++)
		putc(strchr(KEY_CHARACTERS "-./", service[i]) ? service[i] : '_', out);
	fputs(*service ? "{" : "unknown{", out);
}

static bool is_among(const char *label, const label_list *labels, size_t first)
{
	for (size_t i = first; i < labels->count; i++) {
		if (strncmp(labels->items[i], label, strcspn(label, "=") + 1) == 0)
			return true;
	}
	return false;
}

static char *series_name(const char *service, const label_list *labels)
{
	char *name;
	size_t size;
	FILE *out = mem_check(open_memstream(&name, &size));
	const char *separator = "";

	write_service(service, out);
	for (size_t i = 0; i < labels->count; i++) {
		AUTO(free) char *label = text_printable(labels->items[i]);

		if (!strchr(label, '=')[1] || is_among(label, labels, i + 1))
			continue;
		fputs(separator, out);
		separator = ",";
		for (const char *at = label; *at; at++)
			fprintf(out, strchr(",{}", *at) ? "\\x%02x" : "%c", *at);
	}
	putc('}', out);
	if (fclose(out))
		mem_exhausted();
	return name;
}

static char *percent_encoded(const char *text)
{
	char *encoded = mem_array(strlen(text) + 1, strlen("%00")), *end = encoded;

	for (; *text; text++)
		end += sprintf(end, strchr(KEY_CHARACTERS "-.", *text) ? "%c" : "%%%02X",
			       (unsigned char)*text);
	return encoded;
}

char *ingest_query(const struct uploads *uploads, const struct upload *upload,
		   const label_list *labels)
{
	AUTO(free) char *host = mem_printf("host=%.*s", MAX_NAME_PART, uploads->host);
	AUTO(free) char *container = mem_printf("container=%.*s", MAX_NAME_PART, upload->container);
	AUTO(free) char *rank = mem_printf("rank=%ld", uploads->rank);
	SCOPED(vector_free) label_list all = { 0 };

	vector_push(&all, host);
	vector_push(&all, container);
	if (uploads->rank >= 0)
		vector_push(&all, rank);
	vector_each (label, labels)
		vector_push(&all, *label);

	AUTO(free) char *name = series_name(upload->service, &all);
	AUTO(free) char *encoded = percent_encoded(name);
	AUTO(free) char *rate = mem_printf("&sampleRate=%" PRIu64, uploads->frequency);
	uint64_t from = uploads->start / NS_PER_SECOND;
	uint64_t until = MAX((uploads->start + uploads->length) / NS_PER_SECOND, from + 1);

	return mem_printf("format=pprof&from=%" PRIu64 "&until=%" PRIu64
			  "&name=%s%s&spyName=hwprof",
			  from, until, encoded, uploads->frequency ? rate : "");
}
