// The recorder's side of the memory that it shares with the preloaded library, which any process of
// the command can fill with anything.
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "record/sources/preload/translator.h"
#include "record/sources/preload/waits.h"
#include "tests/support/harness.h"

struct fixture {
	struct record_settings settings;
	struct queue *queue;
	struct inbox inbox;
	struct translator translator;
};

// It has no tracer, so a test crashes if one is called for.
static struct fixture *open_fixture(void)
{
	struct fixture *fixture = until_test_ends(mem_zalloc(sizeof(*fixture)));

	fixture->settings.call_graph = CALL_GRAPH_UNWIND;
	fixture->queue = queue_create(QUEUE_BUDGET);
	assert_no_error(inbox_open(&fixture->inbox, (struct region_settings){ 0 }));
	translator_init(&fixture->translator,
			&(struct translator_setup){ .settings = &fixture->settings,
						    .producer = queue_add_producer(fixture->queue),
						    .period = 4 * NS_PER_MS,
						    .segment = fixture->inbox.connection.segment });
	fixture->translator.enabled_at = 0;
	return fixture;
}

// Returns a line for each mapping and each warning that was reported.
static const char *close_fixture(struct fixture *fixture)
{
	char *text = mem_strdup("");

	producer_close(fixture->translator.setup.producer);
	for (const struct observation *observed; (observed = queue_next(fixture->queue));) {
		char *earlier = text;

		if (observed->kind == OBSERVED_MAPPING) {
			text = mem_printf("%s%d %s\n", earlier, (int)observed->time,
					  observed->mapping.path);
			fd_close(&(int){ observed->mapping.fd });
		} else if (observed->kind == OBSERVED_WARNING) {
			text = mem_printf("%s%s\n", earlier, observed->warning);
		}
		if (text != earlier)
			free(earlier);
	}
	translator_deinit(&fixture->translator);
	inbox_close(&fixture->inbox);
	queue_destroy(fixture->queue);
	return until_test_ends(text);
}

// Mostly small, so that chains join, loop and end. The only process that it names is this one.
static void scribble(struct region *region, uint64_t *seed)
{
	enum {
		PAGES = 32
	};

	for (uint32_t page = 0; page < PAGES; page++) {
		struct message *message = (struct message *)region->pages[page];

		for (size_t i = 0; i < REGION_PAGE_SIZE / sizeof(uint64_t); i++)
			((uint64_t *)message)[i] = random_next(seed) >> random_next(seed) % 64;
		message->pid = message->tid = message->parent_pid = message->parent_tid = getpid();
		message->kind %= MESSAGE_ADOPT;
		region->states[page] = -(int)(random_next(seed) % 3);
		region->links[page] = (struct page_link){
			.next = random_next(seed) % 8 ? random_next(seed) % PAGES
						      : random_next(seed),
			.size = random_next(seed) >> random_next(seed) % 64,
			.address = random_next(seed) % 4 * -REGION_PAGE_SIZE,
		};
	}
}

TEST(any_bytes_are_read_within_bounds_and_every_message_is_freed)
{
	struct fixture *fixture = open_fixture();
	struct region *region = fixture->inbox.region;
	uint64_t seed = 1, count = 0;
	struct received_message received;

	for (int round = 0; round < 300; round++) {
		scribble(region, &seed);
		region->next_sequence = random_next(&seed);
		inbox_collect(&fixture->inbox);
		for (; inbox_next(&fixture->inbox, &received); count++) {
			size_t size = 0;

			for (size_t i = 0; i < received.range_count; i++)
				size += received.ranges[i].bytes.size;
			assert_int_equal(size, received.body.size);
			assert_int_equal(received.body.data[size], 0);
			translator_read(&fixture->translator, &received);
		}
		for (uint32_t page = 0; page < REGION_PAGES; page++)
			assert_int_not_equal(region->states[page], PAGE_MESSAGE);
	}
	assert_true(count > 1000);
	close_fixture(fixture);
}

TEST(only_the_pages_of_a_dead_writer_are_taken_back)
{
	struct fixture *fixture = open_fixture();
	struct region *region = fixture->inbox.region;
	pid_t child = fork();

	if (!child)
		_exit(0);
	waitpid(child, NULL, 0);
	region->states[0] = child;
	region->states[1] = getpid();
	inbox_reclaim(&fixture->inbox);
	assert_int_equal(region->states[0], PAGE_FREE);
	assert_int_equal(region->states[1], getpid());
	close_fixture(fixture);
}

TEST(a_process_without_the_library_is_never_looked_into)
{
	int ends[2];

	assert_int_equal(pipe(ends), 0);

	pid_t child = fork();

	if (!child)
		_exit(close(ends[1]) || read(ends[0], &(char){ 0 }, 1));
	struct fixture *fixture = open_fixture();
	struct received_message received = {
		.message = { .time = UINT64_MAX, .pid = child, .tid = child, .name = "other" }
	};
	SCOPED(wait_poller_deinit) struct wait_poller poller = { 0 };

	received.message.kind = MESSAGE_SAMPLE;
	translator_read(&fixture->translator, &received);
	translator_take_snapshots(&fixture->translator);
	translator_apply_snapshots(&fixture->translator);
	wait_poller_poll(&poller, &fixture->translator.tasks);
	assert_int_equal(preloaded_thread(preloaded_find(&fixture->translator.tasks, child), child)
				 ->polled.since,
			 0);
	received.message.kind = MESSAGE_ADOPT;
	translator_read(&fixture->translator, &received);
	close(ends[1]);
	close(ends[0]);
	waitpid(child, NULL, 0);

	const char *reported = close_fixture(fixture);

	assert_contains(reported, "other is not sampled");
	assert_lacks(reported, "libc");
}

TEST(a_mapping_holds_from_the_snapshot_before_unless_it_replaced_another)
{
	static const char *const texts[] = {
		"1000-2000 r-xp 00000000 00:01 1 /missing/a\n",
		"1000-2000 r-xp 00000000 00:01 2 /missing/b\n",
		"5000-6000 rw-p 00000000 00:00 0\n",
		"1000-2000 r-xp 00000000 00:01 3 /missing/c\n",
	};
	struct fixture *fixture = open_fixture();
	SCOPED(snapshots_deinit) struct snapshots snapshots = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		snapshots_add(&snapshots,
			      (struct snapshot){ getpid(), getpid(), 10 * (i + 1),
						 until_test_ends(mem_strdup(texts[i])) },
			      fixture->translator.setup.producer, 1);
	assert_string_equal(close_fixture(fixture), "1 /missing/a\n"
						    "10 [unmapped]\n"
						    "20 /missing/b\n"
						    "30 [unmapped]\n"
						    "30 /missing/c\n");
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		IN_SCRATCH(any_bytes_are_read_within_bounds_and_every_message_is_freed),
		IN_SCRATCH(only_the_pages_of_a_dead_writer_are_taken_back),
		IN_SCRATCH(a_process_without_the_library_is_never_looked_into),
		IN_SCRATCH(a_mapping_holds_from_the_snapshot_before_unless_it_replaced_another),
	};

	return RUN_TESTS(tests, argc, argv);
}
