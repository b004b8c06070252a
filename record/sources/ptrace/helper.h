// record/sources/ptrace/helper.h: the process that traces for the recorder.
//
// One thread traces, and puts what it sees into a queue of the helper's own. The other sends that
// on, and so is the only one to wait for the recorder.
#pragma once

#include "record/settings.h"
#include "record/sources/ptrace/relay.h"

// One for each call in tracer.h. The answer is an error's message with its NUL, or only a NUL.
struct helper_request {
	enum {
		REQUEST_ENABLE,
		REQUEST_ATTACH,
		REQUEST_ADOPT,
		REQUEST_CANCEL_ADOPTION
	} kind;
	pid_t tid;
};

// Call it after a fork. It traces until the requests end. The last that it sends is
// OBSERVED_NOTHING, at the time UINT64_MAX.
_Noreturn void helper_main(const struct record_settings *settings, int requests,
			   struct relay relay);
