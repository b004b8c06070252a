// report/annotate/lines.h: gives an annotation's instructions their source lines.
#pragma once

#include "report/annotate/annotation.h"

// `files` is NULL for code that is in no ELF file.
void lines_add(struct annotation *annotation, struct build_files *files,
	       const struct annotation_request *request);
