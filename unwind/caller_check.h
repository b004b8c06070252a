// unwind/caller_check.h: holds a return address against what was called there, for the
// frames whose return address may be another's. Only a direct call can prove it wrong.
#pragma once

#include "unwind/rules.h"

// What doubt there is about the caller that a rule leads to.
enum caller_check caller_check_for(struct binary *binary, uint64_t address,
				   const struct rule *rule);
bool caller_check_rejects(struct binary *binary, const struct arch *arch, uint64_t return_address,
			  enum caller_check caller_check);
