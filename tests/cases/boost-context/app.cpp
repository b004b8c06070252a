#include <boost/context/fiber.hpp>

#include "../../programs/burn.h"

using boost::context::fiber;

extern "C" FRAME void leaf()
{
	BURN(200);
}

static fiber work(fiber &&parent)
{
	leaf();
	for (;;)
		parent = std::move(parent).resume();
}

int main()
{
	fiber child{ work };

	child = std::move(child).resume();
	FOR_MS(200)
	{
		for (int i = 0; i < 10000; i++)
			child = std::move(child).resume();
	}
}
