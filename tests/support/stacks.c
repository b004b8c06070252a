#include "tests/support/stacks.h"

void build_program(const char *name, const char *flags)
{
	need_program("cc");
	shell("cc -O2 -pthread -o %s \"$TESTS/programs/%s.c\" %s", name, name, flags);
}

const char *folded(const char *options)
{
	return shell("\"$HWPROF\" export --format folded --weight period %s", options).out;
}

static bool holds_in_order(char *stack, const char *frames)
{
	while (stack && *frames) {
		const char *frame = strsep(&stack, ";");
		size_t length = strcspn(frames, ";");

		if (strncmp(frame, frames, length) == 0 &&
		    (!frame[length] || strncmp(frame + length, "_[", 2) == 0))
			frames += length + (frames[length] == ';');
	}
	return !*frames;
}

double weight_of(const char *stacks, const char *frames)
{
	AUTO(free) char *copy = mem_strdup(stacks);
	double weight = 0;

	for (char *rest = copy; rest && *rest;) {
		char *line = strsep(&rest, "\n"), *space = strrchr(line, ' ');

		assert_non_null(space);
		*space = '\0';
		weight += holds_in_order(line, frames) ? strtod(space + 1, NULL) : 0;
	}
	return weight;
}

double share_of(const char *stacks, const char *frames)
{
	double total = weight_of(stacks, "");

	assert_true(total > 0);
	return weight_of(stacks, frames) / total;
}
