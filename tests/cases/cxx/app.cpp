// Built without -g, so every name comes from demangling the symbol table.
#include "../../programs/burn.h"

namespace
{
FRAME void hidden(int ms)
{
	BURN(ms);
}
} // namespace

namespace mill
{
template <class T, int N> struct Wheel {
	FRAME void operator()(T ms) const
	{
		hidden(ms);
		NO_TAIL();
	}
};
template <class T> FRAME T turn(T ms)
{
	Wheel<T, 3>()(ms);
	return ms;
}
} // namespace mill

int main()
{
	auto job = [](int ms) FRAME {
		hidden(ms);
		NO_TAIL();
	};
	mill::turn(400L);
	job(200);
	return 0;
}
