#include "unwind/generated.h"

#include <sys/param.h>

#include "base/text.h"
#include "unwind/cfi.h"

struct binary *generated_binary(const struct arch *arch, uint64_t code_size, struct bytes eh_frame)
{
	// The section's addresses are relative, and assume that it follows the code.
	struct elf_file *file = cfi_image(arch->elf_machine,
					  GENERATED_CODE_ADDRESS + roundup(code_size, 8), eh_frame);

	return file ? binary_create(file, &(struct debug_search){ .path = "" }) : NULL;
}

const struct rule *generated_rule(const struct arch *arch, const struct function *function,
				  uint64_t address)
{
	static const struct rule false_link = { .kind = RULE_NO_DATA,
						.no_data = NO_DATA_FALSE_LINK };

	// .NET replaces a running method with one that extends its frame, and copies its link.
	if (text_ends_with(function->name, "OSR]"))
		return &false_link;
	if (!arch->trampoline_rule || !text_starts_with(function->name, "py::"))
		return NULL;
	return arch->trampoline_rule(function->size, address - function->start);
}
