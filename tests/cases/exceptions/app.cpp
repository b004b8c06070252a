#include "../../programs/burn.h"

struct Guard {
	~Guard()
	{
		NO_TAIL();
	}
};

static FRAME void thrower()
{
	throw 1;
}

static FRAME void cleaner()
{
	Guard guard;

	thrower();
}

static FRAME void catcher()
{
	for (int i = 0; i < 500; i++) {
		try {
			cleaner();
		} catch (int) {
		}
	}
}

int main()
{
	FOR_MS(400) catcher();
	return 0;
}
