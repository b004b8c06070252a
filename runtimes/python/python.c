#include "runtimes/python/python.h"

#include "runtimes/python/build.h"
#include "runtimes/python/stacks.h"

static struct error *create(const struct runtime_setup *setup, void **out)
{
	struct python_target target;

	TRY(python_build_read(setup->binary->file, &target));

	struct python_stacks *python = mem_zalloc(sizeof(*python));

	target.runtime += setup->bias;
	python->codes =
		(struct python_codes){ target, setup->memory, .functions = setup->functions };
	eval_loop_find(setup->binary, setup->bias, &python->eval_loop);
	*out = python;
	return NULL;
}

static void destroy(void *runtime)
{
	python_stacks_deinit(runtime);
	free(runtime);
}

static void add_frames(void *runtime, const struct runtime_sample *sample, stack_frame_list *frames)
{
	python_stacks_merge(runtime, sample->target, frames);
}

const struct runtime_type python_runtime = {
	.object_name = "[python]",
	.file_prefixes = (const char *const[]){ "python", "libpython", NULL },
	.is_in = python_is_in,
	.create = create,
	.destroy = destroy,
	.add_frames = add_frames,
};
