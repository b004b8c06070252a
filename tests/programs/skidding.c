// Short functions with frames of different sizes, so that a few instructions change the stack.
// `left` calls only `small` and `large`, and `right` only `middle`, which calls `tiny`.
#include <signal.h>

#ifdef __clang__
#define APART __attribute__((noinline))
#else
#define APART __attribute__((noipa)) // Or GCC makes one function of two that are alike.
#endif

#define FUNCTION(name, words, body)          \
	APART static void name(void)         \
	{                                    \
		volatile long frame[words];  \
                                             \
		frame[0] = 1;                \
		body;                        \
		frame[(words)-1] = frame[0]; \
	}

FUNCTION(small, 1, )
FUNCTION(large, 40, )
FUNCTION(tiny, 1, )
FUNCTION(middle, 2, tiny())
FUNCTION(left, 3, small(); large())
FUNCTION(right, 1, middle())

int main(void)
{
	raise(SIGSTOP);
	for (;;) {
		left();
		right();
	}
}
