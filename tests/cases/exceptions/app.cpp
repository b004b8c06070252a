#include "../../programs/burn.h"

// Stacks are truncated while libgcc installs a landing pad's registers, twice for each exception.
// With more frames to search, that is a smaller part of the time.
#ifndef DEPTH
#define DEPTH 40
#endif

struct Guard {
	~Guard()
	{
		NO_TAIL();
	}
};

static FRAME void thrower(int depth)
{
	if (!depth)
		throw 1;
	if (depth > 0)
		thrower(depth - 1);
	NO_TAIL();
}

static FRAME void cleaner()
{
	Guard guard;

	thrower(DEPTH);
}

static FRAME void catcher()
{
	for (int i = 0; i < 100; i++) {
		try {
			cleaner();
		} catch (int) {
		}
	}
}

int main()
{
	FOR_MS(2400) catcher(); // Long enough that loading libstdc++ is a small part.
	return 0;
}
