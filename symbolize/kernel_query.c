#include "symbolize/kernel_query.h"

#include <bpf/bpf.h>
#include <string.h>

#include "base/bpf_program.h"
#include "base/file.h"
#include "base/strings.h"
#include "symbolize/kernel_query_exchange.h"

extern const struct bytes kernel_query_bpf;

struct answer {
	uint64_t key; // The address.
	struct function function;
	const char *module;
};

struct kernel_query {
	int program, exchange;
	INTERN(struct answer) answers;
	struct strings names;
};

struct kernel_query *kernel_query_create(void)
{
	AUTO(free) struct kernel_query *query = mem_zalloc(sizeof(*query));

	const struct bpf_wanted wanted[] = { { "hwprof_names", &query->program },
					     { "exchanges", &query->exchange },
					     { 0 } };

	if (bpf_program_load(kernel_query_bpf, wanted))
		return NULL;
	return TAKE(query);
}

void kernel_query_destroy(struct kernel_query *query)
{
	if (!query)
		return;
	fd_close(&query->program);
	fd_close(&query->exchange);
	intern_free(&query->answers);
	strings_free(&query->names);
	free(query);
}

static const char *keep_name(struct kernel_query *query, const char *name)
{
	return strings_text(&query->names, strings_add(&query->names, name));
}

static void ask(struct kernel_query *query, struct answer *answer)
{
	struct kernel_query_exchange exchange = { .address = answer->key };
	struct bpf_test_run_opts run = { .sz = sizeof(run) };
	uint32_t key = 0;

	if (bpf_map_update_elem(query->exchange, &key, &exchange, BPF_ANY) ||
	    bpf_prog_test_run_opts(query->program, &run) ||
	    bpf_map_lookup_elem(query->exchange, &key, &exchange))
		return;

	char *rest = strchr(exchange.text, '+');

	if (!rest)
		return;
	*rest = '\0';
	answer->function.name = keep_name(query, exchange.text);
	answer->function.start = answer->key - strtoull(rest + 1, &rest, 16);
	answer->function.size = *rest == '/' ? strtoull(rest + 1, &rest, 16) : 0;
	answer->module = *rest == ' ' ? keep_name(query, rest + 1) : NULL;
}

bool kernel_query_find(struct kernel_query *query, uint64_t address, struct function *out,
		       const char **module)
{
	size_t known = query->answers.count;
	struct answer *answer = intern_item(&query->answers, address);

	if (query->answers.count > known)
		ask(query, answer);
	*out = answer->function;
	*module = answer->module;
	return address - out->start < out->size;
}
