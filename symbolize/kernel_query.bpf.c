// Has the kernel name an address. It is attached to nothing, and runs only when it is asked to.
#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

#include "symbolize/kernel_query_exchange.h"

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__uint(key_size, sizeof(__u32));
	__uint(value_size, sizeof(struct kernel_query_exchange));
} exchanges SEC(".maps");

SEC("raw_tracepoint")
int hwprof_names(void)
{
	static const char format[] = "%pS";
	struct kernel_query_exchange *exchange = bpf_map_lookup_elem(&exchanges, &(__u32){ 0 });

	return exchange ? bpf_snprintf(exchange->text, sizeof(exchange->text), format,
				       &exchange->address, sizeof(exchange->address))
			: 0;
}

char licence[] SEC("license") = "Dual MIT/GPL";
