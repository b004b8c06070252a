#include "preload/program.h"

#include <elf.h>
#include <fcntl.h>
#include <paths.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "preload/environment.h"
#include "preload/kernel.h"

enum {
	MAX_INTERPRETERS = 5, // The kernel's limit for scripts that are run by scripts.
	FIRST_LINE_SIZE = 256,
	// Below this, the program would miss what the region takes.
	MIN_ADDRESS_SPACE = 512 << 20,
	MAX_NOTES = 16,
	MAX_DYNAMIC_ENTRIES = 512,
};

static bool read_status(int folder, const char *path, struct stat *out)
{
	*out = (struct stat){ 0 };
	return KERNEL(newfstatat, folder, (long)path, (long)out, AT_EMPTY_PATH) == 0;
}

struct file_id file_id_of(const char *path)
{
	struct stat status;

	read_status(AT_FDCWD, path, &status);
	return (struct file_id){ status.st_dev, status.st_ino };
}

static bool is_file(const char *path, struct file_id wanted)
{
	struct file_id found = file_id_of(path);

	return found.device == wanted.device && found.inode == wanted.inode;
}

static bool read_at(int fd, uint64_t offset, void *out, size_t size)
{
	memset(out, 0, size);
	return KERNEL(pread64, fd, (long)out, size, offset) > 0;
}

static bool read_segment(int fd, const Elf64_Ehdr *header, unsigned index, Elf64_Phdr *out)
{
	return index < header->e_phnum &&
	       read_at(fd, header->e_phoff + index * sizeof(*out), out, sizeof(*out));
}

static bool has_go_note(int fd, const Elf64_Phdr *segment)
{
	struct {
		Elf64_Nhdr header;
		char name[4];
	} note;
	uint64_t at = 0;

	for (int i = 0; i < MAX_NOTES && at < segment->p_filesz; i++) {
		if (!read_at(fd, segment->p_offset + at, &note, sizeof(note)))
			return false;
		if (memcmp(note.name, "Go", sizeof("Go")) == 0)
			return true;
		at += sizeof(note.header) + (note.header.n_namesz + UINT64_C(3)) / 4 * 4 +
		      (note.header.n_descsz + UINT64_C(3)) / 4 * 4;
	}
	return false;
}

static uint64_t dynamic_value(int fd, const Elf64_Phdr *dynamic, int64_t tag)
{
	Elf64_Dyn entries[16];

	for (unsigned i = 0; i < MAX_DYNAMIC_ENTRIES; i++) {
		const Elf64_Dyn *entry = &entries[i % (sizeof(entries) / sizeof(*entry))];

		if (entry == entries)
			read_at(fd, dynamic->p_offset + i * sizeof(*entry), entries,
				sizeof(entries));
		if (entry->d_tag == tag || entry->d_tag == DT_NULL)
			return entry->d_un.d_val;
	}
	return 0;
}

static void find_sanitizer(int fd, const Elf64_Ehdr *header, const Elf64_Phdr *dynamic,
			   struct program *program)
{
	uint64_t address =
		dynamic_value(fd, dynamic, DT_STRTAB) + dynamic_value(fd, dynamic, DT_NEEDED);
	char name[sizeof(program->first_library)] = "";
	Elf64_Phdr segment;

	for (unsigned i = 0; !name[0] && read_segment(fd, header, i, &segment); i++) {
		if (segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_filesz)
			read_at(fd, address - segment.p_vaddr + segment.p_offset, name,
				sizeof(name) - 1);
	}
	if (strstr(name, "libasan.so") == name || strstr(name, "libclang_rt.asan") == name)
		memcpy(program->first_library, name, sizeof(name));
}

// Another dynamic linker means another C library: musl, a 32-bit one, or that of a chroot. Go makes
// its own system calls, so the library would not see what it starts.
static struct program inspect_elf(int fd, const struct library_needs *needs)
{
	struct program program = { .kind = PROGRAM_NEEDS_TRACER };
	char linker[FIRST_LINE_SIZE] = "";
	Elf64_Phdr segment, dynamic = { 0 };
	Elf64_Ehdr header;

