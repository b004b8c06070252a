// Exports what marks a file as CPython, of the version VERSION.
#include "../burn.h"

const unsigned long Py_Version = VERSION;
char _PyRuntime[4096]; // NOLINT(bugprone-reserved-identifier): CPython's own name.
void PyEval_EvalFrameEx(void);
__asm__(".text; .skip 8192"); // No interpreter is smaller than a page.

FRAME void PyEval_EvalFrameEx(void)
{
	BURN(50);
}

int main(void)
{
	PyEval_EvalFrameEx();
	return 0;
}
