// A service: one busy thread, 200 idle ones, and short ones that come and go. It writes the busy
// thread's id to the file `ready`, and on SIGTERM exits 0 unless a call has failed or been cut
// short.
//
// When the file `job` appears, a new thread spends 200 ms in start_job() and renames it to
// `started`. The busy thread then spends 400 ms in finish_job() and removes that.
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

static FRAME void *start_job(void *unused)
{
	BURN(200);
	rename("job", "started");
	return unused;
}

static FRAME void *dispatch(void *unused)
{
	pthread_t thread;

	while (!pthread_create(&thread, NULL, access("job", F_OK) ? request : start_job, NULL) &&
	       !pthread_join(thread, NULL) && !usleep(3000))
		continue;
	_exit(1);
	return unused;
}

static FRAME void finish_job(void)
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
		if (access("started", F_OK) == 0) {
			finish_job();
			unlink("started");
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
