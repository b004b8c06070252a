#include "events/vendor.h"

#include <errno.h>
#include <perfmon/pfmlib_perf_event.h>
#include <string.h>

#include "base/library.h"

// clang-format off
#define PFM_FUNCTIONS(F) \
	F(pfm_initialize) \
	F(pfm_terminate) \
	F(pfm_strerror) \
	F(pfm_find_event) \
	F(pfm_get_event_next) \
	F(pfm_get_pmu_info) \
	F(pfm_get_event_info) \
	F(pfm_get_event_attr_info) \
	F(pfm_get_os_event_encoding)
// clang-format on
DEFINE_LIBRARY(libpfm, "libpfm.so.4", PFM_FUNCTIONS);

struct vendor {
	struct libpfm library;
};

struct error *vendor_open(struct vendor **out)
{
	AUTO(vendor_close) struct vendor *vendor = mem_zalloc(sizeof(*vendor));

	TRY(error_advise(libpfm_load(&vendor->library),
			 "install libpfm4 for vendors' event names"));

	int result = vendor->library.pfm_initialize();

	if (result != PFM_SUCCESS)
		return error_new("libpfm4 cannot start: %s", vendor->library.pfm_strerror(result));
	*out = TAKE(vendor);
	return NULL;
}

void vendor_close(struct vendor *vendor)
{
	if (vendor && vendor->library.handle) {
		vendor->library.pfm_terminate();
		library_unload(vendor->library.handle);
	}
	free(vendor);
}

static bool describe(const struct vendor *vendor, int index, pfm_event_info_t *out)
{
	*out = (pfm_event_info_t){ .size = sizeof(*out) };
	return index >= 0 &&
	       vendor->library.pfm_get_event_info(index, PFM_OS_NONE, out) == PFM_SUCCESS;
}

static bool describe_mask(const struct vendor *vendor, const pfm_event_info_t *event, int index,
			  pfm_event_attr_info_t *out)
{
	*out = (pfm_event_attr_info_t){ .size = sizeof(*out) };
	return vendor->library.pfm_get_event_attr_info(event->idx, index, PFM_OS_NONE, out) ==
		       PFM_SUCCESS &&
	       out->type == PFM_ATTR_UMASK;
}

static bool find(const struct vendor *vendor, const char *name, pfm_event_info_t *out)
{
	const char *model_end = strstr(name, "::");
	const char *start = model_end ? model_end + 2 : name;
	AUTO(free) char *event = mem_copy(name, start - name + strcspn(start, ":."));

	// libpfm4 has its own copy of the kernel's generic and raw events, which we leave aside.
	return describe(vendor, vendor->library.pfm_find_event(event), out) &&
	       out->pmu != PFM_PMU_PERF_EVENT && out->pmu != PFM_PMU_PERF_EVENT_RAW;
}

bool vendor_knows(const struct vendor *vendor, const char *name)
{
	pfm_event_info_t event;

	return find(vendor, name, &event);
}

bool vendor_has_mask(const struct vendor *vendor, const char *name, const char *mask)
{
	pfm_event_info_t event;
	pfm_event_attr_info_t info;

	if (!find(vendor, name, &event))
		return false;
	for (int i = 0; i < event.nattrs; i++) {
		if (describe_mask(vendor, &event, i, &info) && strcmp(info.name, mask) == 0)
			return true;
	}
	return false;
}

// libpfm4 4.13 drops the event code from these, which would count something else.
static bool is_misencoded(const char *name, uint64_t config)
{
	return strcasestr(name, "TOPDOWN") && strcasestr(name, "_SLOTS") && !(config & 0xff);
}

struct error *vendor_encode(const struct vendor *vendor, const char *name,
			    struct perf_event_attr *attr)
{
	// A newer library may write fields that our headers lack.
	struct {
		struct perf_event_attr attr;
		uint64_t spare[16];
	} encoded = { .attr.size = sizeof(*attr) };
	pfm_perf_encode_arg_t request = { .attr = &encoded.attr, .size = sizeof(request) };
	int result = vendor->library.pfm_get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3,
							       PFM_OS_PERF_EVENT, &request);

	if (result != PFM_SUCCESS) {
		struct error *err =
			error_usage("libpfm4: %s", vendor->library.pfm_strerror(result));

		err->code = result == PFM_ERR_ATTR ? ENOENT : 0;
		return error_advise(err, "see `hwprof list vendor`");
	}
	if (encoded.attr.exclude_user || encoded.attr.exclude_kernel)
		return error_usage("put the modifiers u and k last, after one colon");
	if (is_misencoded(name, encoded.attr.config))
		return error_new("libpfm4 encodes it wrongly; use cpu/event=0xa4,umask=N/ with the "
				 "mask from Intel's manual");
	attr->type = encoded.attr.type;
	attr->config = encoded.attr.config;
	attr->config1 = encoded.attr.config1;
	attr->config2 = encoded.attr.config2;
	return NULL;
}

static void add_masks(const struct vendor *vendor, const pfm_event_info_t *event,
		      vendor_event_list *out)
{
	size_t before = out->count;
	pfm_event_attr_info_t mask;

	for (int i = 0; i < event->nattrs; i++) {
		if (!describe_mask(vendor, event, i, &mask))
			continue;
		char *name = mem_printf("%s.%s", event->name, mask.name);

		vector_push(out, (struct vendor_event){ name, mask.desc });
	}
	if (out->count == before)
		vector_push(out, (struct vendor_event){ mem_strdup(event->name), event->desc });
}

void vendor_events(const struct vendor *vendor, vendor_event_list *out)
{
	for (pfm_pmu_t id = PFM_PMU_NONE; id < PFM_PMU_MAX; id++) {
		pfm_pmu_info_t pmu = { .size = sizeof(pmu) };
		pfm_event_info_t event;

		if (vendor->library.pfm_get_pmu_info(id, &pmu) != PFM_SUCCESS || !pmu.is_present ||
		    pmu.type != PFM_PMU_TYPE_CORE)
			continue;
		for (int index = pmu.first_event; describe(vendor, index, &event);
		     index = vendor->library.pfm_get_event_next(index))
			add_masks(vendor, &event, out);
	}
}

void vendor_events_free(vendor_event_list *events)
{
	vector_each (event, events)
		free(event->name);
	vector_free(events);
}
