#include "record/rank.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/bytes.h"
#include "base/file.h"

// An MPI launcher comes before the scheduler that it runs under. A batch script has SLURM_PROCID
// too, but only srun sets the size of the step.
static const struct launcher {
	const char *rank, *size, *local_size;
} launchers[] = {
	{ "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_SIZE" },
	{ "PMI_RANK", "PMI_SIZE", "MPI_LOCALNRANKS" },
	{ "FLUX_TASK_RANK", "FLUX_JOB_SIZE", NULL },
	{ "SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_STEP_TASKS_PER_NODE" },
};

static long number_in(const char *variable)
{
	const char *text = getenv(variable);
	char *end;
	long number = text ? strtol(text, &end, 10) : NO_RANK;

	return number >= 0 && number <= INT32_MAX && *text && !*end ? number : NO_RANK;
}

static const struct launcher *find_launcher(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(launchers); i++) {
		if (number_in(launchers[i].rank) != NO_RANK &&
		    number_in(launchers[i].size) != NO_RANK)
			return &launchers[i];
	}
	return NULL;
}

long rank_of_process(void)
{
	const struct launcher *launcher = find_launcher();

	return launcher ? number_in(launcher->rank) : NO_RANK;
}

// Slurm lists all the nodes, as in 64(x3),32.
static long largest_in(const char *variable)
{
	long largest = 0;

	for (const char *at = variable ? getenv(variable) : NULL; at; at = strchr(at, ',')) {
		long count = strtol(at += *at == ',', NULL, 10);

		largest = MAX(largest, count);
	}
	return largest;
}

size_t ranks_on_this_machine(void)
{
	const struct launcher *launcher = find_launcher();
	long local = 0;

	if (!launcher)
		return 1;
	// srun sets PMI_RANK too, but only its own count for each node.
	for (const struct launcher *at = launcher; !local && at < launchers + ARRAY_SIZE(launchers);
	     at++)
		local = largest_in(at->local_size);
	return MAX(MIN(local ?: sysconf(_SC_NPROCESSORS_ONLN), number_in(launcher->size)), 1);
}

static char *value_of(char letter)
{
	struct utsname host;

	uname(&host);
	if (letter == 'r')
		return mem_printf("%ld", rank_of_process() == NO_RANK ? 0 : rank_of_process());
	if (letter == 'p')
		return mem_printf("%d", getpid());
	if (letter == 'h')
		return mem_strdup(host.nodename);
	return letter == '%' ? mem_strdup("%") : NULL;
}

static bool has_several_ranks(void)
{
	const struct launcher *launcher = find_launcher();

	return launcher && number_in(launcher->size) > 1;
}

static bool has_placeholder(const char *pattern, const char *letters)
{
	for (const char *at = strchr(pattern, '%'); at && at[1]; at = strchr(at + 2, '%')) {
		if (strchr(letters, at[1]))
			return true;
	}
	return false;
}

static bool would_collide(const char *pattern)
{
	struct stat status;

	if (strcmp(pattern, "-") == 0 || (stat(pattern, &status) == 0 && !S_ISREG(status.st_mode)))
		return false;
	return has_several_ranks() && !has_placeholder(pattern, "rp");
}

char *rank_insert(const char *path, const char *rank)
{
	const char *name = path_base(path);
	const char *extension = strrchr(name, '.') ?: strchr(name, '\0');

	// An earlier hwprof.3.data is hwprof.3.data.old.
	if (strcmp(extension, ".old") == 0)
		extension = memrchr(name, '.', extension - name) ?: extension;
	return mem_printf("%.*s.%s%s", (int)(extension - path), path, rank, extension);
}

static char *with_rank_if_needed(const char *pattern)
{
	return would_collide(pattern) ? rank_insert(pattern, "%r") : mem_strdup(pattern);
}

struct error *rank_name_output(const char *pattern, char **out)
{
	AUTO(free) char *complete = with_rank_if_needed(pattern);
	SCOPED(vector_free) byte_buffer name = { 0 };

	for (const char *at = complete; *at; at++) {
		AUTO(free) char *part = *at == '%' ? value_of(*++at) : mem_copy(at, 1);

		if (!part)
			return error_usage(
				"in '%s', %% must come before r (rank), h (host), p (pid) or %%",
				pattern);
		buffer_append(&name, part, strlen(part));
	}
	*out = mem_copy(name.items, name.count);
	return NULL;
}

char *rank_match_outputs(const char *pattern)
{
	AUTO(free) char *complete = with_rank_if_needed(pattern);
	byte_buffer glob = { 0 };

	if (!has_several_ranks() || !has_placeholder(complete, "rp"))
		return NULL;
	for (const char *at = complete; *at; at++) {
		if (*at == '%' && at[1] && *++at != '%') {
			// At the end of a name, a bare * would also match the NAME.old files.
			const char *wildcard = at[1] || *at == 'h' ? "*" : "*[0-9]";

			buffer_append(&glob, wildcard, strlen(wildcard));
			continue;
		}
		if (isascii(*at) && !isalnum(*at) && !strchr("%+,-./:_", *at))
			vector_push(&glob, '\\');
		vector_push(&glob, *at);
	}
	vector_push(&glob, '\0');
	return (char *)glob.items;
}
