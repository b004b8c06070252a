// A JIT's jitdump file.
#include "tests/fuzz/support.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	feed_jit_file((struct bytes){ data, size }, jit_file_read_dump);
	return 0;
}
