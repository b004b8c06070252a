// tests/fuzz/support.h: what the fuzz targets share. Each fuzz_NAME.c is one libFuzzer program.
#pragma once

#include "base/bytes.h"
#include "cli/command.h"
#include "runtimes/perf_map/files.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

// Unlike assert, it cannot be compiled away.
#define REQUIRE(condition) ((condition) ? (void)0 : abort())

// A file in memory, open at its start.
int fd_with(struct bytes content);
void fd_append(int fd, struct bytes content);
char *path_of(int fd);

// Runs a command of hwprof's in this process. Each word FILE among the arguments names the file.
void run_command(const struct command *command, const char *arguments, int fd);

// Shows a JIT's file to the reader in two parts, as it might grow, and looks up what it loaded.
void feed_jit_file(struct bytes content, void (*read)(struct jit_file *, struct jit_interval));
