// A JVM's memory and a sample of it, as changes to a sound one: half before it is first read.
#include "tests/fuzz/support.h"
#include "tests/support/jvm_image.h"
#include "unwind/analysis/instruction.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	// They keep their libraries loaded from one input to the next.
	static void *decoders[2];

	decoders[0] = decoders[0] ?: decoder_x86_64.create();
	decoders[1] = decoders[1] ?: decoder_aarch64.create();
	if (!size)
		return 0;
	size_t half = (size - 1) / 6 * 3;
	AUTO(jvm_image_destroy)
	struct jvm_image *image =
		jvm_image_create(*data & 1 ? 17 : 25, *data & 2 ? &arch_aarch64 : &arch_x86_64);

	jvm_image_damage(image, (struct bytes){ data + 1, half });
	jvm_image_stack(image, 1);
	jvm_image_damage(image, (struct bytes){ data + 1 + half, size - 1 - half });
	if (*data & 4)
		jvm_image_exit(image);
	jvm_image_stack(image, *data & 8 ? UINT64_MAX : 2);
	return 0;
}
