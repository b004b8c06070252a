#include "base/child_index.h"

uint32_t child_index_child(struct child_index *child_index, uint32_t parent, uint32_t label,
			   uint32_t fresh)
{
	struct child_index_first *first = vector_slot(&child_index->first, parent);

	if (!first->child)
		*first = (struct child_index_first){ label, fresh };
	if (first->label == label)
		return first->child;

	struct child_index_later *edge = intern_item(&child_index->later, { parent, label });

	if (!edge->child)
		edge->child = fresh;
	return edge->child;
}

void child_index_free(struct child_index *child_index)
{
	vector_free(&child_index->first);
	intern_free(&child_index->later);
}
