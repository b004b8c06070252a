// Burns time on stacks that the kernel's copy does not hold whole. The argument names the shape.
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "burn.h"

enum {
	FRAME_KIB = 10
};

static FRAME void leaf(void)
{
	BURN(200);
}

static FRAME void descend(int kib, void (*work)(void))
{
	char frame[FRAME_KIB << 10];

	memset(frame, 1, sizeof(frame));
	if (kib > FRAME_KIB)
		descend(kib - FRAME_KIB, work);
	else
		work();
	KEEP(frame);
}

static FRAME void *in_thread(void *work)
{
	((void (*)(void))work)();
	return NULL;
}

static void run_in_thread(void (*work)(void))
{
	pthread_t thread;

	pthread_create(&thread, NULL, in_thread, work);
	pthread_join(thread, NULL);
}

static FRAME void deep(void)
{
	descend(150, leaf);
	NO_TAIL();
}

static void forever(void)
{
	for (;;)
		deep();
}

static FRAME void family(void)
{
	if (!fork()) {
		run_in_thread(deep);
		_exit(0);
	}
	wait(NULL);
	deep();
	NO_TAIL();
}

static FRAME void shallow(void)
{
	BURN(600);
}

static FRAME void long_leaf(void)
{
	BURN(600);
}

static FRAME void half_very_deep(void)
{
	descend(1100, long_leaf);
	shallow();
	NO_TAIL();
}

static FRAME void too_deep(void)
{
	descend(4000, leaf);
	NO_TAIL();
}

static FRAME void untouched(void)
{
	char frame[4 << 20];

	// Finding the hole takes the allowance of a few dozen samples, once a second on each CPU.
	for (int i = 0; i < 5; i++)
		leaf();
	KEEP(frame);
}

static void hole(void)
{
	prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0); // A huge page would fill the hole.
	run_in_thread(untouched);
}

static FRAME void handler(int signal)
{
	leaf();
	_exit(signal != SIGUSR1);
}

static FRAME void interrupted(void)
{
	raise(SIGUSR1);
	NO_TAIL();
}

static FRAME void signalled(void)
{
	stack_t stack = { .ss_sp = malloc(1 << 16), .ss_size = 1 << 16 };

	sigaltstack(&stack, NULL);
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = handler, .sa_flags = SA_ONSTACK },
		  NULL);
	descend(100, interrupted);
	NO_TAIL();
}

static FRAME void read_zeros(void)
{
	static char buffer[1 << 20];
	int fd = open("/dev/zero", O_RDONLY);

	FOR_MS(200)
	KEEP(read(fd, buffer, sizeof(buffer)));
}

static FRAME void in_kernel(void)
{
	descend(150, read_zeros);
	NO_TAIL();
}

static FRAME void nap(void)
{
	for (int i = 0; i < 10; i++)
		usleep(20000);
}

static FRAME void asleep(void)
{
	descend(150, nap);
	NO_TAIL();
}

static FRAME void doze(void)
{
	for (int i = 0; i < 300; i++)
		usleep(1);
}

static FRAME void restless(void)
{
	descend(1500, doze);
	NO_TAIL();
}

static FRAME void left_leaf(void)
{
	SPIN(100000);
}

static FRAME void right_leaf(void)
{
	SPIN(100000);
}

static FRAME void left(void)
{
	descend(100, left_leaf);
	NO_TAIL();
}

static FRAME void right(void)
{
	descend(100, right_leaf);
	NO_TAIL();
}

// Successive samples have the same sp, and different callers.
static FRAME void alternating(void)
{
	FOR_MS(300)
	{
		left();
		right();
	}
}

static FRAME void on_fiber(void)
{
	descend(40, leaf);
	_exit(0);
}

static void fiber(void)
{
	static char stack[1 << 18];
	static ucontext_t context;

	getcontext(&context);
	context.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) };
	makecontext(&context, on_fiber, 0);
	setcontext(&context);
}

#ifdef __x86_64__
// Its unwind data says: CFA = *(rsp - 128) + 8.
void below_sp(long count);
__asm__(".text; .type below_sp, @function; below_sp: .cfi_startproc\n"
	"mov %rsp, -128(%rsp)\n"
	".cfi_escape 0x0f, 6, 0x77, 0x80, 0x7f, 0x06, 0x23, 8\n"
	"1: dec %rdi; jnz 1b; ret\n"
	".cfi_endproc; .size below_sp, . - below_sp");

static FRAME void red_zone(void)
{
	FOR_MS(200) below_sp(1000000);
}
#endif

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} shapes[] = {
#define SHAPE(function) { #function, function }
		SHAPE(deep),	 SHAPE(forever), SHAPE(family),	   SHAPE(half_very_deep),
		SHAPE(too_deep), SHAPE(hole),	 SHAPE(signalled), SHAPE(in_kernel),
		SHAPE(asleep),	 SHAPE(fiber),	 SHAPE(restless),  SHAPE(alternating),
#ifdef __x86_64__
		SHAPE(red_zone),
#endif
	};

	for (size_t i = 0; i < sizeof(shapes) / sizeof(*shapes); i++) {
		if (argc == 2 && strcmp(argv[1], shapes[i].name) == 0)
			shapes[i].run();
	}
	return 0;
}
