#include "unwind/caller_check.h"

#include "base/text.h"
#include "unwind/go_rules.h"

// These overwrite their own return address with that of the frame that handles the exception.
static bool delivers_exceptions(const char *name)
{
	return name && (text_starts_with(name, "_Unwind_RaiseException") ||
			text_starts_with(name, "_Unwind_Resume") ||
			text_starts_with(name, "_Unwind_ForcedUnwind"));
}

enum caller_check caller_check_for(struct binary *binary, uint64_t address)
{
	struct function function;

	return binary_find_function(binary, address, &function) &&
			       delivers_exceptions(function.name)
		       ? CALLER_CHECK_OVERWRITTEN
		       : CALLER_CHECK_NONE;
}

bool caller_check_rejects(struct binary *binary, const struct arch *arch, uint64_t return_address,
			  enum caller_check caller_check)
{
	uint8_t code[MAX_CALL_SIZE];
	size_t size =
		elf_file_read(binary->file, return_address - sizeof(code), code, sizeof(code));
	struct function callee;
	int32_t distance;
	bool is_direct = size == sizeof(code) &&
			 arch->ends_with_direct_call((struct bytes){ code, size }, &distance);

	if (caller_check == CALLER_CHECK_GO_SWITCH)
		return !is_direct ||
		       !go_rules_leads_to_switch(&binary->go, return_address + distance);
	return is_direct && binary_find_function(binary, return_address + distance, &callee) &&
	       callee.name && !delivers_exceptions(callee.name);
}
