#include "preload/sigio.h"

#include "preload/handler.h"

static void on_sigio(int number, siginfo_t *info, void *context)
{
	(void)context;
	// If this is no longer the handler, the program's own has called it, and must not be
	// killed.
	if (handler_exchange(SIGIO, NULL).handler != on_sigio || info->si_code == SI_KERNEL)
		return;
	handler_exchange(SIGIO, &(struct kernel_sigaction){ 0 });
	KERNEL(tgkill, KERNEL(getpid), KERNEL(gettid), number);
}

void sigio_guard(void)
{
	if (handler_exchange(SIGIO, NULL).handler)
		return;
	struct kernel_sigaction guard = handler_action(on_sigio);
	struct kernel_sigaction replaced = handler_exchange(SIGIO, &guard);

	if (replaced.handler) // Another thread has just set it.
		handler_exchange(SIGIO, &replaced);
}

void sigio_hide_guard(struct sigaction *action)
{
	if (action->sa_sigaction == on_sigio)
		*action = (struct sigaction){ .sa_handler = SIG_DFL };
}
