// The child never maps anything, so its symbols must come from the parent.
#include <sys/wait.h>
#include <unistd.h>

#include "../../programs/burn.h"

static FRAME void child_work(void)
{
	BURN(400);
}

static FRAME void parent_work(void)
{
	BURN(200);
}

int main(void)
{
	pid_t pid = fork();
	if (pid == 0) {
		child_work();
		_exit(0);
	}
	parent_work();
	return waitpid(pid, NULL, 0) != pid;
}
