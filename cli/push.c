// cli/push.c: `hwprof push`.
#include "push/push.h"

#include <string.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "base/units.h"
#include "base/utf8.h"
#include "cli/options.h"

#define TOKEN_VARIABLE "HWPROF_PUSH_TOKEN"
#define BLANKS " \t\r\n"

enum {
	MAX_TOKEN_SIZE = 16 << 10
};

static struct error *option_label(void *target, const char *value)
{
	TRY(ingest_check_label(value));
	vector_push((label_list *)target, value);
	return NULL;
}

// For what goes into a header.
static struct error *option_word(void *target, const char *value)
{
	if (!*value || value[text_plain_length(value)])
		return error_usage("'%s' is not a name in printable ASCII", value);
	return option_text(target, value);
}

static struct error *option_token(void *target, const char *value)
{
	(void)target, (void)value;
	return error_usage(
		"all users can see a command line; give --token-file, or set " TOKEN_VARIABLE);
}

// Leaves *out NULL if there is none. The file's name is not repeated, in case it is the token.
static struct error *read_token(const char *path, char **out)
{
	SCOPED(vector_free) byte_buffer file = { 0 };
	const char *source = path ? "--token-file" : TOKEN_VARIABLE;
	AUTO(error_free) struct error *err = path ? file_read(path, MAX_TOKEN_SIZE, &file) : NULL;

	if (err)
		return error_system(err->code, "cannot read the file of --token-file");

	AUTO(free)
	char *text =
		path ? mem_copy(file.items, file.count) : mem_strdup(getenv(TOKEN_VARIABLE) ?: "");
	char *start = text + utf8_bom_length(text, strlen(text));

	start += strspn(start, BLANKS);

	size_t length = strcspn(start, BLANKS);

	if (!length && !path)
		return NULL;
	if (!length || file.count == MAX_TOKEN_SIZE || text_plain_length(start) < length ||
	    start[length + strspn(start + length, BLANKS)])
		return error_new("%s must hold only the token, as one word", source);
	*out = mem_copy(start, length);
	return NULL;
}

static struct error *push_and_summarise(const struct push_settings *settings, bool is_quiet)
{
	const struct diagnostics *diagnostics = is_quiet ? &warnings_only : &all_diagnostics;
	struct push_result result;

	TRY(push(settings, diagnostics, &result));

	AUTO(free)
	char *summary = mem_printf("sent %s profile%s from %s trace%s",
				   units_count(result.profiles).text, units_plural(result.profiles),
				   units_count(result.traces).text, units_plural(result.traces));
	AUTO(free) char *earlier = mem_printf("%s sent before", units_count(result.earlier).text);
	AUTO(free)
	char *unfinished =
		mem_printf("%s still being recorded", units_count(result.unfinished).text);

	if (result.earlier && !settings->follows)
		text_append(&summary, "; ", earlier);
	if (result.unfinished)
		text_append(&summary, "; ", unfinished);
	note(diagnostics, NOTE_INFO, "%s", summary);
	if (settings->follows)
		return NULL;
	if (result.was_interrupted)
		return error_new("interrupted; run it again to send the rest");
	if (result.failed)
		return error_new("%s trace%s could not be sent whole; the next run tries again",
				 units_count(result.failed).text, units_plural(result.failed));
	return NULL;
}

static struct error *check_and_push(struct push_settings *settings, const struct options *options,
				    const char *token_file, bool is_quiet)
{
	AUTO(free) char *token = NULL;

	if (options->operand_count != 1 || !settings->server.url)
		return error_usage("name one trace or folder, and the server: `hwprof push FOLDER "
				   "--to URL`");
	TRY(read_token(token_file, &token));
	if (settings->server.user && !token)
		return error_usage(
			"--user needs a password; give --token-file, or set " TOKEN_VARIABLE);
	settings->path = options->operands[0];
	settings->server.token = token;
	return push_and_summarise(settings, is_quiet);
}

static struct error *run(int argc, char **argv)
{
	SCOPED(options_deinit) struct options options = { 0 };
	struct push_settings settings = { .patience = 30 * NS_PER_SECOND };
	const char *token_file = NULL;
	bool is_quiet = false;
	const struct option_spec specs[] = {
		{ "to", 0, "URL", "The Pyroscope server", option_text, &settings.server.url },
		{ "label", 0, "KEY=VALUE", "Add this label to every profile", option_label,
		  &settings.labels },
		{ "service", 0, "NAME", "File everything under this service", option_word,
		  &settings.service },
		{ "follow", 0, NULL, "Keep sending new traces, and never give up on the server",
		  option_set, &settings.follows },
		{ "retry-for", 0, "TIME", "Without --follow, give up after this long (30s)",
		  option_duration, &settings.patience },
		{ "token-file", 0, "FILE", "Holds the token; or set " TOKEN_VARIABLE, option_text,
		  &token_file },
		{ "token", 0, "TOKEN", NULL, option_token, NULL },
		{ "user", 0, "NAME", "Send the token as this user's password", option_word,
		  &settings.server.user },
		{ "tenant", 0, "ID", "For a server with several (X-Scope-OrgID)", option_word,
		  &settings.server.tenant },
		{ "cacert", 0, "FILE", "Trust these certificate authorities", option_text,
		  &settings.server.certificates },
		{ "state", 0, "DIR", "Note what was sent here, not beside the traces", option_text,
		  &settings.state },
		{ "quiet", 'q', NULL, "Print only warnings and errors", option_set, &is_quiet },
	};

	options_add(&options, specs);
	options_parse(&options, &push_command, argc, argv);

	struct error *err = check_and_push(&settings, &options, token_file, is_quiet);

	vector_free(&settings.labels);
	return err;
}

const struct command push_command = {
	.name = "push",
	.summary = "Send traces to a Grafana Pyroscope server, each once",
	.usage = "[OPTIONS] FILE|FOLDER --to URL",
	.examples = "  hwprof push hwprof.data --to http://localhost:4040\n"
		    "  hwprof push /var/lib/hwprof --follow --label env=prod \\\n"
		    "      --to https://profiles.example.org --token-file token\n",
	.run = run,
};
