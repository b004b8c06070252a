// V8's heap, as changes to a sound one: half before it is first read.
#include "base/clock.h"
#include "tests/fuzz/support.h"
#include "tests/support/v8_image.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (!size)
		return 0;
	size_t half = (size - 1) / 6 * 3;
	AUTO(v8_image_destroy) struct v8_image *image = v8_image_create();

	v8_image_damage(image, (struct bytes){ data + 1, half });
	v8_image_frames(image, 1);
	if (*data & 1)
		v8_image_replace_script(image, "other");
	v8_image_damage(image, (struct bytes){ data + 1 + half, size - 1 - half });
	if (*data & 2)
		v8_image_exit(image);
	v8_image_frames(image, *data & 4 ? clock_ns(CLOCK_MONOTONIC) : 2);
	return 0;
}
