#include "symbolize/dwarf/source_names.h"

#include <dwarf.h>
#include <string.h>

#include "base/text.h"
#include "symbolize/demangle.h"

enum {
	MAX_LINKS = 16,
	MAX_NESTING = 64,
};

void source_names_deinit(struct source_names *names)
{
	intern_free(&names->functions);
	intern_free(&names->parents);
	intern_free(&names->units);
	intern_free(&names->files);
}

static bool follow(Dwarf_Die *die, unsigned link)
{
	Dwarf_Attribute attribute;
	Dwarf_Die target;
	uint8_t size;

	if (!dwarf_attr(die, link, &attribute))
		return false;
	// libdw looks for the target of DWARF 5's references to a supplement in the wrong file.
	// GNU's form means the same, and is as wide as the unit's offsets.
	if (attribute.form == DW_FORM_ref_sup4 || attribute.form == DW_FORM_ref_sup8) {
		if (dwarf_cu_info(attribute.cu, NULL, NULL, NULL, NULL, NULL, NULL, &size) ||
		    size != (attribute.form == DW_FORM_ref_sup4 ? 4 : 8))
			return false;
		attribute.form = DW_FORM_GNU_ref_alt;
	}
	if (!dwarf_formref_die(&attribute, &target))
		return false;
	*die = target;
	return true;
}

static bool follow_to_origin(Dwarf_Die *die)
{
	return follow(die, DW_AT_abstract_origin) || follow(die, DW_AT_specification);
}

// Like dwarf_attr_integrate, which cannot follow every reference.
static Dwarf_Attribute *find_attribute(Dwarf_Die die, unsigned name, Dwarf_Attribute *out)
{
	for (unsigned i = 0; !dwarf_attr(&die, name, out); i++) {
		if (i == MAX_LINKS || !follow_to_origin(&die))
			return NULL;
	}
	return out;
}

static const char *text_of(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(find_attribute(*die, name, &attribute));
}

static const char *linkage_name(Dwarf_Die *die)
{
	const char *name =
		text_of(die, DW_AT_linkage_name) ?: text_of(die, DW_AT_MIPS_linkage_name);

	// glibc's internal aliases always lose to another symbol of the function.
	return name && !text_starts_with(name, "__GI_") ? name : NULL;
}

// Only the declaration stands within its namespace or class.
static Dwarf_Die declaration_of(Dwarf_Die die)
{
	for (unsigned i = 0; i < MAX_LINKS && follow_to_origin(&die); i++)
		continue;
	return die;
}

static bool is_named_scope(int tag)
{
	return tag == DW_TAG_namespace || tag == DW_TAG_class_type ||
	       tag == DW_TAG_structure_type || tag == DW_TAG_union_type || tag == DW_TAG_subprogram;
}

// A DIE has no link to its parent. `scope` is NULL at the top of a unit.
static void index_parents(struct source_names *names, Dwarf_Die *die, Dwarf_Die *scope,
			  unsigned depth)
{
	Dwarf_Die child;

	if (depth == MAX_NESTING || dwarf_child(die, &child))
		return;
	do {
		int tag = dwarf_tag(&child);

		if (is_named_scope(tag) && scope)
			intern_item(&names->parents, (uintptr_t)child.addr)->parent = *scope;
		if (is_named_scope(tag))
			index_parents(names, &child, &child, depth + 1);
		else if (tag == DW_TAG_lexical_block)
			index_parents(names, &child, scope, depth + 1);
	} while (dwarf_siblingof(&child, &child) == 0);
}

static bool is_c(int language)
{
	return language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
	       language == DW_LANG_C11;
}

static bool find_parent(struct source_names *names, Dwarf_Die *die, Dwarf_Die *out)
{
	Dwarf_Die declaration = declaration_of(*die), unit;
	size_t known = names->units.count;

	if (!dwarf_diecu(&declaration, &unit, NULL, NULL))
		return false;
	if (intern_id(&names->units, (uintptr_t)unit.addr) == known && !is_c(dwarf_srclang(&unit)))
		index_parents(names, &unit, NULL, 0);

	uint32_t id = intern_find(&names->parents, (uintptr_t)declaration.addr);

	if (id != INTERN_NONE)
		*out = names->parents.items[id].parent;
	return id != INTERN_NONE;
}