	if (!read_at(fd, 0, &header, sizeof(header)) || header.e_ident[EI_CLASS] != ELFCLASS64)
		return program;
	for (unsigned i = 0; read_segment(fd, &header, i, &segment); i++) {
		if (segment.p_type == PT_INTERP)
			read_at(fd, segment.p_offset, linker, sizeof(linker) - 1);
		else if (segment.p_type == PT_DYNAMIC)
			dynamic = segment;
		else if (segment.p_type == PT_NOTE && has_go_note(fd, &segment))
			return program;
	}
	if (!is_file(linker, needs->dynamic_linker))
		return program;
	program.kind = PROGRAM_TAKES_LIBRARY;
	find_sanitizer(fd, &header, &dynamic, &program);
	return program;
}

static bool gains_privileges(int folder, const char *path, const struct stat *status)
{
	const char *attribute = "security.capability";
	long capabilities = *path ? KERNEL(getxattr, (long)path, (long)attribute)
				  : KERNEL(fgetxattr, folder, (long)attribute);

	return capabilities > 0 ||
	       (status->st_mode & S_ISUID ? status->st_uid : KERNEL(geteuid)) != KERNEL(getuid) ||
	       (status->st_mode & S_ISGID ? status->st_gid : KERNEL(getegid)) != KERNEL(getgid);
}

// Turns the start of a file that is not ELF into the path of what will run it.
static const char *interpreter_of(char *line)
{
	if (line[0] != '#' || line[1] != '!')
		return _PATH_BSHELL;
	line += 2 + strspn(line + 2, " \t");
	line[strcspn(line, " \t\n")] = '\0';
	return line;
}

static struct program inspect_file(int folder, const char *path, const struct library_needs *needs)
{
	struct program program = { .kind = PROGRAM_MISSING };
	char line[FIRST_LINE_SIZE + 1] = "";
	struct stat status;

	for (int depth = 0; depth <= MAX_INTERPRETERS && program.kind == PROGRAM_MISSING; depth++) {
		if (!read_status(folder, path, &status) || !S_ISREG(status.st_mode))
			break;
		if (gains_privileges(folder, path, &status))
			return (struct program){ .kind = needs->user ? PROGRAM_PRIVILEGED
								     : PROGRAM_NEEDS_TRACER };
		int fd = *path ? KERNEL(openat, folder, (long)path, O_RDONLY | O_CLOEXEC) : folder;
		bool was_opened = *path && fd >= 0;

		if (!read_at(fd, 0, line, FIRST_LINE_SIZE))
			program.kind = PROGRAM_NEEDS_TRACER;
		else if (memcmp(line, ELFMAG, SELFMAG) == 0)
			program = inspect_elf(fd, needs);
		if (was_opened)
			KERNEL(close, fd);
		folder = AT_FDCWD;
		path = interpreter_of(line);
	}
	return program;
}

static bool can_load_library(const char *library, const struct library_needs *needs)
{
	struct rlimit memory = { RLIM_INFINITY, RLIM_INFINITY };

	KERNEL(prlimit64, 0, RLIMIT_AS, 0, (long)&memory);
	if (memory.rlim_cur < MIN_ADDRESS_SPACE || KERNEL(geteuid) != needs->user ||
	    !is_file(library, needs->library))
		return false;
	// A sandbox may forbid this though `access` allows it.
	int fd = KERNEL(openat, AT_FDCWD, (long)library, O_RDONLY | O_CLOEXEC);

	return fd >= 0 && KERNEL(close, fd) == 0;
}

struct program program_inspect(int folder, const char *path, const char *library,
			       const struct library_needs *needs)
{
	struct program program = inspect_file(folder, path, needs);

	if (program.kind == PROGRAM_TAKES_LIBRARY && !can_load_library(library, needs))
		program.kind = PROGRAM_NEEDS_TRACER;
	return program;
}

const char *program_search(const char *name, char buffer[PATH_MAX])
{
	const char *folders = environment_find(environ, "PATH") ?: "/bin:/usr/bin";
	size_t name_size = strlen(name) + 1;
	struct stat status;

	if (strchr(name, '/'))
		return name;
	for (size_t length;; folders += length + 1) {
		length = strcspn(folders, ":");
		if (length + 1 + name_size <= PATH_MAX) {
			char *end = mempcpy(buffer, folders, length);

			memcpy(stpcpy(end, length ? "/" : ""), name, name_size);
			if (read_status(AT_FDCWD, buffer, &status) && S_ISREG(status.st_mode) &&
			    KERNEL(faccessat, AT_FDCWD, (long)buffer, X_OK) == 0)
				return buffer;
		}
		if (!folders[length])
			return NULL;
	}
}
