#include "unwind/generated_rules.h"

#include <sys/param.h>

#include "unwind/analysis/analysis.h"

enum {
	WINDOW_SIZE = 1024,
	COMPARED_SIZE = 64,
	MAX_RULES = 1 << 13, // Then the cache starts again.
};

struct rule_key {
	uint64_t address;
	uint32_t process, is_return;
};

struct cached_rule {
	struct rule_key key;
	uint8_t code[COMPARED_SIZE]; // What was at the address.
	bool is_found;
	struct derived_rule rule;
};

struct generated_rules {
	struct flow_graph graph;
	INTERN(struct cached_rule) cached;

	// The code that was read last, for one analysis.
	const struct unwind_target *target;
	uint64_t window_start;
	size_t window_size;
	uint8_t window[WINDOW_SIZE];
};

static size_t read_code(void *context, uint64_t address, void *out, size_t size)
{
	struct generated_rules *rules = context;
	const struct unwind_target *target = rules->target;
	uint64_t at = address - rules->window_start;

	if (at > rules->window_size || size > rules->window_size - at) {
		rules->window_start = address;
		rules->window_size = target->read_generated_code(target->context, address,
								 rules->window, WINDOW_SIZE);
		at = 0;
	}
	size = MIN(size, rules->window_size);
	memcpy(out, rules->window + at, size);
	return size;
}

struct generated_rules *generated_rules_create(const struct arch *arch)
{
	struct generated_rules *rules = mem_zalloc(sizeof(*rules));

	rules->graph.listing = (struct listing){ arch, .read = read_code, .context = rules };
	return rules;
}

void generated_rules_destroy(struct generated_rules *rules)
{
	if (!rules)
		return;
	flow_deinit(&rules->graph);
	intern_free(&rules->cached);
	free(rules);
}

static void derive(const struct unwind_target *target, struct cached_rule *cached)
{
	struct generated_rules *rules = target->generated_rules;
	const struct rule_key *key = &cached->key;
	struct code code;

	cached->is_found = false;
	if (!target->find_code(target->context, key->address - key->is_return, &code))
		return;
	rules->target = target;
	rules->window_size = 0;

	struct paths_result result =
		analysis_derive(&rules->graph, code.function_start, key->address, key->is_return);

	cached->is_found = result.verdict == PATHS_AGREE;
	cached->rule = result.rule;
}

const struct derived_rule *generated_rules_find(const struct unwind_target *target,
						uint64_t address, bool is_return)
{
	struct generated_rules *rules = target->generated_rules;
	uint8_t code[COMPARED_SIZE] = { 0 };

	if (!rules || !target->read_generated_code)
		return NULL;
	if (rules->cached.count >= MAX_RULES)
		intern_clear(&rules->cached);
	struct cached_rule *cached =
		intern_item(&rules->cached, { address, target->process, is_return });

	// A process's last samples are unwound after it has gone. Then the last rule stands.
	if (target->read_generated_code(target->context, address, code, sizeof(code)) &&
	    memcmp(code, cached->code, sizeof(code)) != 0) {
		memcpy(cached->code, code, sizeof(code));
		derive(target, cached);
	}
	return cached->is_found ? &cached->rule : NULL;
}
