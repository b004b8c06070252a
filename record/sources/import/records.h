// record/sources/import/records.h: the types of record that perf itself adds to the kernel's.
#pragma once

enum {
	RECORD_CALLCHAIN_DEFERRED = 22 // The kernel's, since Linux 6.19.
};

enum perf_own_record {
	RECORD_FIRST_OF_PERF = 64,
	RECORD_ATTR = 64,
	RECORD_EVENT_TYPE = 65,
	RECORD_TRACING_DATA = 66, // Followed by a payload that its size does not cover.
	RECORD_BUILD_ID = 67,
	RECORD_AUXTRACE = 71, // So is this.
	RECORD_EVENT_UPDATE = 78,
	RECORD_FEATURE = 80,
	RECORD_COMPRESSED = 81,
	RECORD_COMPRESSED2 = 83,
};
