#include <sched.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../../programs/burn.h"

static FRAME void leaf(void)
{
	BURN(100);
}

static FRAME int cloned(void *unused)
{
	leaf();
	return unused != NULL;
}

static FRAME void borrow_stack(void)
{
	if (!vfork()) {
		leaf(); // NOLINT(clang-analyzer-unix.Vfork): Linux allows it.
		_exit(0);
	}
}

int main(void)
{
	static _Alignas(16) char stack[1 << 16];
	char *arguments[] = { "./plain", NULL };
	pid_t child;

	clone(cloned, stack + sizeof(stack), CLONE_VM | SIGCHLD, NULL);
	borrow_stack();
	if (posix_spawn(&child, arguments[0], NULL, NULL, arguments, environ))
		return 1;
	while (wait(NULL) > 0)
		continue;
	return 0;
}
