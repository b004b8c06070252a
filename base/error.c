#include "base/error.h"

#include <string.h>

static struct error *error_create(char *message, int code, bool usage)
{
	struct error *err = mem_zalloc(sizeof(*err));

	*err = (struct error){ .message = message, .code = code, .usage = usage };
	return err;
}

struct error *error_new(const char *format, ...)
{
	return error_create(FORMATTED(format), 0, false);
}

struct error *error_usage(const char *format, ...)
{
	return error_create(FORMATTED(format), 0, true);
}

struct error *error_system(int code, const char *format, ...)
{
	AUTO(free) char *what = FORMATTED(format);

	return error_create(mem_printf("%s: %s", what, strerror(code)), code, false);
}

struct error *error_wrap(struct error *err, const char *format, ...)
{
	if (!err)
		return NULL;
	AUTO(free) char *context = FORMATTED(format);
	AUTO(free) char *cause = err->message;

	err->message = mem_printf("%s: %s", context, cause);
	return err;
}

struct error *error_advise(struct error *err, const char *format, ...)
{
	if (!err)
		return NULL;
	AUTO(free) char *remedy = FORMATTED(format);
	AUTO(free) char *cause = err->message;

	err->message = mem_printf("%s; %s", cause, remedy);
	return err;
}

struct error *error_copy(const struct error *err)
{
	return err ? error_create(mem_strdup(err->message), err->code, err->usage) : NULL;
}

struct error *error_first(struct error *first, struct error *second)
{
	if (!first)
		return second;
	error_free(second);
	return first;
}

void error_free(struct error *err)
{
	if (err)
		free(err->message);
	free(err);
}
