#include "../../programs/burn.h"

void hides_zero(long count);
void hides_zero_and_calls(long count);
void hides_pointer(long count);
void calls_inner_helper(long count);
void wrong_at_return(long count);

static FRAME void outer(void)
{
	FOR_MS(100) hides_zero(300000);
	FOR_MS(100) hides_zero_and_calls(300000);
	FOR_MS(100) hides_pointer(300000);
	FOR_MS(100) calls_inner_helper(300000);
	FOR_MS(100) wrong_at_return(100000);
}

int main(void)
{
	outer();
	return 0;
}
