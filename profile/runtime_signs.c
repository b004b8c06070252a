#include "profile/runtime_signs.h"

#include <string.h>

#include "base/file.h"
#include "base/text.h"

const struct known_runtime known_runtimes[RUNTIME_COUNT] = {
	[RUNTIME_JAVASCRIPT] = { "JavaScript", "node", "libnode.so", "Builtins_Interpreter",
				 "hwprof reads them with -g from node 18 to 24 while it runs, as "
				 "its user or as root; "
				 "otherwise run node with `--perf-basic-prof "
				 "--interpreted-frames-native-stack`" },
	[RUNTIME_JAVA] = { "Java", "java", "libjvm.so", NULL,
			   "hwprof reads them from a running HotSpot 11 to 25, as its user or as "
			   "root; otherwise run java with `-XX:+PreserveFramePointer "
			   "-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit`" },
	[RUNTIME_PYTHON] = { "Python", NULL, NULL, "_PyEval_EvalFrameDefault",
			     "for those of CPython 3.9 to 3.15, record with -g, and either as root "
			     "or with `--sampler ptrace`" },
};

unsigned runtime_signs_of_name(const char *name)
{
	for (size_t i = 0; i < RUNTIME_COUNT; i++) {
		if (known_runtimes[i].program &&
		    (strcmp(name, known_runtimes[i].program) == 0 ||
		     text_starts_with(name, known_runtimes[i].library)))
			return 1U << i;
	}
	return 0;
}

static unsigned signs_of_object(const struct profile *profile,
				const struct profile_function *function)
{
	const struct profile_object *object = &profile->objects.items[function->key.object];

	if (object->key.kind == OBJECT_JIT)
		return 0;
	return runtime_signs_of_name(path_base(profile_text(profile, object->key.path)));
}

static unsigned signs_of_function(const struct profile *profile,
				  const struct profile_function *function)
{
	const struct profile_object *object = &profile->objects.items[function->key.object];
	const char *name = profile_text(profile, function->key.name);

	if (object->key.kind == OBJECT_SCRIPT)
		return SIGN_PUBLISHED_NAME;
	if (object->key.kind == OBJECT_JIT)
		return *name ? SIGN_PUBLISHED_NAME : SIGN_UNNAMED_CODE;
	for (size_t i = 0; i < RUNTIME_COUNT; i++) {
		if (known_runtimes[i].interpreter &&
		    text_starts_with(name, known_runtimes[i].interpreter))
			return 1U << i | SIGN_UNNAMED_CODE;
	}
	return 0;
}

unsigned *runtime_signs_of_stacks(struct profile *profile)
{
	struct sample_totals *totals = &profile->totals;

	for (size_t i = totals->signs_by_function.count; i < profile->functions.count; i++) {
		const struct profile_function *function = &profile->functions.items[i];
		unsigned own = signs_of_function(profile, function);

		totals->all_signs |= own;
		vector_push(&totals->signs_by_function, own ?: signs_of_object(profile, function));
	}
	if (!(totals->all_signs & SIGN_UNNAMED_CODE))
		return NULL;

	const unsigned *by_function = totals->signs_by_function.items;
	unsigned *signs = mem_array(profile->stacks.count, sizeof(*signs));

	for (size_t i = FIRST_STACK_ID; i < profile->stacks.count; i++) {
		const struct profile_stack *stack = &profile->stacks.items[i];

		signs[i] = signs[stack->parent];
		if (stack->location != NO_ID)
			signs[i] |= by_function[profile->locations.items[stack->location].function];
	}
	return signs;
}
