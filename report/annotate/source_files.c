#include "report/annotate/source_files.h"

#include <errno.h>
#include <md5.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/sudo.h"

enum {
	MAX_FILE_SIZE = 32 << 20,
	MAX_TOTAL_SIZE = 128 << 20,
};

void source_files_deinit(struct source_files *files)
{
	vector_each (file, &files->files) {
		vector_free(&file->text);
		vector_free(&file->line_starts);
	}
	intern_free(&files->files);
	intern_free(&files->checksums);
}

static int open_source(const struct source_files *files, const char *path)
{
	SCOPED(sudo_leave) struct sudo_scope scope = sudo_enter();
	AUTO(free)
	char *under_symfs = files->symfs ? mem_printf("%s/%s", files->symfs, path) : NULL;
	int fd = under_symfs ? file_open_regular(under_symfs, 0) : -1;

	return fd >= 0 ? fd : file_open_regular(path, 0);
}

static bool has_checksum(struct bytes text, const struct checksum *expected)
{
	uint8_t digest[MD5_DIGEST_LENGTH];
	MD5_CTX context;

	MD5Init(&context);
	MD5Update(&context, text.data, text.size);
	MD5Final(digest, &context);
	return memcmp(digest, expected->md5, sizeof(digest)) == 0;
}

static struct error *check_unchanged(const struct source_files *files,
				     const struct source_file *file, uint64_t modified_at)
{
	uint32_t sum = intern_find(&files->checksums, file->key);

	if (sum != INTERN_NONE)
		return has_checksum(buffer_bytes(&file->text), &files->checksums.items[sum])
			       ? NULL
			       : error_new("its MD5 is not that of the file that was compiled");
	if (modified_at > files->recorded_at)
		return error_new("it is newer than the recording");
	if (modified_at <= files->built_at)
		return NULL;
	return error_new("it is newer than the %s", files->is_script ? "process" : "binary");
}

static struct error *read_source(struct source_files *files, struct source_file *file)
{
	SCOPED(fd_close) int fd = open_source(files, strings_text(files->strings, file->key));
	struct stat status;

	if (fd < 0 || fstat(fd, &status))
		return error_advise(error_system(errno, "cannot open it as a regular file"),
				    "--symfs DIR names a root that has it");
	if (status.st_size > MAX_FILE_SIZE || files->bytes_read > MAX_TOTAL_SIZE)
		return error_new("the limit is %d MiB a file, and %d MiB in all",
				 MAX_FILE_SIZE >> 20, MAX_TOTAL_SIZE >> 20);
	files->bytes_read += status.st_size;
	vector_resize(&file->text, status.st_size);
	// Its time is taken again, in case it was being written.
	if (read(fd, file->text.items, file->text.count) != (ssize_t)file->text.count ||
	    fstat(fd, &status))
		return error_new("cannot read all of it");
	return error_advise(check_unchanged(files, file, timespec_ns(status.st_mtim)),
			    files->is_script ? "restart it and record again"
					     : "rebuild and record again");
}

static void split_lines(struct source_file *file)
{
	uint8_t *text = file->text.items;
	bool starts_line = true;

	for (size_t i = 0; i < file->text.count; i++) {
		if (starts_line)
			vector_push(&file->line_starts, i);
		starts_line = text[i] == '\n';
		if (starts_line)
			text[i] = '\0';
		if (starts_line && i && text[i - 1] == '\r')
			text[i - 1] = '\0';
	}
	vector_push(&file->text, '\0');
}

const char *source_files_line(struct source_files *files, uint32_t path, uint32_t line)
{
	if (!path || !line)
		return NULL;
	size_t known = files->files.count;
	struct source_file *file = intern_item(&files->files, path);

	if (files->files.count > known) {
		AUTO(error_free) struct error *err = read_source(files, file);

		if (err)
			note(files->diagnostics, NOTE_WARNING, "not showing %s: %s",
			     strings_text(files->strings, path), err->message);
		else
			split_lines(file);
	}
	if (line > file->line_starts.count)
		return NULL;
	return (const char *)file->text.items + file->line_starts.items[line - 1];
}
