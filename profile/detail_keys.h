// profile/detail_keys.h: the sort keys for kinds of core, branches and memory accesses.
#pragma once

#include "profile/keys.h"

const struct sort_key *detail_key_at(size_t index); // NULL after the last.

// As the keys symbol_daddr and dso_daddr give them.
uint32_t name_variable(const struct view *view, const struct sample_detail *detail);
uint32_t name_data_mapping(const struct view *view, const struct sample_detail *detail);
