#include "machine/check/loops.h"

#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

enum {
	ROUNDS = 200000,
	LINE_SIZE = 64,
	CACHED_SIZE = 4096,
	FAULTS = 1000,
	MIN_LARGE_SIZE = 128 << 20,
	MAX_LARGE_SIZE = 1 << 30,
};

#define REPEAT(count, code) ".rept " #count "\n" code "\n.endr\n"

#ifdef __x86_64__
#define NEXT_ROUND "dec %0\n jnz 1b"
#define ADD "add %0, %1"
#define SHUFFLE(shift) "mov %1, %2\n" shift ", %2\n xor %2, %1\n"
#define RANDOM_BRANCH \
	SHUFFLE("shl $13") SHUFFLE("shr $7") SHUFFLE("shl $17") "test $1, %1\n jz 2f\n nop\n 2:"
#define LOAD "mov (%1), %1\n"
#define ADD_DOUBLE "addsd %1, %1"
#define ADD_PACKED "addps %1, %1"
#define VECTOR_REGISTER "+x"
#else
#define NEXT_ROUND "subs %0, %0, 1\n b.ne 1b"
#define ADD "add %1, %1, %0"
#define SHUFFLE(shift) "eor %1, %1, %1, " shift "\n"
#define RANDOM_BRANCH \
	SHUFFLE("lsl 13") SHUFFLE("lsr 7") SHUFFLE("lsl 17") "tbz %1, 0, 2f\n nop\n 2:"
#define LOAD "ldr %1, [%1]\n"
#define ADD_DOUBLE "fadd %d1, %d1, %d1"
#define ADD_PACKED "fadd %1.4s, %1.4s, %1.4s"
#define VECTOR_REGISTER "+w"
#endif

void loop_memory_free(struct loop_memory *memory)
{
	membench_buffer_unmap(&memory->small);
	membench_buffer_unmap(&memory->large);
}

const char *loop_name(enum loop_kind kind)
{
	static const char *const names[LOOP_KINDS] = {
		"integers", "random branches", "cached loads", "uncached loads",
		"doubles",  "packed floats",   "stream",       "new pages",
	};

	return names[kind];
}

static struct error *prepare_large(struct loop_memory *memory)
{
	long cache = sysconf(_SC_LEVEL3_CACHE_SIZE);
	size_t size = MIN(MAX(4 * cache, MIN_LARGE_SIZE), MAX_LARGE_SIZE);

	if (memory->large_chain.at)
		return NULL;
	TRY(membench_buffer_map_small_pages(size, &memory->large));
	memory->large_chain = chain_link(memory->large.data, size, LINE_SIZE);
	return NULL;
}

struct error *loop_prepare(enum loop_kind kind, struct loop_memory *memory, uint64_t *rounds)
{
	size_t small_size = (size_t)FAULTS * getpagesize();

	if (kind == LOOP_UNCACHED || kind == LOOP_STREAM)
		TRY(prepare_large(memory));
	if (!memory->small.data)
		TRY(membench_buffer_map_small_pages(small_size, &memory->small));
	if (kind == LOOP_CACHED)
		memory->small_chain = chain_link(memory->small.data, CACHED_SIZE, LINE_SIZE);
	if (kind == LOOP_FAULTS)
		madvise(memory->small.data, small_size, MADV_DONTNEED);
	*rounds = kind == LOOP_FAULTS	? FAULTS
		  : kind == LOOP_STREAM ? memory->large.size / LINE_SIZE
					: ROUNDS;
	return NULL;
}

static void chase(struct chain *chain, uint64_t rounds)
{
	__asm__ volatile("1:" LOAD NEXT_ROUND : "+r"(rounds), "+r"(chain->at) : : "cc", "memory");
}

static void read_lines(const volatile char *memory, uint64_t count)
{
	for (uint64_t i = 0; i < count; i++)
		(void)memory[i * LINE_SIZE];
}

// A sanitizer would touch pages of its own.
__attribute__((no_sanitize_address)) static void write_pages(volatile char *memory, uint64_t count)
{
	for (uint64_t i = 0; i < count; i++)
		memory[i * getpagesize()] = 1;
}

void loop_run(enum loop_kind kind, struct loop_memory *memory, uint64_t rounds)
{
	float __attribute__((vector_size(16))) zeros = { 0 };
	uint64_t value = 0x9e3779b97f4a7c15, spare = 0;

	switch (kind) {
	case LOOP_PLAIN:
		__asm__ volatile("1:" REPEAT(18, ADD) NEXT_ROUND
				 : "+r"(rounds), "+r"(value)
				 :
				 : "cc");
		break;
	case LOOP_RANDOM:
		__asm__ volatile("1:" RANDOM_BRANCH NEXT_ROUND
				 : "+r"(rounds), "+r"(value), "+r"(spare)
				 :
				 : "cc");
		break;
	case LOOP_CACHED:
		chase(&memory->small_chain, rounds);
		break;
	case LOOP_UNCACHED:
		chase(&memory->large_chain, rounds);
		break;
	case LOOP_DOUBLE:
		__asm__ volatile("1:" REPEAT(8, ADD_DOUBLE) NEXT_ROUND
				 : "+r"(rounds), VECTOR_REGISTER(zeros)
				 :
				 : "cc");
		break;
	case LOOP_PACKED:
		__asm__ volatile("1:" REPEAT(8, ADD_PACKED) NEXT_ROUND
				 : "+r"(rounds), VECTOR_REGISTER(zeros)
				 :
				 : "cc");
		break;
	case LOOP_STREAM:
		read_lines(memory->large.data, rounds);
		break;
	default:
		write_pages(memory->small.data, rounds);
		break;
	}
}
