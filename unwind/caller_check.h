// unwind/caller_check.h: in a few kinds of frame the return address may belong to another frame.
// This checks it against the call instruction before it.
#pragma once

#include "unwind/rules.h"

// Which check, if any, the caller that a rule leads to needs.
enum caller_check caller_check_for(struct binary *binary, uint64_t address);
bool caller_check_rejects(struct binary *binary, const struct arch *arch, uint64_t return_address,
			  enum caller_check caller_check);
