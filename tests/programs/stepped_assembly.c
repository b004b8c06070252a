// Runs frames of the kinds that hand-written assembly makes, none with unwind data, between two
// stops. With an argument, it runs a copy of them in anonymous memory, as a JIT would.
#include <signal.h>
#include <string.h>
#include <sys/mman.h>

#include "burn.h"

typedef void entry_function(void (*callback)(void));

// Hidden, since on Arm the GOT has one entry for all local labels of a section.
__attribute__((visibility("hidden"))) extern char frames_start[], frames_end[];

#ifdef __x86_64__
__asm__(".text\n"
	"frames_start:\n"
	"	push %rbx; push %rbp; push %r12\n"
	"	mov %rdi, %r12\n"
	"	mov $1, %ebp\n"
	"	call 1f; call 2f; call 3f; call 4f; call 5f; call 6f\n"
	"	pop %r12; pop %rbp; pop %rbx\n"
	"	ret\n"
	// The old sp is in a register.
	"1:	push %rbx\n"
	"	mov %rsp, %rbx; sub $200, %rsp; and $-4096, %rsp\n"
	"	call *%r12\n"
	"	mov %rbx, %rsp; pop %rbx\n"
	"	ret\n"
	// It is in a slot.
	"2:	mov %rsp, %rax; and $-64, %rsp; sub $128, %rsp; mov %rax, 64(%rsp)\n"
	"	call *%r12\n"
	"	mov 64(%rsp), %rsp\n"
	"	ret\n"
	// It is popped.
	"3:	push %rbp\n"
	"	mov %rsp, %rax; sub $8, %rsp; and $-32, %rsp; mov %rax, (%rsp)\n"
	"	mov %rsp, %rbp; sub $32, %rsp\n"
	"	call *%r12\n"
	"	mov %rbp, %rsp; pop %rsp; pop %rbp\n"
	"	ret\n"
	// The size of the frame is in a slot.
	"4:	mov %rsp, %r11; and $31, %r11; add $64, %r11; sub %r11, %rsp; mov %r11, 8(%rsp)\n"
	"	call *%r12\n"
	"	mov 8(%rsp), %r11; add %r11, %rsp\n"
	"	ret\n"
	// A subroutine pops its return address into its caller's frame, and a tail call follows.
	"5:	sub $24, %rsp\n"
	"	call 7f\n"
	"	add $24, %rsp\n"
	"	jmp 1b\n"
	"7:	popq 8(%rsp); xor %eax, %eax; pushq 8(%rsp)\n"
	"	ret\n"
	// A stale return address lies on top of the stack, in a loop.
	"6:	pushq (%rsp); lea 1b(%rip), %rax; push %rax\n"
	"	mov $3, %ecx\n"
	"8:	dec %ecx; jnz 8b\n"
	"	add $16, %rsp\n"
	"	ret\n"
	"frames_end:\n");
#else
__asm__(".text\n"
	"frames_start:\n"
	"	stp x19, x20, [sp, #-32]!; stp x30, x29, [sp, #16]\n"
	"	mov x20, x0\n"
	"	mov x29, #1\n"
	"	bl 1f; bl 2f; bl 3f; bl 4f\n"
	"	ldp x30, x29, [sp, #16]; ldp x19, x20, [sp], #32\n"
	"	ret\n"
	// The old sp is in a register.
	"1:	stp x19, x30, [sp, #-16]!\n"
	"	mov x19, sp; sub x9, sp, #200; and sp, x9, #-4096\n"
	"	blr x20\n"
	"	mov sp, x19; ldp x19, x30, [sp], #16\n"
	"	ret\n"
	// It is in a slot.
	"2:	mov x10, sp; sub x9, sp, #128; and sp, x9, #-64; stp x10, x30, [sp, #16]\n"
	"	blr x20\n"
	"	ldp x10, x30, [sp, #16]; mov sp, x10\n"
	"	ret\n"
	// The return address is in a register that the subroutine is known to keep.
	"3:	mov x15, x30\n"
	"	bl 5f\n"
	"	ret x15\n"
	"5:	stp d8, d9, [sp, #-16]!; ldp d8, d9, [sp], #16\n"
	"	ret\n"
	// A large frame, and a tail call.
	"4:	mov x12, #5008; sub sp, sp, x12; str x30, [sp]\n"
	"	blr x20\n"
	"	ldr x30, [sp]; mov x12, #5008; add sp, sp, x12\n"
	"	b 1b\n"
	"frames_end:\n");
#endif

static FRAME void callback(void)
{
	SPIN(40);
}

int main(int argc, char **argv)
{
	size_t size = frames_end - frames_start;
	char *code = frames_start;

	(void)argv;
	if (argc > 1) {
		code = mmap(NULL, size, PROT_READ | PROT_WRITE | PROT_EXEC,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		memcpy(code, frames_start, size);
		__builtin___clear_cache(code, code + size);
	}
	raise(SIGSTOP);
	((entry_function *)code)(callback);
	raise(SIGUSR1);
}
