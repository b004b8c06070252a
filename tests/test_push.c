// `hwprof push`, against the stand-in for Pyroscope in programs/pyroscope.py.
#include <fcntl.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "format/folder.h"
#include "push/journal.h"
#include "tests/support/sketch.h"
#include "tests/support/stacks.h"

#define TO " --to http://127.0.0.1:$(cat port) "
#define PUSH "no_proxy='*' $HWPROF push "
#define CPU "process_cpu:cpu:nanoseconds:cpu:nanoseconds"
#define CONTAINER "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
#define START (UINT64_C(1700000000) * NS_PER_SECOND)
#define WITH_SERVER(name) cmocka_unit_test_setup_teardown(name, scratch_enter, stop_server)

static void start_server(const char *arguments)
{
	need_program("python3");
	shell("touch requests; python3 -B $TESTS/programs/pyroscope.py %s >log 2>&1 & echo $! "
	      ">pid; "
	      "until test -e port || ! kill -0 $!; do sleep 0.02; done",
	      arguments);
}

static int stop_server(void **state)
{
	long pid = file_read_number("pid", 0);

	if (pid > 0)
		kill(pid, SIGTERM);
	return scratch_leave(state);
}

static const char *requests(const char *fields)
{
	return shell("cut -d ' ' -f %s requests | paste -sd ' '", fields).out;
}

static struct sketch begin_period(uint64_t number, uint32_t flags)
{
	struct period period = { number, START + number * NS_PER_SECOND, NS_PER_SECOND };
	AUTO(free) char *name = period_name(&period);
	AUTO(free) char *path = mem_printf("traces/%s", name);

	mkdir("traces", 0700);
	return sketch_begin_run(path, (struct trace_run){ .flags = RUN_ROTATED | flags,
							  .wall_start = period.start });
}

static void write_periods(uint64_t first, uint64_t last)
{
	for (uint64_t number = first; number <= last; number++) {
		struct sketch sketch = begin_period(number, 0);

		sketch_samples(&sketch, "main;parse", 30);
		sketch_finish(&sketch);
	}
}

static void add_process(struct sketch *sketch, uint32_t pid, const char *name, const char *cgroup)
{
	struct bytes arguments = { (const uint8_t *)"x\0--password=hunter2", 21 };

	writer_add(sketch->writer, &(struct trace_process){ pid + 1, .pid = pid, .name = name,
							    .arguments = arguments });
	sketch->next.thread = writer_add(
		sketch->writer, &(struct trace_thread){ pid + 1, pid, pid, 0, name, cgroup });
	sketch_samples(sketch, "main;work", 10);
}

TEST(a_request_is_as_pyroscopes_own_client_makes_it)
{
	start_server("");
	write_periods(1, 1);
	shell(PUSH "traces" TO "--label env=test --label 'odd=a,b}&c=%%' --tenant team");
	assert_string_equal(requests("1-"),
			    "200 app{host=testhost,env=test,odd=a\\x2cb\\x7d&c=%} " CPU
			    " format&from&until&name&sampleRate&spyName None team\n");

	skip_unless("go tool -n pprof >/dev/null 2>&1", "go tool pprof");
	const char *raw = shell("TZ=UTC go tool pprof -symbolize=none -raw 1.pb.gz").out;

	assert_contains(raw,
			"PeriodType: cpu nanoseconds\nPeriod: 1000000\nTime: 2023-11-14 22:13:21");
	assert_contains(raw, "30000000: 1 2");
	assert_contains(raw, " parse ");
}

