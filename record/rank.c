#include "record/rank.h"

#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/bytes.h"
#include "base/file.h"

// An MPI launcher comes before the scheduler that it runs under. A batch script has SLURM_PROCID
// too, but only srun sets the size of the step.
static const struct launcher {
	const char *rank, *size;
} launchers[] = {
	{ "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE" },
	{ "PMI_RANK", "PMI_SIZE" },
	{ "FLUX_TASK_RANK", "FLUX_JOB_SIZE" },
	{ "SLURM_PROCID", "SLURM_STEP_NUM_TASKS" },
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

static bool would_collide(const char *pattern)
{
	const struct launcher *launcher = find_launcher();
	struct stat status;

	if (strcmp(pattern, "-") == 0 || (stat(pattern, &status) == 0 && !S_ISREG(status.st_mode)))
		return false;
	return launcher && number_in(launcher->size) > 1 && !strstr(pattern, "%r") &&
	       !strstr(pattern, "%p");
}

static char *with_rank(const char *pattern)
{
	const char *extension = strrchr(path_base(pattern), '.') ?: strchr(pattern, '\0');

	return mem_printf("%.*s.%%r%s", (int)(extension - pattern), pattern, extension);
}

struct error *rank_name_output(const char *pattern, char **out)
{
	AUTO(free)
	char *complete = would_collide(pattern) ? with_rank(pattern) : mem_strdup(pattern);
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
