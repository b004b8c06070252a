// Three phases, of which -DPARSE_MS sets the first and -DSCALE all. -DPLAN=INLINE inlines the
// second.
#include "burn.h"

#ifndef PARSE_MS
#define PARSE_MS 10
#endif
#ifndef SCALE
#define SCALE 1
#endif
#ifndef PLAN
#define PLAN static FRAME
#endif

static FRAME void parse(void)
{
	BURN(PARSE_MS * SCALE);
}

PLAN void plan(void)
{
	BURN(10 * SCALE);
}

static FRAME void compile(void)
{
	parse();
	plan();
	NO_TAIL();
}

int main(void)
{
	for (int i = 0; i < 4; i++)
		compile();
	return 0;
}
