#include "symbolize/content_hash.h"

#include <string.h>
#include <unistd.h>
#include <xxhash.h>

enum {
	READ_STEP = 1 << 17
};

DEFINE_AUTO(XXH3_state_t *, XXH3_freeState);

bool content_hash_of(int fd, struct content_hash *out)
{
	AUTO(XXH3_freeState) XXH3_state_t *state = mem_check(XXH3_createState());
	AUTO(free) uint8_t *block = mem_zalloc(READ_STEP);
	XXH128_canonical_t canonical;
	ssize_t got;

	XXH3_128bits_reset(state);
	for (off_t at = 0; (got = pread(fd, block, READ_STEP, at)) > 0; at += got)
		XXH3_128bits_update(state, block, got);
	XXH128_canonicalFromHash(&canonical, XXH3_128bits_digest(state));
	memcpy(out->bytes, canonical.digest, sizeof(out->bytes));
	return got == 0;
}
