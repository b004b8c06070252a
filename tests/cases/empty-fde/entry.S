#include "../functions.inc"

BEGIN empty
END empty

/* The computed jump leaves nothing but the unwind data to go by. */
BEGIN entry
	mov %rsp, %rax
	.cfi_def_cfa_register %rax
	and $-128, %rsp
	lea 1f(%rip), %r8
	lea 2f(%rip), %r9
	xor $1, %r8
	xor $1, %r8
	jmp *%r8
1:	dec %rdi
	cmovz %r9, %r8
	jmp *%r8
2:	mov %rax, %rsp
	.cfi_def_cfa_register %rsp
	ret
END entry