static const char *scope_name(Dwarf_Die *scope, const char *member)
{
	const char *name = text_of(scope, DW_AT_name);

	if (name)
		return name;
	if (dwarf_tag(scope) == DW_TAG_namespace)
		return "(anonymous namespace)";
	return text_starts_with(member, "operator()") ? "{lambda}" : "{unnamed type}";
}

static char *qualify(struct source_names *names, Dwarf_Die die, const char *name)
{
	char *whole = mem_strdup(name);

	for (unsigned i = 0; i < MAX_NESTING && find_parent(names, &die, &die); i++) {
		const char *linkage =
			dwarf_tag(&die) == DW_TAG_subprogram ? linkage_name(&die) : NULL;
		AUTO(free) char *function = linkage ? demangle(linkage, DEMANGLE_PARAMETERS) : NULL;
		AUTO(free) char *inner = whole;

		whole = mem_printf("%s::%s", function ?: scope_name(&die, inner), inner);
		if (function)
			break;
	}
	return whole;
}

// True for `extern "C"` and `#[no_mangle]` functions, whatever namespace they are in.
static bool is_unmangled(struct source_names *names, Dwarf_Die *function, const char *name)
{
	Dwarf_Attribute attribute;
	Dwarf_Die parent;

	return find_attribute(*function, DW_AT_external, &attribute) && !strchr(name, '<') &&
	       find_parent(names, function, &parent) && dwarf_tag(&parent) == DW_TAG_namespace &&
	       dwarf_hasattr(&parent, DW_AT_name);
}

static uint32_t make_function_name(struct source_names *names, Dwarf_Die *function)
{
	const char *linkage = linkage_name(function), *name = text_of(function, DW_AT_name);

	if (linkage || !name)
		return strings_add(names->strings, linkage ?: "");
	if (is_unmangled(names, function, name))
		return strings_add(names->strings, name);

	AUTO(free) char *whole = qualify(names, *function, name);

	return strings_add(names->strings, whole);
}

uint32_t source_function_name(struct source_names *names, Dwarf_Die *function)
{
	Dwarf_Die origin = *function;

	if (dwarf_tag(function) == DW_TAG_inlined_subroutine)
		follow(&origin, DW_AT_abstract_origin);

	struct source_names_die *known = intern_item(&names->functions, (uintptr_t)origin.addr);

	if (!known->name)
		known->name = make_function_name(names, &origin);
	return known->name;
}

// Units reach one header by different ways, such as a/../h.h and b/../h.h.
static uint32_t add_tidy_path(struct strings *strings, char *path)
{
	SCOPED(vector_free) VECTOR(const char *) parts = { 0 };
	SCOPED(vector_free) byte_buffer tidy = { 0 };
	bool is_absolute = *path == '/';

	for (const char *part; (part = strsep(&path, "/"));) {
		if (strcmp(part, "..") == 0 && parts.count &&
		    strcmp(*vector_last(&parts), "..") != 0)
			parts.count--;
		else if (*part && strcmp(part, ".") != 0)
			vector_push(&parts, part);
	}
	vector_each (part, &parts) {
		if (is_absolute || tidy.count)
			vector_push(&tidy, '/');
		buffer_append(&tidy, *part, strlen(*part));
	}
	return strings_add_bytes(strings, buffer_bytes(&tidy));
}

uint32_t source_file_name(struct source_names *names, Dwarf_Die *unit, const char *file)
{
	if (!file || strcmp(file, "???") == 0) // libdw's name for file 0 before DWARF 5.
		return 0;

	__auto_type known = intern_item(&names->files, (uintptr_t)file);

	if (!known->path) {
		const char *folder = *file == '/' ? NULL : text_of(unit, DW_AT_comp_dir);
		AUTO(free)
		char *path = folder && *folder == '/' ? mem_printf("%s/%s", folder, file)
						      : mem_strdup(file);

		known->path = add_tidy_path(names->strings, path);
	}
	return known->path;
}
