// base/utf8.h: writing UTF-8, and the byte order mark that some editors put before it.
#pragma once

#include "base/bytes.h"

void utf8_append(byte_buffer *out, uint32_t character);
// Of the byte order mark that the bytes start with, or 0 if there is none.
size_t utf8_bom_length(const void *data, size_t size);