TEST(a_machines_samples_are_filed_by_service_and_container)
{
	struct sketch sketch = begin_period(1, RUN_SYSTEM_WIDE);

	start_server("");
	add_process(&sketch, 0, "swapper", "/");
	add_process(&sketch, 1, "nginx", "/system.slice/web@1.service");
	add_process(&sketch, 2, "php", "/system.slice/web@2.service");
	add_process(&sketch, 3, "redis", "/system.slice/docker-" CONTAINER ".scope");
	add_process(&sketch, 4, "kworker/0:1", "/");
	add_process(&sketch, 5, "{a b\xff}", "/lxc.payload.x,y");
	sketch_finish(&sketch);
	shell(PUSH "traces" TO "--label host=other");
	assert_string_equal(shell("cut -d ' ' -f 1,2 requests | LC_ALL=C sort").out,
			    "200 _a_b__{container=x\\x2cy,host=other}\n200 kworker{host=other}\n"
			    "200 redis{container=0123456789ab,host=other}\n200 web{host=other}\n");
	assert_string_equal(shell("zcat *.pb.gz | grep -ac hunter2 || true").out, "0\n");
}

TEST(waits_and_heap_have_their_own_types)
{
	need_kernel_samples();
	start_server("");
	shell("$HWPROF record -e cpu-clock --off-cpu -o waits.data sh -c 'seq 2000000 | cksum; "
	      "sleep 0.1'");
	shell("$HWPROF record --heap=4K -o heap.data sort /etc/passwd");
	shell(PUSH "waits.data" TO "&& " PUSH "heap.data" TO);

	const char *types = requests("3-5");

	assert_contains(types, CPU);
	assert_contains(types, "wall:wall:nanoseconds:wall:nanoseconds");
	assert_contains(types, "memory:alloc_objects:count:space:bytes memory:alloc_space:bytes:"
			       "space:bytes memory:inuse_space:bytes:space:bytes");
	assert_string_equal(shell("wc -l <requests").out, "3\n");
}

TEST(a_passing_refusal_is_waited_out)
{
	uint64_t start = clock_ns(CLOCK_MONOTONIC);

	start_server("429 200 0 503");
	write_periods(1, 2);
	shell(PUSH "traces" TO);
	assert_string_equal(requests("1"), "429 200 0 503 200\n");
	assert_true(clock_ns(CLOCK_MONOTONIC) - start > NS_PER_SECOND); // By Retry-After.
}

TEST(a_later_run_sends_only_what_was_not_acknowledged)
{
	start_server("200 400 200 500");
	write_periods(1, 5);
	assert_contains(try_shell(PUSH "traces" TO "--retry-for 1ms").err,
			"answered 400: the reason");
	assert_string_equal(requests("1"), "200 400 200 500\n");
	assert_contains(shell(PUSH "traces" TO).err, "3 profiles from 3 traces; 2 sent before");
	assert_contains(shell(PUSH "traces/*3-*" TO).err, "sent 0 profiles");
	assert_contains(shell(PUSH "traces" TO "--tenant other").err, "sent 5 profiles");
}

TEST(a_refusal_of_everything_ends_it_and_shows_no_token)
{
	start_server("401 302");
	write_periods(1, 2);
	shell("printf '\\357\\273\\277 s3cret-token\\r\\n\\n' >token");

	struct outcome bearer = try_shell(PUSH "traces" TO "--token-file token --follow");
	struct outcome basic = try_shell("HWPROF_PUSH_TOKEN=pass " PUSH "traces" TO "--user me");

	assert_int_equal(bearer.status, 1);
	assert_contains(bearer.err, "answered 401; check the token");
	assert_contains(basic.err, "answered 302; check that --to");
	assert_string_equal(requests("1,5,6"), "401 Bearer s3cret-token 302 Basic bWU6cGFzcw==\n");
}

TEST(secrets_and_bad_labels_on_the_command_line_are_refused)
{
	static const char *const arguments[] = {
		"--to http://me:s3cret@127.0.0.1:1",
		"--to http://127.0.0.1:1/?key=s3cret",
		"--to file:///s3cret",
		"--to http://127.0.0.1:1 --token s3cret",
		"--to http://127.0.0.1:1 --label a-b=c",
		"--to http://127.0.0.1:1 --label __name__=c",
	};

	write_periods(1, 1);
	for (size_t i = 0; i < ARRAY_SIZE(arguments); i++) {
		struct outcome outcome = try_shell(PUSH "traces %s", arguments[i]);

		assert_int_equal(outcome.status, 2);
		assert_lacks(outcome.err, "s3cret");
	}
}

