#include "symbolize/kernel_query.h"

#include <linux/bpf.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"
#include "base/strings.h"

// The value of the BPF map that carries the address in and the name out.
struct exchange {
	uint64_t address;
	char text[640]; // "name+0x1c/0x80 [module]". A name has at most 512 bytes.
};

struct answer {
	uint64_t key; // The address.
	struct function function;
	const char *module;
};

struct kernel_query {
	int program, exchange;
	INTERN(struct answer) answers;
	struct strings names;
};

// The kernel wants every unused byte to be zero, which a union's initializer does not promise.
#define BPF(command, ...)                                            \
	({                                                           \
		union bpf_attr attr;                                 \
		memset(&attr, 0, sizeof(attr));                      \
		__VA_ARGS__;                                         \
		(int)syscall(SYS_bpf, command, &attr, sizeof(attr)); \
	})

static int create_map(uint32_t value_size, uint32_t flags)
{
	return BPF(BPF_MAP_CREATE, attr.map_type = BPF_MAP_TYPE_ARRAY, attr.max_entries = 1,
		   attr.key_size = sizeof(uint32_t), attr.value_size = value_size,
		   attr.map_flags = flags);
}

static bool access_map(enum bpf_cmd command, int map, void *value)
{
	uint32_t key = 0;

	return BPF(command, attr.map_fd = map, attr.key = (uintptr_t)&key,
		   attr.value = (uintptr_t)value) == 0;
}

#define SET_NUMBER(reg, number)                                   \
	{                                                         \
		BPF_ALU64 | BPF_MOV | BPF_K, reg, .imm = (number) \
	}
#define SET_POINTER(reg, map, offset)                                           \
	{ BPF_LD | BPF_DW | BPF_IMM, reg, BPF_PSEUDO_MAP_VALUE, .imm = (map) }, \
	{                                                                       \
		.imm = (offset)                                                 \
	}

// return bpf_snprintf(text, sizeof(text), format, &address, sizeof(address))
static int load_program(int exchange, int format)
{
	const struct bpf_insn code[] = {
		SET_POINTER(BPF_REG_1, exchange, offsetof(struct exchange, text)),
		SET_NUMBER(BPF_REG_2, sizeof((struct exchange){ 0 }.text)),
		SET_POINTER(BPF_REG_3, format, 0),
		SET_POINTER(BPF_REG_4, exchange, offsetof(struct exchange, address)),
		SET_NUMBER(BPF_REG_5, sizeof(uint64_t)),
		{ BPF_JMP | BPF_CALL, .imm = BPF_FUNC_snprintf },
		{ .code = BPF_JMP | BPF_EXIT },
	};

	// It is attached to nothing, and runs only when asked to.
	return BPF(BPF_PROG_LOAD, attr.prog_type = BPF_PROG_TYPE_RAW_TRACEPOINT,
		   attr.insns = (uintptr_t)code, attr.insn_cnt = ARRAY_SIZE(code),
		   attr.license = (uintptr_t) "Dual MIT/GPL",
		   strcpy(attr.prog_name, "hwprof_names"));
}

struct kernel_query *kernel_query_create(void)
{
	char text[] = "%pS";
	SCOPED(fd_close) int format = create_map(sizeof(text), BPF_F_RDONLY_PROG);
	SCOPED(fd_close) int exchange = create_map(sizeof(struct exchange), 0);

	if (exchange < 0 || !access_map(BPF_MAP_UPDATE_ELEM, format, text) ||
	    BPF(BPF_MAP_FREEZE, attr.map_fd = format) < 0)
		return NULL;

	int program = load_program(exchange, format);

	if (program < 0)
		return NULL;

	struct kernel_query *query = mem_zalloc(sizeof(*query));

	query->program = program;
	query->exchange = fd_take(&exchange);
	return query;
}

void kernel_query_destroy(struct kernel_query *query)
{
	if (!query)
		return;
	fd_close(&query->program);
	fd_close(&query->exchange);
	intern_free(&query->answers);
	strings_free(&query->names);
	free(query);
}

static const char *keep_name(struct kernel_query *query, const char *name)
{
	return strings_text(&query->names, strings_add(&query->names, name));
}

static void ask(struct kernel_query *query, struct answer *answer)
{
	struct exchange exchange = { .address = answer->key };

	if (!access_map(BPF_MAP_UPDATE_ELEM, query->exchange, &exchange) ||
	    BPF(BPF_PROG_TEST_RUN, attr.test.prog_fd = query->program) < 0 ||
	    !access_map(BPF_MAP_LOOKUP_ELEM, query->exchange, &exchange))
		return;

	char *rest = strchr(exchange.text, '+');

	if (!rest)
		return;
	*rest = '\0';
	answer->function.name = keep_name(query, exchange.text);
	answer->function.start = answer->key - strtoull(rest + 1, &rest, 16);
	answer->function.size = *rest == '/' ? strtoull(rest + 1, &rest, 16) : 0;
	answer->module = *rest == ' ' ? keep_name(query, rest + 1) : NULL;
}

bool kernel_query_find(struct kernel_query *query, uint64_t address, struct function *out,
		       const char **module)
{
	size_t known = query->answers.count;
	struct answer *answer = intern_item(&query->answers, address);

	if (query->answers.count > known)
		ask(query, answer);
	*out = answer->function;
	*module = answer->module;
	return address - out->start < out->size;
}
