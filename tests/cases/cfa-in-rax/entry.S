#include "../functions.inc"

BEGIN keeps_rax
	SPIN
	ret
END keeps_rax

/* Meanwhile rax points at the return address of outer, from where the rule would skip outer. */
BEGIN borrows_rax
	push %rax
	.cfi_def_cfa_offset 16
	lea 8(%rbp), %rax
	SPIN
	pop %rax
	.cfi_def_cfa_offset 8
	ret
END borrows_rax

BEGIN entry
	mov %rsp, %rax
	.cfi_def_cfa_register %rax
	sub $64, %rsp
	and $-128, %rsp
	mov %rdi, %rsi
	call keeps_rax
	mov %rsi, %rdi
	call borrows_rax
	mov %rax, %rsp
	.cfi_def_cfa_register %rsp
	ret
END entry
