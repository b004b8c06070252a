#include "../functions.inc"

BEGIN entry
	mov %rsp, %rax
	.cfi_def_cfa_register %rax
	sub $64, %rsp
	and $-128, %rsp
	mov %rax, -8(%rsp)
	.cfi_escape 0x0f, 5, 0x77, 0x78, 0x06, 0x23, 8 /* CFA = *(rsp - 8) + 8 */
	xor %eax, %eax
	SPIN
	mov -8(%rsp), %rsp
	.cfi_def_cfa %rsp, 8
	ret
END entry
