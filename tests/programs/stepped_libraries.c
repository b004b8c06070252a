// Calls a little of several real libraries between two stops, for a tracer to step through.
#include <dlfcn.h>
#include <lzma.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <zlib.h>
#include <zstd.h>

// A cross compiler has no copy of these libraries to link with.
#define LOAD(library, name) typeof(&(name)) name##_ = dlsym(dlopen(library, RTLD_NOW), #name)

int main(int argc, char **argv)
{
	LOAD("libz.so.1", crc32);
	LOAD("liblzma.so.5", lzma_crc64);
	LOAD("libzstd.so.1", ZSTD_createCCtx);
	LOAD("libzstd.so.1", ZSTD_createDCtx);
	LOAD("libzstd.so.1", ZSTD_compressCCtx);
	LOAD("libzstd.so.1", ZSTD_decompressDCtx);
	static char text[256], packed[512];
	ZSTD_CCtx *packer = ZSTD_createCCtx_();
	ZSTD_DCtx *unpacker = ZSTD_createDCtx_();
	time_t day = 1 << 30;
	double number;

	raise(SIGSTOP);
	int size = snprintf(text, sizeof(text), "%.3f %s %#x, and again and again and again",
			    pow(argc + 0.5, sin(argc)), argv[0], argc);

	sscanf(text, "%lf", &number);
	size += strftime(text + size, sizeof(text) - size, "%A %e %B", gmtime(&day));

	size_t packed_size = ZSTD_compressCCtx_(packer, packed, sizeof(packed), text, size, 1);

	ZSTD_decompressDCtx_(unpacker, text, sizeof(text), packed, packed_size);
	number += crc32_(0, (Bytef *)text, size) + lzma_crc64_((uint8_t *)text, size, 0);
	raise(SIGUSR1);
	return number > 0;
}
