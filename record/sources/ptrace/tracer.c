#include "record/sources/ptrace/tracer.h"

#include <errno.h>
#include <pthread.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "record/sources/ptrace/helper.h"

#define HELPER_IS_GONE "hwprof-tracer, the process that traces for hwprof, was killed"

enum {
	MAX_ANSWER_SIZE = 1024
};

struct tracer {
	pid_t helper;
	int requests;
	pthread_mutex_t request_lock;

	struct relay relay;
	struct producer *producer;
	pthread_t receiver;
	bool has_receiver;
};

static void *receive(void *context)
{
	struct tracer *tracer = context;
	uint64_t watermark = 0;

	for (const struct observation *observed; (observed = relay_receive(&tracer->relay));) {
		if (observed->kind != OBSERVED_NOTHING) {
			producer_add(tracer->producer, observed);
			continue;
		}
		watermark = observed->time;
		producer_publish(tracer->producer, watermark);
	}
	if (watermark == UINT64_MAX)
		return NULL;
	producer_add(tracer->producer,
		     &(struct observation){ .kind = OBSERVED_WARNING,
					    .time = watermark + 1,
					    .warning = HELPER_IS_GONE
					    "; the program runs on, but is no longer sampled" });
	producer_close(tracer->producer);
	return NULL;
}

static struct error *start_helper(struct tracer *tracer, const struct tracer_setup *setup)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return error_system(errno, "socketpair");
	tracer->requests = ends[0];
	SCOPED(fd_close) int requests = ends[1];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return error_system(errno, "socketpair");
	tracer->relay.socket = ends[0];
	SCOPED(fd_close) int observations = ends[1];

	tracer->helper = fork();
	if (!tracer->helper)
		helper_main(setup->settings, requests,
			    (struct relay){ observations, tracer->relay.buffer });
	return tracer->helper < 0 ? error_system(errno, "fork") : NULL;
}

static struct error *start_receiver(struct tracer *tracer)
{
	int code = pthread_create(&tracer->receiver, NULL, receive, tracer);

	tracer->has_receiver = !code;
	return code ? error_system(code, "cannot start a thread") : NULL;
}

struct error *tracer_start(const struct tracer_setup *setup, struct tracer **out)
{
	struct tracer *tracer = mem_zalloc(sizeof(*tracer));

	*tracer = (struct tracer){ .requests = -1,
				   .request_lock = PTHREAD_MUTEX_INITIALIZER,
				   .relay = { -1, relay_allocate_buffer() },
				   .producer = setup->producer };

	struct error *err = start_helper(tracer, setup) ?: start_receiver(tracer);

	if (err)
		tracer_stop(TAKE(tracer));
	*out = tracer;
	return error_wrap(err, "cannot start the tracer");
}

void tracer_stop(struct tracer *tracer)
{
	if (!tracer)
		return;
	shutdown(tracer->requests, SHUT_WR); // A child that has not yet called exec shares it.
	if (tracer->has_receiver)
		pthread_join(tracer->receiver, NULL);
	else
		producer_close(tracer->producer);
	fd_close(&tracer->relay.socket);
	fd_close(&tracer->requests);
	if (tracer->helper > 0)
		waitpid(tracer->helper, NULL, 0);
	free(tracer->relay.buffer);
	free(tracer);
}

static struct error *ask(struct tracer *tracer, struct helper_request request)
{
	char answer[MAX_ANSWER_SIZE + 1] = "";

	pthread_mutex_lock(&tracer->request_lock);
	bool has_answer =
		send(tracer->requests, &request, sizeof(request), MSG_NOSIGNAL) > 0 &&
		TEMP_FAILURE_RETRY(recv(tracer->requests, answer, MAX_ANSWER_SIZE, 0)) > 0;
	pthread_mutex_unlock(&tracer->request_lock);

	if (!has_answer)
		return error_new(HELPER_IS_GONE);
	return *answer ? error_new("%s", answer) : NULL;
}

void tracer_enable(struct tracer *tracer)
{
	error_free(ask(tracer, (struct helper_request){ .kind = REQUEST_ENABLE }));
}

struct error *tracer_attach(struct tracer *tracer)
{
	return ask(tracer, (struct helper_request){ .kind = REQUEST_ATTACH });
}

struct error *tracer_adopt(struct tracer *tracer, pid_t tid)
{
	return ask(tracer, (struct helper_request){ REQUEST_ADOPT, tid });
}

void tracer_cancel_adoption(struct tracer *tracer, pid_t tid)
{
	error_free(ask(tracer, (struct helper_request){ REQUEST_CANCEL_ADOPTION, tid }));
}
