#include "profile/frame_names.h"

#include <string.h>

#include "base/text.h"
#include "symbolize/folded_name.h"

// Gives "strlen" for "__strlen_avx2", and NULL for a name that is no such variant.
static char *generic_name(const char *name)
{
	static const char *const cpu_marks[] = {
		"_sse",	  "_ssse3", "_avx",  "_evex",  "_erms",	  "_fma",  "_generic", "_simd",
		"_asimd", "_sve",   "_mops", "_a64fx", "_falkor", "_emag", "_kunpeng", "_thunderx",
	};

	if (!text_starts_with(name, "__"))
		return NULL;
	name += 2;
	for (const char *at = strchr(name, '_'); at; at = strchr(at + 1, '_')) {
		for (size_t i = 0; i < ARRAY_SIZE(cpu_marks); i++) {
			if (text_starts_with(at, cpu_marks[i]))
				return mem_copy(name, at - name);
		}
	}
	return NULL;
}

static void visit_generic_name(const char *label, struct name_visitor visitor)
{
	AUTO(free) char *generic = generic_name(label);

	if (!generic)
		return;
	visitor.visit(visitor.context, generic);
	// glibc serves both with the same code, which has only one name in a profile.
	if (strcmp(generic, "memcpy") == 0)
		visitor.visit(visitor.context, "memmove");
	else if (strcmp(generic, "memmove") == 0)
		visitor.visit(visitor.context, "memcpy");
}

void frame_visit_names(const struct view *view, const struct frame *frame,
		       struct name_visitor visitor)
{
	const char *label = view_text(view, frame->key.label);
	const char *plain = view_text(view, frame->plain_name);
	const char *folded = frame->folded_names ? view_text(view, frame->folded_names) : NULL;

	visitor.visit(visitor.context, label);
	if (frame->plain_name != frame->key.label)
		visitor.visit(visitor.context, plain);
	visit_generic_name(label, visitor);
	for (char *name; folded && (name = folded_name_next(&folded)); free(name))
		visitor.visit(visitor.context, name);
	if (frame->key.kind != FRAME_SCRIPT)
		return;
	// com.shop.Cart.total also goes by Cart.total and total.
	for (const char *dot = strchr(plain, '.'); dot; dot = strchr(dot + 1, '.'))
		visitor.visit(visitor.context, dot + 1);
}
