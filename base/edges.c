#include "base/edges.h"

uint32_t edges_child(struct edges *edges, uint32_t parent, uint32_t label, uint32_t fresh)
{
	struct first_edge *first = vector_slot(&edges->first, parent);

	if (!first->child)
		*first = (struct first_edge){ label, fresh };
	if (first->label == label)
		return first->child;

	struct later_edge *edge = intern_item(&edges->later, { parent, label });

	if (!edge->child)
		edge->child = fresh;
	return edge->child;
}

void edges_free(struct edges *edges)
{
	vector_free(&edges->first);
	intern_free(&edges->later);
}
