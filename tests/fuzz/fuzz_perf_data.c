// A recording by perf, through the pipeline and the unwinder, and then as the trace that it makes.
#include <unistd.h>

#include "base/file.h"
#include "record/sources/import/import.h"
#include "tests/fuzz/support.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	SCOPED(fd_close) int input = fd_with((struct bytes){ data, size });
	SCOPED(fd_close) int trace = fd_with((struct bytes){ 0 });
	AUTO(error_free)
	struct error *err = import_perf_data(input, trace, NULL, NULL, &(struct run_totals){ 0 });

	if (!err)
		run_command(&script_command, "--no-inline FILE", trace);
	return 0;
}
