// Each form of new, once with its delete and once without.
#include <cstdint>
#include <new>

struct alignas(128) Aligned {
	char bytes[256];
};

#define TAKER(name, expression)                                 \
	extern "C" __attribute__((noipa)) auto name()           \
	{                                                       \
		auto *block = expression;                       \
                                                                \
		__asm__ volatile("" : : "r"(block) : "memory"); \
		return block;                                   \
	}

TAKER(plain, new long)
TAKER(array, new char[1000])
TAKER(no_throw, new (std::nothrow) char[2000])
TAKER(aligned, new Aligned)

extern "C" int use_operators()
{
	volatile std::size_t too_much = SIZE_MAX / 4;

	delete plain();
	delete[] array();
	delete[] no_throw();
	delete aligned();
	plain(), array(), no_throw(), aligned();
#ifdef THROWS
	try {
		return new char[too_much] != nullptr;
	} catch (const std::bad_alloc &) {
	}
#endif
	return !too_much;
}

int main()
{
	return use_operators();
}
