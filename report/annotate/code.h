// report/annotate/code.h: turns an annotation's hits into instructions, from the recorded build.
#pragma once

#include "report/annotate/annotation.h"

// `files` is NULL for code that is in no ELF file.
void code_add(struct annotation *annotation, struct build_files *files,
	      const struct annotation_request *request);
// A symbol's name as the request wants it, as an id in the profile's strings.
uint32_t code_name(const struct annotation_request *request, const char *symbol);
