// symbolize/cache/folder.h: the binary cache as it lies on disk.
//
// An entry is a folder named by a binary's content hash, in hex. Whoever changes or removes one
// holds a lock on its origin file. Files enter by rename, so readers need no lock.
#pragma once

#include "base/error.h"
#include "symbolize/content_hash.h"

#define CACHE_BINARY "binary"
#define CACHE_DEBUG_FILE "debug"
#define CACHE_PARTIAL "partial" // What is being written.
#define CACHE_ORIGIN "origin" // Holds the binary's path. Its time is that of the entry's last use.

struct cache_folder {
	char *path;
	int fd; // -1 if the folder does not exist.
	uint64_t limit; // In bytes; 0 if the cache is off.
};

struct cache_entry {
	char name[2 * sizeof(struct content_hash) + 1];
	uint64_t size, last_used; // Bytes, and nanoseconds since 1970.
};

typedef VECTOR(struct cache_entry) cache_entry_list;

// Refuses another user's folder. `folder` needs cache_folder_close even after a failure.
MUST_USE struct error *cache_folder_open(struct cache_folder *folder, bool create);
void cache_folder_close(struct cache_folder *folder);

void cache_folder_list(const struct cache_folder *folder, cache_entry_list *out); // Newest first.
uint64_t cache_folder_size(const struct cache_folder *folder);
char *cache_folder_origin(const struct cache_folder *folder, const struct cache_entry *entry);
bool cache_folder_remove(const struct cache_folder *folder, const char *name); // Unless locked.
// Removes the least recently used entries until at most `size` bytes are left, sparing those
// that are being written. Returns the size left.
uint64_t cache_folder_trim(const struct cache_folder *folder, uint64_t size);

// Opens an entry's origin file and locks it. Returns -1 with errno set if it cannot at once.
int cache_entry_lock(int entry_fd);
// Needs the entry's lock. Truncates any partial file that a killed process has left.
int cache_entry_open_partial(int entry_fd);
// Returns the path of a binary's entry and marks it as used, or returns NULL if there is none.
char *cache_entry_find(struct bytes content_hash);
