#include "runtimes/python/remote.h"

#include "base/clock.h"
#include "runtimes/python/walk.h"

static bool python_read(const struct python_walk *walk, void *out, uint32_t size, uint64_t address)
{
	const struct python_remote *remote = walk->context;

	return runtime_read(remote->memory, address, out, size);
}

static bool python_write(const struct python_walk *walk, const void *piece, uint32_t size)
{
	const struct python_remote *remote = walk->context;

	buffer_append(remote->capture, piece, size);
	return true;
}

struct python_memo *python_memo_create(void)
{
	return mem_zalloc(sizeof(struct python_memo));
}

void python_remote_capture(const struct python_remote *remote, struct python_memo *memo,
			   uint32_t pid, uint64_t thread)
{
	struct python_state state = { 0 };
	struct python_walk walk = { remote->target, memo, &state, (void *)remote };

	python_begin(&walk, thread, python_salt(pid, clock_ns(CLOCK_MONOTONIC)));
	for (unsigned steps = 0; steps < PYTHON_MAX_STEPS && python_step(&walk); steps++)
		continue;
	python_end(&walk);
}

void python_remote_describe(const struct python_remote *remote, uint64_t code)
{
	struct python_memo memo = { 0 };
	struct python_state state = { .code_type = UINT64_MAX };
	struct python_walk walk = { remote->target, &memo, &state, (void *)remote };

	if (python_read_code(&walk, code))
		python_describe(&walk);
	while (state.lines_left)
		python_step_lines(&walk);
}
