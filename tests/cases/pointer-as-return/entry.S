#include "../functions.inc"

BEGIN never_called
	call abort@plt
END never_called

/* Its address is also that of a return to never_called. */
BEGIN callback
	ret
END callback

	.globl entry
	.type entry, @function
entry:
	lea callback(%rip), %rax
	push %rax
	lea 1f(%rip), %r8
	lea 2f(%rip), %r9
1:	dec %rdi
	cmovz %r9, %r8
	jmp *%r8
2:	pop %rax
	ret
	.size entry, . - entry
