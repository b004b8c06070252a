// MEBIBYTES of code without unwind data, which is analysed but never run. Its two functions begin
// at 1 MiB, and the second has a frame of 32 bytes that lasts past the next multiple of 32 KiB.
#ifdef __x86_64__
#define CALL call
#define ENTER sub $24, %rsp
#define LEAVE add $24, %rsp
#define WORK add $1, %rax // Four bytes, as on Arm.
#else
#define CALL bl
#define ENTER sub sp, sp, #32
#define LEAVE add sp, sp, #32
#define WORK add x0, x0, #1
#endif

	.text
	.globl _start
_start:
	ret

	.org 1 << 20
	CALL callee
	ret
	.balign 64
callee:
	ENTER
	.rept (32 << 10) / 4
	WORK
	.endr
	LEAVE
	ret

	.org MEBIBYTES << 20
