// A few milliseconds of work, and much debug data.
#include <map>
#include <regex>
#include <string>

extern "C" long work()
{
	const std::regex word("[a-z]+([0-9]+)");
	std::map<std::string, long> counts;
	std::smatch match;

	for (int i = 0; i < 30000; i++) {
		const std::string text = "row" + std::to_string(i % 1000);

		if (std::regex_match(text, match, word))
			counts[match[1]]++;
	}
	return counts.size();
}
