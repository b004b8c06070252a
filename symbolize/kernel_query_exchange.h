// symbolize/kernel_query_exchange.h: the value of the BPF map that carries an address to the
// kernel, and its name back.
#pragma once

#include <linux/types.h>

struct kernel_query_exchange {
	__u64 address;
	char text[640]; // "name+0x1c/0x80 [module]". A name has at most 512 bytes.
};
