// C++ whose inlined functions are named in each of the ways that compilers have.
#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "burn.h"

namespace outer
{
namespace
{
struct Hidden {
	__attribute__((always_inline)) void spin()
	{
		BURN(60);
	}
};
} // namespace

// Runs both inlined and out of line.
template <typename T> __attribute__((always_inline)) inline void both(T)
{
	BURN(60);
}

FRAME void host()
{
	Hidden().spin();
	both(1);
}
} // namespace outer

FRAME static size_t use_the_library(int count)
{
	std::map<std::string, std::vector<int>> groups;

	for (int i = 0; i < count; i++)
		groups[std::to_string(i % 7)].push_back(i * 31 % 11);
	for (auto &group : groups)
		std::stable_sort(
			group.second.begin(), group.second.end(),
			[](int a, int b) __attribute__((noinline)) { return a > b; });
	return groups.size();
}

int main(int argc, char **)
{
	void (*volatile out_of_line)(int) = outer::both<int>;

	outer::host();
	out_of_line(1);
	return !use_the_library(argc * 100);
}
