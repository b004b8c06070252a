#include "tests/support/tracee.h"

#include <elf.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>

#include "symbolize/vdso.h"
#include "tests/support/harness.h"
#include "unwind/generated_rules.h"

struct elf_file *elf_without_unwind_data(const char *path)
{
	struct bytes original = read_whole(path);
	byte_buffer image = { 0 };
	struct elf_file *file;

	buffer_append(&image, original.data, original.size);

	const Elf64_Ehdr *header = (Elf64_Ehdr *)image.items;
	Elf64_Phdr *segments = (Elf64_Phdr *)(image.items + header->e_phoff);
	Elf64_Shdr *sections = (Elf64_Shdr *)(image.items + header->e_shoff);
	const char *names = (char *)image.items + sections[header->e_shstrndx].sh_offset;

	for (unsigned i = 0; i < header->e_phnum; i++) {
		if (segments[i].p_type != PT_LOAD)
			segments[i].p_type = PT_NULL;
	}
	for (unsigned i = 0; i < header->e_shnum; i++) {
		const char *name = names + sections[i].sh_name;

		if (sections[i].sh_type == SHT_SYMTAB || sections[i].sh_type == SHT_NOTE ||
		    strstr(name, "_frame") || strstr(name, ".gnu_debug"))
			sections[i] = (Elf64_Shdr){ 0 };
	}
	assert_no_error(elf_file_from_image(&image, &file));
	return file;
}

static struct elf_file *open_image(const struct tracee *tracee, const char *path)
{
	if (strcmp(path, "[vdso]") == 0)
		return vdso_open_own();
	return tracee->hides_unwind_data && path[0] == '/' ? elf_without_unwind_data(path)
							   : elf_file_try_open(path, ELF_STAYS);
}

static void add_image(struct tracee *tracee, const char *line)
{
	struct tracee_image image = { 0 };
	char access[5], path[256] = "";

	if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %*s %*s %255s", &image.start,
		   &image.end, access, &image.offset, path) < 4 ||
	    access[2] != 'x')
		return;
	if (!*path) {
		vector_push(&tracee->images, image);
		return;
	}
	struct elf_file *file = open_image(tracee, path);

	if (!file)
		return;
	image.binary = binary_create(file, &(struct debug_search){ .path = path });
	image.rules = rules_create(image.binary, &ARCH_NATIVE);
	vector_push(&tracee->images, image);
}

static const struct tracee_image *find_image(const struct tracee *tracee, uint64_t address,
					     uint64_t *in_file)
{
	vector_each (image, &tracee->images) {
		if (address >= image->start && address < image->end &&
		    (!image->binary ||
		     elf_file_address_of(image->binary->file,
					 address - image->start + image->offset, in_file)))
			return image;
	}
	return NULL;
}

static bool find_code(void *context, uint64_t address, struct code *out)
{
	uint64_t in_file = 0;
	const struct tracee_image *image = find_image(context, address, &in_file);

	if (image)
		*out = (struct code){ .rules = image->rules,
				      .bias = address - in_file,
				      .is_generated = !image->binary };
	return image;
}

const char *tracee_name(const struct tracee *tracee, uint64_t address)
{
	const struct tracee_image *image = find_image(tracee, address, &address);
	struct function function;

	if (!image || !image->binary || !binary_find_function(image->binary, address, &function) ||
	    !function.name)
		function = (struct function){ .name = "" };
	return until_test_ends(mem_printf("%s+%#" PRIx64, function.name, address - function.start));
}

static size_t read_memory(void *context, uint64_t address, void *out, size_t size)
{
	const struct tracee *tracee = context;
	// NOLINTNEXTLINE(performance-no-int-to-ptr): an address in the tracee.
	struct iovec local = { out, size }, remote = { (void *)address, size };
	ssize_t got = process_vm_readv(tracee->pid, &local, 1, &remote, 1, 0);

	return got < 0 ? 0 : got;
}

struct unwind_target tracee_sample(struct tracee *tracee)
{
	struct user_regs_struct raw;
	struct registers *out = &tracee->registers;

	assert_int_equal(ptrace(PTRACE_GETREGSET, tracee->pid, NT_PRSTATUS,
				&(struct iovec){ &raw, sizeof(raw) }),
			 0);
#ifdef __x86_64__
	*out = (struct registers){ raw.rip,
				   0xffff,
				   { raw.rax, raw.rdx, raw.rcx, raw.rbx, raw.rsi, raw.rdi, raw.rbp,
				     raw.rsp, raw.r8, raw.r9, raw.r10, raw.r11, raw.r12, raw.r13,
				     raw.r14, raw.r15 } };
#else
	*out = (struct registers){ .pc = raw.pc, .known = UINT32_MAX };
	memcpy(out->value, raw.regs, sizeof(raw.regs));
	out->value[31] = raw.sp;
#endif
	uint64_t sp = out->value[ARCH_NATIVE.sp];
	size_t size = read_memory(tracee, sp, tracee->stack, sizeof(tracee->stack));

	assert_true(size > 0);
	return (struct unwind_target){ .arch = &ARCH_NATIVE,
				       .stack_start = sp,
				       .stack = { tracee->stack, size },
				       .context = tracee,
				       .find_code = find_code,
				       .read_generated_code = read_memory,
				       .generated_rules = tracee->generated_rules };
}

void tracee_read_maps(struct tracee *tracee)
{
	char *maps =
		(char *)read_whole(until_test_ends(mem_printf("/proc/%d/maps", tracee->pid))).data;

	tracee->generated_rules = generated_rules_create(&ARCH_NATIVE);
	while (maps)
		add_image(tracee, strsep(&maps, "\n"));
}

void tracee_kill(struct tracee *tracee)
{
	kill(tracee->pid, SIGKILL);
	waitpid(tracee->pid, NULL, 0);
	vector_each (image, &tracee->images) {
		rules_destroy(image->rules);
		binary_destroy(image->binary);
	}
	vector_free(&tracee->images);
	generated_rules_destroy(tracee->generated_rules);
}
