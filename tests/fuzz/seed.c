// The source of the `elf` target's seeds: stubs, an ifunc, and frames of several shapes.
int imported(void *memory);

static int plain(int count)
{
	return imported(&count) + 1;
}

int (*choose(void))(int)
{
	return plain;
}

int indirect(int count) __attribute__((ifunc("choose")));

int realigned(int count)
{
	_Alignas(64) char fixed[64];
	char variable[count];

	return imported(fixed) + imported(variable) + indirect(count);
}

int branching(int count)
{
	int sum = 0;

	while (count--)
		sum += count & 1 ? realigned(count) : plain(sum);
	return sum ? imported(0) : 0;
}
