#include "report/table/detail_columns.h"

#include "base/units.h"
#include "format/sample_details.h"

struct detail_sums {
	uint64_t mispredicted, judged; // Of the branches whose prediction the CPU has reported.
	uint64_t latency, timed; // Of the accesses that have one.
};

static struct detail_sums sums_of(const struct histogram *histogram, const struct row *row)
{
	struct detail_sums sums = { 0 };

	vector_each (index, &row->buckets) {
		const struct profile_bucket *bucket =
			view_bucket_of(histogram->view, &histogram->event->buckets.items[*index]);
		struct sample_detail detail =
			profile_detail(histogram->view->profile, bucket->key.detail_plus_one);
		uint64_t samples = bucket->weight.samples;

		sums.mispredicted += detail.prediction & BRANCH_MISPREDICTED ? samples : 0;
		sums.judged += detail.prediction ? samples : 0;
		sums.latency = add_saturating(sums.latency, detail.latency * samples);
		sums.timed += detail.latency ? samples : 0;
	}
	return sums;
}

bool detail_columns_suit(const struct view *view, uint32_t event)
{
	const struct profile_event *row = &view->profile->events.items[event];

	if (!(view->details & (FIELD_BRANCH | FIELDS_OF_ACCESS)))
		return true;
	return row->total.samples &&
	       row->flags &
		       (view->details & FIELD_BRANCH ? EVENT_HAS_BRANCHES : EVENT_HAS_ACCESSES);
}

void detail_columns_add(struct printer *printer, const struct view *view, int order)
{
	bool of_branches = view->details & FIELD_BRANCH;
	bool of_accesses = view->details & FIELDS_OF_ACCESS;

	printer_add_column(printer, of_branches ? "mispredicted" : NULL,
			   of_branches ? "Missed" : NULL, TYPE_COUNT, .order = order);
	printer_add_column(printer, of_accesses ? "weight" : NULL,
			   of_accesses && profile_has_latencies(view->profile) ? "Latency" : NULL,
			   TYPE_COUNT, .order = order);
}

// People see a share and a mean, and programs the sums.
void detail_columns_add_cells(struct printer *printer, const struct histogram *histogram,
			      const struct row *row)
{
	struct detail_sums sums =
		histogram->view->details ? sums_of(histogram, row) : (struct detail_sums){ 0 };
	struct quantity share = { "-" }, mean = { "-" };

	if (sums.judged)
		share = units_percent(100.0 * sums.mispredicted / sums.judged);
	if (sums.timed)
		mean = units_count((sums.latency + sums.timed / 2) / sums.timed);
	printer_add_cells(
		printer, SHOWN_AS(sums.judged ? CELL(sums.mispredicted) : UNKNOWN_CELL, share.text),
		SHOWN_AS(sums.latency, mean.text));
}
