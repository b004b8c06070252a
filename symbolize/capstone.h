// symbolize/capstone.h: the Capstone disassembler, as a library that is loaded at its first use.
#pragma once

#include <capstone/capstone.h>

#include "base/library.h"

#define CAPSTONE_FILE_OF(major) "libcapstone.so." #major
#define CAPSTONE_FILE(major) CAPSTONE_FILE_OF(major)

// clang-format off
#define CAPSTONE_FUNCTIONS(F) \
	F(cs_open) \
	F(cs_option) \
	F(cs_malloc) \
	F(cs_disasm_iter) \
	F(cs_free) \
	F(cs_close)
// clang-format on
DEFINE_LIBRARY(capstone, CAPSTONE_FILE(CS_API_MAJOR), CAPSTONE_FUNCTIONS);
