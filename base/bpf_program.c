// libbpf's usual way of loading probes the kernel's features and parses all its types, which takes
// longer than the rest of hwprof's start. So libbpf is asked for a loader program instead, as for a
// "light skeleton". The kernel runs that, and relocates by the types that it has already parsed.
#include "base/bpf_program.h"

#include <errno.h>
#include <string.h>

#include <bpf/libbpf.h>
#include <bpf/skel_internal.h>

DEFINE_AUTO(struct bpf_object *, bpf_object__close);

// The loader program leaves a descriptor for each map here, in order, and then for each program.
struct loader_context {
	struct bpf_loader_ctx header;
	struct bpf_map_desc maps[];
};

static void hand_over(const char *name, int fd, const struct bpf_wanted *wanted)
{
	while (wanted->name && strcmp(name, wanted->name) != 0)
		wanted++;
	if (wanted->name)
		*wanted->fd = fd;
	else
		close(fd); // A program keeps its maps.
}

static int run_loader(const struct bpf_object *object, const struct gen_loader_opts *loader,
		      const struct bpf_wanted *wanted)
{
	size_t size = sizeof(struct loader_context);
	struct bpf_program *program;
	struct bpf_map *map;

	bpf_object__for_each_map(map, object) size += sizeof(struct bpf_map_desc);
	bpf_object__for_each_program(program, object) size += sizeof(struct bpf_prog_desc);

	AUTO(free) struct loader_context *context = mem_zalloc(size);
	const struct bpf_map_desc *loaded = context->maps;

	context->header.sz = size;
	if (bpf_load_and_run(&(struct bpf_load_and_run_opts){ .ctx = &context->header,
							      .data = loader->data,
							      .data_sz = loader->data_sz,
							      .insns = loader->insns,
							      .insns_sz = loader->insns_sz }))
		return errno;
	bpf_object__for_each_map(map, object)
		hand_over(bpf_map__name(map), loaded++->map_fd, wanted);

	const struct bpf_prog_desc *programs = (const void *)loaded;

	bpf_object__for_each_program(program, object)
		hand_over(bpf_program__name(program), programs++->prog_fd, wanted);
	return 0;
}

int bpf_program_load(struct bytes elf, const struct bpf_wanted *wanted)
{
	struct gen_loader_opts loader = { .sz = sizeof(loader) };

	if (!elf.size)
		return ENOEXEC;
	libbpf_set_print(NULL);
	AUTO(bpf_object__close)
	struct bpf_object *object = bpf_object__open_mem(elf.data, elf.size, NULL);

	if (!object || bpf_object__gen_loader(object, &loader) || bpf_object__load(object))
		return errno;
	return run_loader(object, &loader, wanted);
}