TEST(the_servers_certificate_is_verified)
{
	need_program("openssl");
	shell("openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj "
	      "/CN=test "
	      "-addext subjectAltName=IP:127.0.0.1 -keyout key -out certificate");
	start_server("--tls certificate key");
	write_periods(1, 1);
	assert_contains(try_shell(PUSH "traces --to https://127.0.0.1:$(cat port)").err,
			"--cacert");
	assert_contains(
		try_shell(PUSH "traces --to https://localhost:$(cat port) --cacert certificate")
			.err,
		"host's name");
	assert_string_equal(requests("1"), "\n");
	shell(PUSH "traces --to https://127.0.0.1:$(cat port) --cacert certificate");
	assert_string_equal(requests("1"), "200\n");
}

TEST(a_file_is_sent_once_its_recorder_has_let_go_of_it)
{
	struct sketch current = begin_period(2, 0);

	start_server("");
	write_periods(1, 1);
	flock(current.fd, LOCK_EX);
	sketch_samples(&current, "main", 5);
	assert_no_error(writer_flush(current.writer));
	shell("(" PUSH "traces" TO
	      "--follow & echo $! >follower; wait $!; echo $? >status) >log2 2>&1 & "
	      "timeout 60 sh -c 'until test -s requests; do sleep 0.02; done'");
	assert_contains(try_shell(PUSH "traces" TO).err, "another `hwprof push`");
	assert_string_equal(requests("1"), "200\n");
	sketch_finish(&current);
	shell("timeout 60 sh -c 'until test -s 2.pb.gz; do sleep 0.02; done'; kill $(cat "
	      "follower); "
	      "until test -s status; do sleep 0.02; done");
	assert_string_equal(shell("cat status").out, "0\n");
	assert_contains(shell(PUSH "traces" TO).err,
			"sent 0 profiles from 0 traces; 2 sent before");
}

static bool is_below_100(void *context, uint64_t trace)
{
	(void)context;
	return trace < 100;
}

TEST(the_journal_outlasts_a_torn_line_and_forgets_removed_traces)
{
	struct journal journal;

	shell("for i in $(seq 101); do printf '%%016x %%016x\\n' $i 0; done >journal; "
	      "printf 00000 >>journal");
	assert_no_error(journal_open("journal", &journal));
	assert_no_error(journal_add(&journal, (struct delivery){ 200, 7 }));
	assert_string_equal(shell("tail -1 journal").out, "00000000000000c8 0000000000000007\n");
	journal_compact(&journal, is_below_100, NULL);
	assert_no_error(journal_add(&journal, (struct delivery){ 200, 9 }));
	journal_close(&journal);

	assert_no_error(journal_open("journal", &journal));
	assert_int_equal(journal.deliveries.count, 4);
	assert_true(journal_has(&journal, (struct delivery){ 101, WHOLE_TRACE }));
	assert_true(journal_has(&journal, (struct delivery){ 200, 9 }));
	journal_close(&journal);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		WITH_SERVER(a_request_is_as_pyroscopes_own_client_makes_it),
		WITH_SERVER(a_machines_samples_are_filed_by_service_and_container),
		WITH_SERVER(waits_and_heap_have_their_own_types),
		WITH_SERVER(a_passing_refusal_is_waited_out),
		WITH_SERVER(a_later_run_sends_only_what_was_not_acknowledged),
		WITH_SERVER(a_refusal_of_everything_ends_it_and_shows_no_token),
		IN_SCRATCH(secrets_and_bad_labels_on_the_command_line_are_refused),
		WITH_SERVER(the_servers_certificate_is_verified),
		WITH_SERVER(a_file_is_sent_once_its_recorder_has_let_go_of_it),
		IN_SCRATCH(the_journal_outlasts_a_torn_line_and_forgets_removed_traces),
	};

	return RUN_TESTS(tests, argc, argv);
}
