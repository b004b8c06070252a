// Has the symbols in which V8 keeps its version, and nothing else of it.
#include "burn.h"

int major __asm__("_ZN2v88internal7Version6major_E") = MAJOR;
int minor __asm__("_ZN2v88internal7Version6minor_E") = MINOR;

int main(void)
{
	FOR_MS(60)
	SPIN(10000);
	return 0;
}
