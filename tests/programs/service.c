// A service: one busy thread, 200 idle ones, and short ones that come and go. It writes the busy
// thread's id to the file `ready`, and on SIGTERM exits 0 unless a call has failed or been cut
// short. When the file `job` appears, the busy thread spends 400 ms in run_job() and removes it.
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "burn.h"

static FRAME void *idle(void *unused)
{
	sleep(100);
	_exit(1);
	return unused;
}

static FRAME void *request(void *unused)
{
	BURN(3);
	return unused;
}

static FRAME void *dispatch(void *unused)
{
	for (pthread_t thread; !pthread_create(&thread, NULL, request, NULL) &&
			       !pthread_join(thread, NULL) && !usleep(3000);)
		continue;
	_exit(1);
	return unused;
}

static FRAME void run_job(void)
{
	BURN(400);
}

static FRAME void *steady(void *unused)
{
	FILE *ready = fopen("ready", "w");

	fprintf(ready, "%ld", syscall(SYS_gettid));
	fclose(ready);
	for (;;) {
		BURN(10);
		if (access("job", F_OK) == 0) {
			run_job();
			unlink("job");
		}
	}
	return unused;
}

int main(void)
{
	pthread_t thread;
	sigset_t terminate;
	int number;

	sigemptyset(&terminate);
	sigaddset(&terminate, SIGTERM);
	sigprocmask(SIG_BLOCK, &terminate, NULL);
	alarm(100);
	for (int i = 0; i < 200; i++)
		pthread_create(&thread, NULL, idle, NULL);
	pthread_create(&thread, NULL, dispatch, NULL);
	pthread_create(&thread, NULL, steady, NULL);
	return sigwait(&terminate, &number);
}
