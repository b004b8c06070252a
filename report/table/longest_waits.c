#include "report/table/longest_waits.h"

#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/elide.h"
#include "base/text.h"
#include "base/units.h"
#include "profile/wait_lengths.h"
#include "report/table/print.h"
#include "report/table/summary.h"

enum {
	INDENT = 12,
	MAX_FRAMES_SHOWN = 8, // To people.
};

struct listing {
	const struct view *view;
	struct printer printer;
	uint32_t *own_nodes;
};

static int compare_waits(const void *left, const void *right)
{
	const struct single_wait *a = left, *b = right;

	return COMPARE(b->length, a->length) ?: COMPARE(a->time, b->time);
}

static uint64_t since_start(const struct view *view, const struct single_wait *wait)
{
	uint32_t run = view_bucket_of(view, wait->bucket)->key.run;

	return wait->time - MIN(wait->time, view->profile->runs.items[run].row.start);
}

static const char *label_at(const struct view *view, uint32_t node)
{
	return view_text(view, view_frame_at(view, node)->key.label);
}

static void show_line(const struct output *output, const char *label, const char *text)
{
	AUTO(free) char *printable = text_printable(text);

	fprintf(output->file, "%s%*s%s  ", output->faint, INDENT - 2, label, output->plain);
	print_elided(printable, output->width - MIN(output->width, INDENT), output->file);
	putc('\n', output->file);
}

// From the program's own function outwards.
static void show_stack(const struct listing *listing, const char *label, uint32_t node)
{
	const struct view *view = listing->view;
	const struct output *output = listing->printer.output;

	node = listing->own_nodes[node] ?: node;
	for (size_t shown = 0; node != ROOT_NODE; node = view->nodes.items[node].parent) {
		if (shown++ == MAX_FRAMES_SHOWN) {
			show_line(output, "", "…");
			break;
		}
		show_line(output, shown == 1 ? label : "", label_at(view, node));
	}
}

static char *describe_thread(const struct view *view, uint32_t thread)
{
	return mem_printf("%s (%u)", view_text(view, view->thread_names[thread]),
			  view->profile->threads.items[thread].key.tid);
}

static void show_wait(const struct listing *listing, const struct single_wait *wait)
{
	const struct view *view = listing->view;
	const struct output *output = listing->printer.output;
	const struct sample_key *key = &view_bucket_of(view, wait->bucket)->key;
	struct wait_detail detail = profile_wait_detail(view->profile, key);
	AUTO(free) char *waiter = describe_thread(view, key->thread);
	AUTO(free)
	char *waker = detail.thread == NO_ID ? NULL : describe_thread(view, detail.thread);

	fprintf(output->file, "\n%*s  %s, from %.3f s\n", INDENT - 2,
		units_duration(wait->length).text, wait_name(key->wait),
		(double)since_start(view, wait) / NS_PER_SECOND);
	show_line(output, "thread", waiter);
	show_stack(listing, "in", wait->bucket->node);
	show_line(output, "waker", waker ?: view_text(view, waker_thread_name(view, key)));
	if (detail.waker == WAKER_THREAD)
		show_stack(listing, "in", waker_node(view, key));
	else if (waker)
		show_line(output, "in", view_text(view, waker_name(view, listing->own_nodes, key)));
}

// Innermost first.
static char *join_stack(const struct view *view, uint32_t node)
{
	SCOPED(vector_free) byte_buffer text = { 0 };

	for (; node != ROOT_NODE; node = view->nodes.items[node].parent) {
		buffer_append(&text, ";", text.count > 0);
		buffer_append(&text, label_at(view, node), strlen(label_at(view, node)));
	}
	vector_push(&text, 0);
	return mem_strdup((const char *)text.items);
}

static void write_stack(struct listing *listing, const char *key, uint32_t node)
{
	printer_begin_list(&listing->printer, key);
	for (; node != ROOT_NODE; node = listing->view->nodes.items[node].parent)
		printer_text(&listing->printer, NULL, NULL, label_at(listing->view, node));
	printer_end_list(&listing->printer);
}

static void write_wait(struct listing *listing, const struct single_wait *wait)
{
	const struct view *view = listing->view;
	const struct profile_thread *threads = view->profile->threads.items;
	const struct sample_key *key = &view_bucket_of(view, wait->bucket)->key;
	uint32_t waker = profile_wait_detail(view->profile, key).thread;
	struct printer *printer = &listing->printer;
	AUTO(free) char *stack = join_stack(view, wait->bucket->node);
	AUTO(free) char *waker_stack = join_stack(view, waker_node(view, key));

	printer_add_cells(printer, since_start(view, wait), wait->length, wait_name(key->wait),
			  threads[key->thread].key.pid, threads[key->thread].key.tid,
			  view_text(view, view->thread_names[key->thread]));
	printer_add_cells(
		printer,
		view_text(view, own_function_name(view, listing->own_nodes[wait->bucket->node])),
		view_text(view, waker_name(view, listing->own_nodes, key)));
	if (waker == NO_ID)
		printer_add_cells(printer, NO_CELL, NO_CELL, NO_CELL);
	else
		printer_add_cells(printer, threads[waker].key.pid, threads[waker].key.tid,
				  view_text(view, view->thread_names[waker]));
	printer_add_cells(printer, stack, waker_stack);
	if (printer->output->format == FORMAT_JSON) {
		write_stack(listing, "stack", wait->bucket->node);
		write_stack(listing, "waker_stack", waker_node(view, key));
	}
	printer_end_row(printer);
}

static void write_waits(struct listing *listing, uint32_t event, const single_wait_list *waits)
{
	static const struct printer_column columns[] = {
		{ "start", .type = TYPE_DURATION },
		{ "length", .type = TYPE_DURATION },
		{ .key = "wait" },
		{ "pid", .type = TYPE_INTEGER },
		{ "tid", .type = TYPE_INTEGER },
		{ .key = "comm" },
		{ .key = "caller" },
		{ .key = "waker" },
		{ "waker_pid", .type = TYPE_INTEGER },
		{ "waker_tid", .type = TYPE_INTEGER },
		{ .key = "waker_comm" },
		{ "stack", .csv_only = true },
		{ "waker_stack", .csv_only = true },
	};

	report_begin_event(&listing->printer, listing->view->profile, event);
	printer_begin_table(&listing->printer, "waits");
	printer_add_columns(&listing->printer, columns);
	vector_each (wait, waits)
		write_wait(listing, wait);
	printer_end_table(&listing->printer);
	printer_end_record(&listing->printer);
}

struct error *longest_waits_print(const struct view *view, size_t most, const struct output *output)
{
	uint32_t event = profile_event_with_waits(view->profile);

	if (event == NO_ID)
		return error_new("the trace has no waits; record with --off-cpu");
	AUTO(free) uint32_t *own_nodes = view_own_nodes(view);
	struct listing listing = { view, .own_nodes = own_nodes };
	SCOPED(vector_free) single_wait_list waits = { 0 };

	waits_of_event(view, event, &waits);
	vector_sort(&waits, compare_waits);
	waits.count = MIN(waits.count, most);
	report_begin(&listing.printer, view->profile, output);
	if (output_is_for_people(output)) {
		summary_print_event(view, event, output);
		vector_each (wait, &waits)
			show_wait(&listing, wait);
	} else {
		write_waits(&listing, event, &waits);
	}
	report_end(&listing.printer, view->profile);
	return NULL;
}
