#include "report/table/imbalance.h"

#include <string.h>
#include <sys/param.h>

#include "report/table/summary.h"

// How one row's cost varies over the ranks.
struct spread {
	struct row_key key;
	uint64_t least, greatest, sum;
	uint32_t greatest_rank;
	size_t ranks; // That have the row.
	double mean, excess; // The excess is that of the greatest over the mean.
};

struct imbalance {
	const struct view *view;
	const struct sort_order *order;
	uint32_t event;
	size_t ranks; // That sampled the event.
	VECTOR(struct spread) rows; // Worst first.
};

// Counts the ranks that sampled the event, or all ranks if `event` is NO_ID.
static size_t count_ranks(const struct profile *profile, uint32_t event)
{
	SCOPED(intern_free) INTERN(struct { uint32_t key; }) ranks = { 0 };

	vector_each (run, &profile->runs) {
		if (event == NO_ID || intern_find(&run->events, event) != NO_ID)
			intern_id(&ranks, run->row.rank);
	}
	return ranks.count;
}

static void add_cost(struct spread *spread, uint32_t rank, uint64_t cost)
{
	if (!spread->ranks || cost > spread->greatest ||
	    (cost == spread->greatest && rank < spread->greatest_rank)) {
		spread->greatest = cost;
		spread->greatest_rank = rank;
	}
	spread->least = spread->ranks++ ? MIN(spread->least, cost) : cost;
	spread->sum += cost;
}

static int compare_spreads(const void *left, const void *right)
{
	const struct spread *a = left, *b = right;

	if (a->excess != b->excess)
		return COMPARE(b->excess, a->excess);
	return COMPARE(b->sum, a->sum) ?: memcmp(&a->key, &b->key, sizeof(a->key));
}

static void imbalance_init(struct imbalance *imbalance, const struct view *view, uint32_t event,
			   const struct report_options *options)
{
	SCOPED(intern_free) INTERN(struct spread) spreads = { 0 };
	SCOPED(histogram_deinit) struct histogram histogram;
	struct sort_order order = options->order;

	*imbalance = (struct imbalance){ view, &options->order, event,
					 .ranks = count_ranks(view->profile, event) };
	order.keys[order.count++] = sort_key_named("rank");
	histogram_init(&histogram, view, event, &order,
		       options->children == CHILDREN_FIRST ? CHILDREN_FIRST : CHILDREN_OFF);
	vector_each (row, &histogram.rows) {
		struct row_key key = histogram_key(&histogram, row);
		uint32_t rank = view->profile->runs.items[histogram_run(&histogram, row)].row.rank;

		key.texts[order.count - 1] = 0;
		add_cost(intern_item(&spreads, key), rank,
			 histogram_weight(&histogram, row).period);
	}
	vector_each (spread, &spreads) {
		struct weight sum = { .period = spread->sum };

		if (spread->ranks < imbalance->ranks)
			spread->least = 0;
		spread->mean = (double)spread->sum / imbalance->ranks;
		spread->excess = spread->greatest - spread->mean;
		if (weight_percent(sum, histogram.event->total) >= options->percent_limit)
			vector_push(&imbalance->rows, *spread);
	}
	vector_sort(&imbalance->rows, compare_spreads);
}

static void imbalance_deinit(struct imbalance *imbalance)
{
	vector_free(&imbalance->rows);
}

static void begin_table(struct printer *printer, const struct sort_order *order,
			enum cell_type cost)
{
	const struct printer_column columns[] = {
		{ NULL, "Excess", .type = cost },
		{ "least", "Least", .type = cost },
		{ "mean", "Mean", .type = cost },
		{ "greatest", "Greatest", .type = cost },
		{ "greatest_rank", "In rank", .type = TYPE_INTEGER },
	};

	printer_begin_table(printer, "rows");
	printer_add_column(printer, "event", .csv_only = true);
	report_add_sort_columns(printer, order);
	printer_add_columns(printer, columns);
}

static void print_table(struct printer *printer, const struct imbalance *imbalance)
{
	const struct view *view = imbalance->view;
	const struct output *output = printer->output;
	uint32_t event = imbalance->event;
	uint32_t flags = view->profile->events.items[event].flags;
	enum cell_type type = flags & EVENTS_OF_BYTES ? TYPE_BYTES : TYPE_COUNT;
	size_t limit = report_line_limit(output, view->end_event - view->first_event), count = 0;

	if (output_is_for_people(output)) {
		if (event != view->first_event)
			putc('\n', output->file);
		summary_print_event(view, event, output);
		putc('\n', output->file);
	}
	report_begin_event(printer, view->profile, event);
	printer_field(printer, "ranks", NULL, TYPE_COUNT, imbalance->ranks);
	begin_table(printer, imbalance->order,
		    flags & EVENT_COUNTS_NANOSECONDS ? TYPE_DURATION : type);
	vector_each (row, &imbalance->rows) {
		if (count == limit)
			break;
		count++;
		printer_add_cells(printer, profile_event_name(view->profile, event));
		report_add_sort_cells(printer, view, imbalance->order, &row->key);
		printer_add_row(printer, row->excess, row->least, row->mean, row->greatest,
				row->greatest_rank);
	}
	printer_end_table(printer);
	printer_end_record(printer);
	report_print_rest(imbalance->rows.count - count, "more row", "", output);
}

static struct error *check_ranks(const struct profile *profile)
{
	vector_each (run, &profile->runs) {
		if (!(run->row.flags & RUN_HAS_RANK))
			return error_new(
				"--imbalance compares ranks, and %s has none; record under "
				"a launcher, as in `mpirun hwprof record -g ./app`",
				profile_text(profile, profile->inputs.items[run->input].name));
	}
	if (count_ranks(profile, NO_ID) < 2)
		return error_new("--imbalance needs several ranks; name the traces of them all");
	return NULL;
}

struct error *imbalance_print(const struct view *view, const struct report_options *options,
			      const struct output *output)
{
	struct printer printer;

	TRY(check_ranks(view->profile));
	report_begin(&printer, view->profile, output);
	for (uint32_t event = view->first_event; event < view->end_event; event++) {
		SCOPED(imbalance_deinit) struct imbalance imbalance;

		imbalance_init(&imbalance, view, event, options);
		print_table(&printer, &imbalance);
	}
	if (view->first_event == view->end_event && output->format == FORMAT_CSV) {
		begin_table(&printer, &options->order, TYPE_COUNT); // It still has a header.
		printer_end_table(&printer);
	}
	report_end(&printer, view->profile);
	return NULL;
}
