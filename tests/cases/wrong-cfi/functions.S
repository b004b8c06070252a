#include "../functions.inc"

BEGIN leaf
	SPIN
	ret
END leaf

BEGIN hides_zero
	push $0
	SPIN
	pop %rax
	ret
END hides_zero

BEGIN hides_zero_and_calls
	push $0
	push $0
	call leaf
	add $16, %rsp
	ret
END hides_zero_and_calls

BEGIN never_called
	ret
END never_called

BEGIN hides_pointer
	lea never_called(%rip), %rax
	push %rax
	SPIN
	pop %rax
	ret
END hides_pointer

/* One rule covers a function and its subroutine, as in LuaJIT's interpreter. */
BEGIN calls_inner_helper
	push $0
	.cfi_def_cfa_offset 16
	call 2f
	pop %rax
	ret
2:	SPIN
	ret
END calls_inner_helper

/* As OCaml 5.3 has it: the pop is not described, so the rule at the ret skips a caller. */
BEGIN late_epilogue
	push %rbx
	.cfi_def_cfa_offset 16
	pop %rbx
	ret
END late_epilogue

BEGIN skipped
	call late_epilogue
	ret
END skipped

BEGIN wrong_at_return
1:	call skipped
	dec %rdi
	jnz 1b
	ret
END wrong_at_return
