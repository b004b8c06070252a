#include "record/sources/preload/injection.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "record/sources/preload/omissions.h"
#include "record/sources/preload/perf_clocks.h"

// A program that is short of room for its samples waits this long for a recorder that does nothing.
#define PATIENCE (50 * NS_PER_MS)
#define EXACT_PATIENCE (900 * NS_PER_MS) // If it is to record every allocation.

// Beside hwprof in the build folder, or beside its `bin` folder once it is installed.
static struct error *find_library(struct injection *injection, const char *name)
{
	AUTO(free) char *program = realpath("/proc/self/exe", NULL);

	if (!program)
		return error_system(errno, "cannot find hwprof's own file");
	AUTO(free) char *path = mem_printf("../lib/hwprof/%s", name);
	AUTO(free) char *built = path_beside(program, path + strlen("../"));
	AUTO(free) char *installed = path_beside(program, path);

	injection->library = realpath(built, NULL) ?: realpath(installed, NULL);
	injection->library_fd = injection->library ? file_open_regular(injection->library, 0) : -1;
	if (injection->library_fd < 0)
		return error_advise(error_system(errno, "cannot open %s", installed),
				    "install hwprof with `make install`");
	// LD_PRELOAD has no way to quote these.
	if (strpbrk(injection->library, " :$")) {
		free(injection->library);
		injection->library = mem_printf("/proc/%d/fd/%d", getpid(), injection->library_fd);
	}
	return NULL;
}

// The command will inherit any seccomp filter of ours.
static struct error *check_own_memory(void)
{
	char from = 0, to;

	if (process_vm_readv(getpid(), &(struct iovec){ &to, 1 }, 1, &(struct iovec){ &from, 1 }, 1,
			     0) < 0)
		return error_system(errno, "a process cannot read its own memory here");
	return NULL;
}

static int find_dynamic_linker(struct dl_phdr_info *object, size_t size, void *out)
{
	(void)size;
	for (size_t i = 0; i < object->dlpi_phnum; i++) {
		uintptr_t start = object->dlpi_addr + object->dlpi_phdr[i].p_vaddr;

		if (object->dlpi_phdr[i].p_type == PT_INTERP)
			// NOLINTNEXTLINE(performance-no-int-to-ptr)
			*(struct file_id *)out = file_id_of((const char *)start);
	}
	return 1; // The first object is hwprof itself.
}

static void prepare_command(struct injection *injection, const char *command,
			    const struct library_needs *needs)
{
	char buffer[PATH_MAX];
	const char *path = program_search(command, buffer);
	struct program program = path ? program_inspect(AT_FDCWD, path, injection->library, needs)
				      : (struct program){ .kind = PROGRAM_MISSING };
	struct addition addition = { environ, injection->library, program.first_library,
				     injection->inbox.connection };

	injection->command_kind = program.kind;
	if (program.kind == PROGRAM_TAKES_LIBRARY)
		injection->environment =
			environment_add(&addition, mem_zalloc(environment_size(&addition)));
}

struct error *injection_open(struct injection *injection, const struct record_settings *settings,
			     const struct rate_limit *rate)
{
	*injection = (struct injection){ .library_fd = -1, .command_kind = PROGRAM_NEEDS_TRACER };
	TRY(find_library(injection,
			 settings->heap_interval ? "libhwprof-heap.so" : "libhwprof-preload.so"));
	TRY(check_own_memory());

	struct region_settings shared = {
		.proc_device = file_id_of("/proc").device,
		.tick = rate ? rate->tick : 0,
		.interval = rate ? rate->interval : 0,
		.heap = { settings->heap_interval,
			  settings->heap_interval == 1 ? EXACT_PATIENCE : PATIENCE,
			  settings->thins_heap_samples },
		.needs = { .library = file_id_of(injection->library), .user = geteuid() },
		.copies_stacks = settings->call_graph != CALL_GRAPH_NONE,
		.keeps_arguments = !settings->omit_arguments,
		.has_perf_clocks = rate && perf_clocks_are_usable(settings),
	};

	dl_iterate_phdr(find_dynamic_linker, &shared.needs.dynamic_linker);
	TRY(inbox_open(&injection->inbox, shared));
	injection->inbox.connection.wraps_allocator = settings->heap_interval != 0;
	prepare_command(injection, settings->command[0], &shared.needs);
	return NULL;
}

void injection_warn_of_unseen_heap(const struct injection *injection, const char *command,
				   const struct diagnostics *diagnostics)
{
	enum program_kind kind = injection->command_kind;

	if (kind == PROGRAM_NEEDS_TRACER || kind == PROGRAM_PRIVILEGED)
		note(diagnostics, NOTE_WARNING, "%s %s", path_base(command),
		     omission_text_for_heap(kind == PROGRAM_PRIVILEGED ? OMITTED_PRIVILEGED
								       : OMITTED_NO_LIBRARY));
}

void injection_close(struct injection *injection)
{
	inbox_close(&injection->inbox);
	if (injection->library)
		fd_close(&injection->library_fd);
	free(injection->library);
	free(injection->environment);
}
