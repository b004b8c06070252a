/* For a program that plays one of several scenarios, and exits 0 if all went as it should. */
#pragma once
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) \
	((condition) ? (void)0 : (fprintf(stderr, "%d: %s\n", __LINE__, #condition), exit(1)))

struct scenario {
	const char *name;
	void (*play)(void);
};

/* The list ends with an empty one. */
static inline int play_scenario(const struct scenario *scenario, const char *name)
{
	for (; name && scenario->name; scenario++) {
		if (strcmp(name, scenario->name) == 0) {
			scenario->play();
			return 0;
		}
	}
	return 2;
}
