// These functions may make glibc start a thread of its own. If that is the process's first, glibc
// then takes over the sample signal, and the library must take it back.
#include <aio.h>
#include <mqueue.h>
#include <netdb.h>

#include "preload/sample.h"

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are lists.
#define WRAP(name, parameters, arguments)                                 \
	EXPORTED int name parameters                                      \
	{                                                                 \
		int result = NEXT(name) arguments;                        \
                                                                          \
		if (!library.glibc_action.handler && library_is_active()) \
			sample_claim_signal();                            \
		return result;                                            \
	}
// NOLINTEND(bugprone-macro-parentheses)

// clang-format off
WRAP(timer_create, (clockid_t clock, struct sigevent *event, timer_t *out), (clock, event, out))
WRAP(mq_notify, (mqd_t queue, const struct sigevent *event), (queue, event))
WRAP(getaddrinfo_a, (int mode, struct gaicb *list[], int count, struct sigevent *event),
     (mode, list, count, event))
WRAP(aio_read, (struct aiocb *request), (request))
WRAP(aio_read64, (struct aiocb64 *request), (request))
WRAP(aio_write, (struct aiocb *request), (request))
WRAP(aio_write64, (struct aiocb64 *request), (request))
WRAP(aio_fsync, (int operation, struct aiocb *request), (operation, request))
WRAP(aio_fsync64, (int operation, struct aiocb64 *request), (operation, request))
WRAP(lio_listio, (int mode, struct aiocb *const list[], int count, struct sigevent *event),
     (mode, list, count, event))
WRAP(lio_listio64, (int mode, struct aiocb64 *const list[], int count, struct sigevent *event),
     (mode, list, count, event))
// clang-format on
