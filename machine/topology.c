#include "machine/topology.h"

#include <errno.h>
#include <hwloc.h>
#include <string.h>

#include "base/library.h"
#include "os/sysfs.h"

// clang-format off
#define HWLOC_FUNCTIONS(F) \
	F(hwloc_topology_init) \
	F(hwloc_topology_set_flags) \
	F(hwloc_topology_set_icache_types_filter) \
	F(hwloc_topology_load) \
	F(hwloc_topology_destroy) \
	F(hwloc_get_type_depth) \
	F(hwloc_get_obj_by_depth) \
	F(hwloc_bitmap_next)
// clang-format on
DEFINE_LIBRARY(libhwloc, "libhwloc.so.15", HWLOC_FUNCTIONS);

struct hwloc {
	struct libhwloc library;
	hwloc_topology_t tree;
};

// hwloc takes its root only from the environment.
static struct error *follow_sysroot(void)
{
	const char *root = getenv("HWPROF_SYSROOT");

	if (!root || !*root)
		return NULL;
	AUTO(free) char *path = sysfs_path("devices/system/cpu");
	SCOPED(names_free) name_list names = { 0 };
	int code = folder_names(path, &names);

	if (code) // hwloc would describe this machine instead.
		return error_advise(error_system(code, "cannot read %s", path),
				    "check $HWPROF_SYSROOT");
	setenv("HWLOC_FSROOT", root, true);
	setenv("HWLOC_COMPONENTS", "linux,stop", true);
	return NULL;
}

static struct error *discover(struct hwloc *hwloc)
{
	TRY(follow_sysroot());
	setenv("HWLOC_PLUGINS_PATH", "", false); // They only find devices, and slowly.
	if (hwloc->library.hwloc_topology_init(&hwloc->tree) ||
	    hwloc->library.hwloc_topology_set_flags(hwloc->tree,
						    HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED) ||
	    hwloc->library.hwloc_topology_set_icache_types_filter(hwloc->tree,
								  HWLOC_TYPE_FILTER_KEEP_ALL) ||
	    hwloc->library.hwloc_topology_load(hwloc->tree))
		return error_system(errno, "hwloc cannot read the topology");
	return NULL;
}

static void release(struct hwloc *hwloc)
{
	if (hwloc->tree)
		hwloc->library.hwloc_topology_destroy(hwloc->tree);
	library_unload(hwloc->library.handle);
}

static hwloc_obj_t first_of(const struct hwloc *hwloc, hwloc_obj_type_t type)
{
	return hwloc->library.hwloc_get_obj_by_depth(
		hwloc->tree, hwloc->library.hwloc_get_type_depth(hwloc->tree, type), 0);
}

static hwloc_obj_t enclosing(hwloc_obj_t object, hwloc_obj_type_t type)
{
	while (object && object->type != type)
		object = object->parent;
	return object;
}

static const char *architecture_of(const struct hwloc *hwloc)
{
	hwloc_obj_t machine = first_of(hwloc, HWLOC_OBJ_MACHINE);
	const char *name = hwloc_obj_get_info_by_name(machine, "Architecture");

	return name ? name : "";
}

static cpu_list cpus_of(const struct hwloc *hwloc, hwloc_obj_t object)
{
	cpu_list cpus = { 0 };

	for (int cpu = -1; (cpu = hwloc->library.hwloc_bitmap_next(object->cpuset, cpu)) >= 0;)
		vector_push(&cpus, cpu);
	return cpus;
}

static void copy_nodes(const struct hwloc *hwloc, struct topology *out)
{
	for (hwloc_obj_t at = first_of(hwloc, HWLOC_OBJ_NUMANODE); at; at = at->next_cousin) {
		vector_push(&out->nodes, (struct topology_node){
						 .id = at->os_index,
						 .memory = at->attr->numanode.local_memory,
						 .cpus = cpus_of(hwloc, at),
					 });
		out->memory += at->attr->numanode.local_memory;
	}
}

static int node_of(const struct topology *topology, int cpu)
{
	vector_each (node, &topology->nodes) {
		if (node->cpus.count && cpus_allow(&node->cpus, cpu))
			return node->id;
	}
	return -1;
}

static void copy_cpus(const struct hwloc *hwloc, struct topology *out)
{
	for (hwloc_obj_t at = first_of(hwloc, HWLOC_OBJ_PU); at; at = at->next_cousin) {
		hwloc_obj_t socket = enclosing(at, HWLOC_OBJ_PACKAGE);
		hwloc_obj_t core = enclosing(at, HWLOC_OBJ_CORE);

		vector_push(&out->cpus, (struct topology_cpu){
						.id = at->os_index,
						.socket = socket ? (int)socket->os_index : -1,
						.core = core ? (int)core->logical_index : -1,
						.node = node_of(out, at->os_index),
					});
		if (socket)
			out->sockets = socket->logical_index + 1;
		if (core)
			out->cores = core->logical_index + 1;
	}
}

static void copy_caches(const struct hwloc *hwloc, hwloc_obj_type_t type, struct topology *out)
{
	for (hwloc_obj_t at = first_of(hwloc, type); at; at = at->next_cousin) {
		struct topology_cache cache = {
			.level = at->attr->cache.depth,
			.is_for_instructions = at->attr->cache.type == HWLOC_OBJ_CACHE_INSTRUCTION,
			.size = at->attr->cache.size,
			.line_size = at->attr->cache.linesize,
			.cpus = cpus_of(hwloc, at),
		};

		vector_push(&out->caches, cache);
	}
}

struct error *topology_load(struct topology *out)
{
	static const hwloc_obj_type_t cache_types[] = {
		HWLOC_OBJ_L1CACHE, HWLOC_OBJ_L1ICACHE, HWLOC_OBJ_L2CACHE,
		HWLOC_OBJ_L3CACHE, HWLOC_OBJ_L4CACHE,
	};
	SCOPED(release) struct hwloc hwloc = { 0 };

	TRY(error_advise(libhwloc_load(&hwloc.library), "install libhwloc15"));
	TRY(discover(&hwloc));
	out->architecture = mem_strdup(architecture_of(&hwloc));
	copy_nodes(&hwloc, out);
	copy_cpus(&hwloc, out);
	for (size_t i = 0; i < ARRAY_SIZE(cache_types); i++)
		copy_caches(&hwloc, cache_types[i], out);
	return NULL;
}

void topology_deinit(struct topology *topology)
{
	free(topology->architecture);
	vector_each (node, &topology->nodes)
		vector_free(&node->cpus);
	vector_each (cache, &topology->caches)
		vector_free(&cache->cpus);
	vector_free(&topology->cpus);
	vector_free(&topology->nodes);
	vector_free(&topology->caches);
}

const char *cache_name(const struct topology_cache *cache)
{
	static const char *const names[] = { "L1d", "L2", "L3", "L4" };

	return cache->is_for_instructions ? "L1i" : names[cache->level - 1];
}

bool cache_serves(const struct topology_cache *cache, int cpu)
{
	return cache->cpus.count && cpus_allow(&cache->cpus, cpu);
}
