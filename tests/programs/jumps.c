// A library laid out like the vDSO of some kernels: what it exports only jumps to nameless code.
#include "burn.h"

static FRAME int own_body(int value)
{
	return value * 3;
}

static FRAME int shared_body(int value)
{
	return value * 5;
}

int alone(int value)
{
	return own_body(value);
}

int one_of_two(int value)
{
	return shared_body(value);
}

int two_of_two(int value)
{
	return shared_body(value);
}
