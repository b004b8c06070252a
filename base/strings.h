// base/strings.h: gives each distinct string one id and one copy, which never moves.
// All zeros is an empty pool. The empty string is always id 0.
#pragma once

#include "base/bytes.h"
#include "base/intern.h"

struct pooled_string {
	struct {
		uint64_t low, high;
	} key; // A 128-bit hash stands for the text.
	char *text;
	size_t size;
};

struct strings {
	INTERN(struct pooled_string) table;
};

uint32_t strings_add(struct strings *pool, const char *text);
uint32_t strings_add_bytes(struct strings *pool, struct bytes bytes); // They may hold NULs.
const char *strings_text(const struct strings *pool, uint32_t id);
struct bytes strings_bytes(const struct strings *pool, uint32_t id);
void strings_free(struct strings *pool);
