// system and popen start a shell from within the C library, where no wrapper sees it. So that shell
// is given a command that replaces it with another, which has the library and runs the real
// command.
#include <fcntl.h>
#include <paths.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "preload/exec.h"
#include "preload/message.h"

enum {
	MAX_ARGUMENT_SIZE = 128 << 10, // The kernel's limit.
};

static void put_quoted(FILE *stream, const char *text)
{
	fputs(" '", stream);
	for (; *text; text++) {
		if (*text == '\'')
			fputs("'\\'", stream);
		fputc(*text, stream);
	}
	fputc('\'', stream);
}

static char *add_library(const char *command)
{
	struct addition addition = { environ, library.path, "",
				     connection_for_child(&library.connection) };

	addition.connection.is_merged = environment_find(environ, PRELOAD_VARIABLE) != NULL;

	void *memory = malloc(environment_size(&addition));
	char *text = NULL;
	size_t size = 0;
	FILE *stream = memory ? open_memstream(&text, &size) : NULL;

	if (stream) {
		char **variables = environment_add(&addition, memory);

		fputs("export", stream);
		for (char **added = variables + environment_count(variables) - ADDED_VARIABLES;
		     *added; added++)
			put_quoted(stream, *added);
		fputs("; exec " _PATH_BSHELL " -c", stream);
		put_quoted(stream, command);
		fputs(" sh", stream);
	}
	if (stream && (ferror(stream) | fclose(stream) || size >= MAX_ARGUMENT_SIZE)) {
		free(text);
		text = NULL;
	}
	free(memory);
	return text;
}

// NULL if the command is to run as it is.
static char *rewrite(const char *command)
{
	if (!command)
		return NULL;
	enum program_kind kind = exec_inspect(AT_FDCWD, _PATH_BSHELL, environ).kind;
	int saved_errno = errno;
	char *rewritten = kind == PROGRAM_TAKES_LIBRARY ? add_library(command) : NULL;

	if (!rewritten && kind != PROGRAM_MISSING)
		message_send_omission(OMITTED_UNSEEN_START, _PATH_BSHELL);
	errno = saved_errno;
	return rewritten;
}

EXPORTED int system(const char *command)
{
	char *rewritten = rewrite(command);
	int status = NEXT(system)(rewritten ?: command);

	free(rewritten);
	return status;
}

EXPORTED FILE *popen(const char *command, const char *mode)
{
	char *rewritten = rewrite(command);
	FILE *stream = NEXT(popen)(rewritten ?: command, mode);

	free(rewritten);
	return stream;
}
