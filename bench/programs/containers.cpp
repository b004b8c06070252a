// Allocates in the same way on every run, and leaks a little.
#include <cstdlib>
#include <map>
#include <string>
#include <vector>

static void *volatile kept;

int main()
{
	std::map<int, std::vector<std::string>> groups;

	for (int i = 0; i < 30000; i++) {
		groups[i % 977].emplace_back(i % 200, 'x');
		if (i % 7 == 0)
			groups.erase(i % 331);
		if (i % 1000 == 0)
			kept = std::realloc(std::calloc(i, 1), 2 * i + 1);
	}
}
