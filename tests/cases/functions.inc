/* For cases that are written in assembly. */
.macro BEGIN name
	.globl \name
	.type \name, @function
\name:
	.cfi_startproc
.endm

.macro END name
	.cfi_endproc
	.size \name, . - \name
.endm

/* Counts the first argument down to 0. */
.macro SPIN
1:	dec %rdi
	jnz 1b
.endm

	.section .note.GNU-stack, "", @progbits
	.text
