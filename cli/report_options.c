#include "cli/report_options.h"

#include <ctype.h>
#include <string.h>

#include "cli/output.h"

enum graph_word {
	WORD_CALLER,
	WORD_CALLEE,
	WORD_NONE,
	WORD_FRACTAL,
	WORD_GRAPH, // From here on, perf's words for what hwprof does anyway.
};

static const char *const graph_words[] = {
	"caller", "callee", "none", "fractal", "graph", "function", "percent",
};

// perf's list also takes a threshold, and then a limit on the branches that hwprof does without.
static struct error *apply_graph_word(struct report_request *request, const char *word)
{
	struct tree_options *tree = &request->report.tree;
	double number;
	size_t index;

	if (isdigit((unsigned char)*word) || *word == '.')
		return option_percent(tree->percent_limit < 0 ? &tree->percent_limit : &number,
				      word);
	TRY(choose_word(word, "mode", graph_words, ARRAY_SIZE(graph_words), &index));
	if (index == WORD_CALLER || index == WORD_CALLEE)
		tree->direction = index == WORD_CALLER ? TREE_DOWN : TREE_UP;
	else if (index == WORD_NONE)
		request->wants_trees = false;
	else if (index == WORD_FRACTAL)
		return error_usage(
			"shares are always of the whole, as in perf's 'graph'; use that");
	return NULL;
}

static struct error *option_graph(void *target, const char *value)
{
	struct report_request *request = target;
	AUTO(free) char *list = value ? mem_strdup(value) : NULL;

	request->wants_trees = true;
	for (char *rest = list; rest;)
		TRY(apply_graph_word(request, strsep(&rest, ",")));
	return NULL;
}

bool report_is_graph_mode(const char *word)
{
	size_t length = strcspn(word, ",");

	for (size_t i = 0; i < ARRAY_SIZE(graph_words); i++) {
		if (strlen(graph_words[i]) == length && strncmp(word, graph_words[i], length) == 0)
			return true;
	}
	if (strncmp(word, "flat,", 5) == 0 || strncmp(word, "folded,", 7) == 0)
		return true;
	return word[length] == ',' && strspn(word, "0123456789.%") == length;
}

static struct error *option_children(void *target, const char *value)
{
	(void)value;
	*(enum children_mode *)target = CHILDREN_FIRST;
	return NULL;
}

static struct error *option_no_children(void *target, const char *value)
{
	(void)value;
	*(enum children_mode *)target = CHILDREN_OFF;
	return NULL;
}

void report_add_options(struct report_request *request, struct options *options)
{
	struct report_options *report = &request->report;
	const struct option_spec specs[] = {
		{ "sort", 's', "KEYS",
		  "One row for each value of these (comm,dso,sym):\n"
		  "comm, cmdline, pid, tid, cpu, core, rank, host,\n"
		  "cgroup, unit, container, wait, caller,\n"
		  "waker, waker_comm, futex,\n"
		  "syscall, dso, sym, srcfile, srcline,\n"
		  "dso_from, symbol_from, dso_to, symbol_to,\n"
		  "mispredict, cycles, mem, snoop, tlb, latency,\n"
		  "symbol_daddr, dso_daddr, dcacheline",
		  option_text, &request->sort },
		{ "children", 0, NULL, "Order rows by their share with all they call",
		  option_children, &report->children },
		{ "no-children", 0, NULL, "Leave out the Children column", option_no_children,
		  &report->children },
		{ "call-graph", 'g', "[MODE]",
		  "A tree under each row: callee (its callers),\n"
		  "caller (from the root down) or none",
		  option_graph, request },
		{ "callers", 0, "SYMBOL", "Show who calls this function", option_text,
		  &request->callers_of },
		{ "callees", 0, "SYMBOL", "Show what this function calls", option_text,
		  &request->callees_of },
		{ "imbalance", 0, NULL,
		  "Each row's least, mean and greatest cost over\nthe ranks of a parallel job",
		  option_set, &request->wants_imbalance },
		{ "longest", 0, "N", "List the N longest waits, with their wakers", option_positive,
		  &request->longest },
		{ "branch-stack", 'b', NULL, "Count branches, after `record -b`", option_set,
		  &request->wants_branches },
		{ "mem-mode", 0, NULL, "Weigh loads by latency, after `record -d`", option_set,
		  &request->wants_latencies },
		{ "sharing", 0, NULL, "The cache lines that threads fight over", option_set,
		  &request->wants_sharing },
		{ "depth", 0, "N", "Cut trees after N frames", option_positive,
		  &report->tree.max_depth },
		{ "percent-limit", 0, "P",
		  "Hide rows and branches below P percent\n(rows 0, branches 0.5)", option_percent,
		  &request->percent_limit },
		{ "show-nr-samples", 'n', NULL, "Add a column of sample counts", option_set,
		  &report->show_samples },
		{ "tui", 0, NULL, "Browse on the terminal; ? lists the keys", option_set,
		  &request->wants_browser },
		{ "stdio", 0, NULL, NULL, option_clear, &request->wants_browser },
		PERF_ONLY("max-stack", 0, "use --depth N"),
		PERF_ONLY("inverted", 'G', "use -g caller"),
		PERF_ONLY("header", 0, "use `hwprof info`"),
		PERF_ONLY("header-only", 0, "use `hwprof info`"),
		PERF_ONLY("show-info", 'I', "use `hwprof info`"),
		PERF_ONLY("stats", 0, "use `hwprof info`"),
		PERF_ONLY("field-separator", 't', "use --format csv"),
		PERF_ONLY("fields", 'F', "use --sort and -n, or --format csv"),
		PERF_ONLY("show-total-period", 0, "--format csv and --format json give periods"),
		PERF_ONLY("parent", 'p', "use --focus REGEX or --charge-to REGEX"),
		PERF_ONLY("symbol-filter", 0, "use --symbols NAMES or --focus REGEX"),
		PERF_ONLY("threads", 'T', "use --sort tid,comm"),
		PERF_ONLY("hierarchy", 0, "use --sort with fewer keys, then --comms or --dsos"),
		PERF_ONLY("vmlinux", 'k', "kernel names are stored while recording"),
		PERF_ONLY("kallsyms", 0, "kernel names are stored while recording"),
	};

	options_add(options, specs);
}
