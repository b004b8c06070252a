// unwind/call_sites.h: holds a return address against what was called there, for the
// frames whose return address may be another's. Only a direct call can prove it wrong.
#pragma once

#include "unwind/rules.h"

// What doubt there is about the caller that a rule leads to.
enum doubt call_site_doubt(struct binary *binary, uint64_t address, const struct rule *rule);
bool call_site_refutes(struct binary *binary, const struct arch *arch, uint64_t return_address,
		       enum doubt doubt);
