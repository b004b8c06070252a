// Needs no 32-bit C library.
static __attribute__((noinline)) void leaf(void)
{
	for (int i = 0; i < 400000000; i++)
		__asm__ volatile("");
}

void start(void)
{
	leaf();
	__asm__ volatile("int $0x80" : : "a"(1), "b"(0));
}
