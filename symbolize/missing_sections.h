// symbolize/missing_sections.h: gives section headers back to a file that was stripped of them.
//
// The program headers say where the code, the dynamic symbols and the unwind data are. With
// sections made from them, the rest of hwprof reads such a file like any other.
#pragma once

#include "base/bytes.h"

// Adds .text, .dynsym, .dynstr, .gnu.version, .eh_frame_hdr and .eh_frame to the image of a whole
// file, as far as it has them. False unless it is a little-endian 64-bit file with segments.
bool missing_sections_add(byte_buffer *image);
