// Large reads of /dev/zero spend nearly all their time in the kernel.
#include <fcntl.h>
#include <unistd.h>

#include "../../programs/burn.h"

static FRAME void pump(int fd)
{
	static char buf[1 << 18];
	FOR_MS(600) for (int i = 0; i < 50; i++) if (read(fd, buf, sizeof buf) < 0) _exit(1);
}

int main(void)
{
	pump(open("/dev/zero", O_RDONLY));
	return 0;
}
