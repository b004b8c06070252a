#include "report/diagnostics/findings.h"

#include <sys/param.h>

#include "base/memory.h"

void findings_add(finding_list *findings, double weight, const char *format, ...)
{
	struct finding finding = { weight, findings->count, FORMATTED(format) };

	vector_push(findings, finding);
}

static int compare_findings(const void *left, const void *right)
{
	const struct finding *a = left, *b = right;

	return COMPARE(b->weight, a->weight) ?: COMPARE(a->order, b->order);
}

void findings_tell(finding_list *findings, size_t most, const struct diagnostics *diagnostics)
{
	size_t told = MIN(findings->count, most);

	if (told + 1 == findings->count) // A line that counts one warning might as well give it.
		told++;
	vector_sort(findings, compare_findings);
	for (size_t i = 0; i < told; i++)
		note(diagnostics, NOTE_WARNING, "%s", findings->items[i].text);
	if (told < findings->count)
		note(diagnostics, NOTE_INFO,
		     "%zu lesser warnings are left out; `hwprof info` gives all",
		     findings->count - told);
}

void findings_free(finding_list *findings)
{
	vector_each (finding, findings)
		free(finding->text);
	vector_free(findings);
}
