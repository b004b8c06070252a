#include "tests/support/service.h"

struct outcome with_service(const char *start, const char *command)
{
	build_program("service", "");
	struct outcome outcome = try_shell(
		"rm -f ready; %s & service=$!; "
		"for i in $(seq 500); do test -s ready && break; sleep 0.02; done; "
		"%s; status=$?; kill $service; wait $service || echo harmed; exit $status",
		start, command);

	assert_lacks(outcome.out, "harmed");
	return outcome;
}

void assert_old_thread_is_recorded(const char *stacks)
{
	assert_between(weight_of(stacks, "service;steady;finish_job"), 0.36e9, 0.44e9);
	assert_between(weight_of(stacks, "[truncated];steady") / weight_of(stacks, "steady"), 0,
		       0.01);
}

void assert_new_thread_is_recorded(const char *stacks)
{
	assert_between(weight_of(stacks, "service;start_job"), 0.17e9, 0.23e9);
}
