#include "profile/subtotals.h"

void subtotals_init(struct subtotals *subtotals, const struct view *view)
{
	*subtotals = (struct subtotals){
		.view = view,
		.nodes = mem_array(view->nodes.count, sizeof(*subtotals->nodes)),
	};
}

void subtotals_deinit(struct subtotals *subtotals)
{
	free(subtotals->nodes);
	vector_free(&subtotals->reached);
}

void subtotals_clear(struct subtotals *subtotals)
{
	vector_each (node, &subtotals->reached)
		subtotals->nodes[*node] = (struct subtotal){ 0 };
	subtotals->nodes[ROOT_NODE] = (struct subtotal){ 0 };
	subtotals->reached.count = 0;
}

static void reverse(uint32_t *items, size_t from, size_t to)
{
	for (; from + 1 < to; from++, to--) {
		uint32_t first = items[from];

		items[from] = items[to - 1];
		items[to - 1] = first;
	}
}

void subtotals_add(struct subtotals *subtotals, uint32_t node, struct weight weight)
{
	size_t known = subtotals->reached.count;

	weight_add(&subtotals->nodes[node].weight, weight);
	while (node != ROOT_NODE && !subtotals->nodes[node].reached) {
		subtotals->nodes[node].reached = true;
		vector_push(&subtotals->reached, node);
		node = subtotals->view->nodes.items[node].parent;
	}
	reverse(subtotals->reached.items, known, subtotals->reached.count);
}

void subtotals_sum_up(struct subtotals *subtotals)
{
	for (size_t i = subtotals->reached.count; i--;) {
		uint32_t node = subtotals->reached.items[i];
		struct subtotal *child = &subtotals->nodes[node];
		struct subtotal *parent =
			&subtotals->nodes[subtotals->view->nodes.items[node].parent];

		weight_add(&parent->weight, child->weight);
		child->next_sibling = parent->first_child;
		parent->first_child = node;
	}
}
