#include "record/sources/ptrace/helper.h"

#include <pthread.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "record/sources/ptrace/seize.h"
#include "record/sources/ptrace/watch.h"

struct helper {
	struct tracing tracing;
	struct producer *producer;
	int requests;
};

static struct error *carry_out(struct tracing *tracing, struct helper_request request)
{
	switch (request.kind) {
	case REQUEST_ENABLE:
		tracing->is_sampling = true;
		break;
	case REQUEST_ATTACH:
		return seize_target(&tracing->settings->target, &tracing->tracees);
	case REQUEST_ADOPT:
		return tracing_adopt(tracing, request.tid);
	case REQUEST_CANCEL_ADOPTION:
		tracing_cancel_adoption(tracing, request.tid);
		break;
	}
	return NULL;
}

// False if the recorder has finished, or has been killed.
static bool answer_request(struct helper *helper)
{
	struct helper_request request;

	if (recv(helper->requests, &request, sizeof(request), 0) != sizeof(request))
		return false;
	AUTO(error_free) struct error *err = carry_out(&helper->tracing, request);
	const char *answer = err ? err->message : "";

	send(helper->requests, answer, strlen(answer) + 1, MSG_NOSIGNAL);
	return true;
}

// When this thread ends, the kernel detaches every tracee, without waking those that sleep.
static void *trace(void *context)
{
	struct helper *helper = context;
	struct tracing *tracing = &helper->tracing;

	for (uint64_t next_poll = 0;;) {
		if (clock_ns(CLOCK_MONOTONIC) >= next_poll) {
			next_poll = watch_poll(tracing);
			producer_publish(helper->producer, clock_ns(CLOCK_MONOTONIC) - 1);
		}
		bool has_more = tracing_serve(tracing);

		if (!stops_sleep(&tracing->stops, helper->requests, has_more ? 0 : next_poll))
			continue;
		if (!answer_request(helper))
			break;
		next_poll = 0; // There may be new threads.
	}
	watch_leave(tracing);
	producer_close(helper->producer);
	return NULL;
}

// Otherwise a reader of the recorder's output, or the held command, would wait for the helper too.
static void close_all_but(int first, int second)
{
	int kept[] = { STDERR_FILENO, MIN(first, second), MAX(first, second) };
	int from = 0;

	for (size_t i = 0; i < ARRAY_SIZE(kept); i++) {
		while (from < kept[i])
			close(from++);
		from = MAX(from, kept[i] + 1);
	}
	closefrom(from);
}

void helper_main(const struct record_settings *settings, int requests, struct relay relay)
{
	struct queue *queue = queue_create(QUEUE_BUDGET);
	struct helper helper = { .producer = queue_add_producer(queue), .requests = requests };
	sigset_t every_signal;
	pthread_t thread;

	sigfillset(&every_signal);
	sigprocmask(SIG_SETMASK, &every_signal, NULL);
	setsid();
	prctl(PR_SET_NAME, "hwprof-tracer");
	close_all_but(requests, relay.socket);
	tracing_init(&helper.tracing, settings, helper.producer);
	if (pthread_create(&thread, NULL, trace, &helper))
		_exit(EXIT_FAILURE);
	for (const struct observation *observed; (observed = queue_next(queue));)
		relay_send(&relay, observed);
	pthread_join(thread, NULL);
	relay_send(&relay, &(struct observation){ .kind = OBSERVED_NOTHING, .time = UINT64_MAX });
	_exit(EXIT_SUCCESS);
}
