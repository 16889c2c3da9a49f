# This is `int audit(int year, short month)`, described as Microsoft's compiler would and clang
# never does. Its variables are S_REGREL32 records. It crashes in separated code, in a function that
# is inlined there.

    .text
    .globl audit
audit:
    .seh_proc audit
    mov %ecx, 8(%rsp)
    mov %dx, 16(%rsp)
    sub $24, %rsp
    .seh_stackalloc 24
    .seh_endprologue
.Lbody:
    movl $365, 4(%rsp)
    jmp .Lcold
.Lend:
    .seh_endproc

    .section .text$x, "xr"
.Lcold:
    .seh_proc .Lcold
    .seh_stackalloc 24
    .seh_endprologue
    xor %eax, %eax
    nop
.Lstore:
    mov %eax, (%rax)
.Lstored:
    ud2
.Lcold_end:
    .seh_endproc

# A record has a length and a kind. A subsection has a kind and a length.
.macro record kind
    .short 2f - 1f
1:  .short \kind
.endm
.macro end_record
    .p2align 2
2:
.endm
.macro subsection kind
    .long \kind, 4f - 3f
3:
.endm
.macro end_subsection
4:  .p2align 2
.endm
.macro on_stack offset, type, name
    record 0x1111 # S_REGREL32
    .long \offset, \type
    .short 335 # rsp
    .asciz "\name"
    end_record
.endm
.macro lines start, end, line
    subsection 0xf2
    .secrel32 \start
    .secidx \start
    .short 0
    .long \end - \start, 0, 1, 20, 0, \line
    end_subsection
.endm

    .section .debug$T, "dr"
    .long 4
    record 0x1201 # LF_ARGLIST is 0x1000.
    .long 2, 0x74, 0x11
    end_record
    record 0x1008 # LF_PROCEDURE is 0x1001.
    .long 0x74, 0x20000, 0x1000
    end_record
    record 0x1601 # LF_FUNC_ID is 0x1002.
    .long 0, 0x1001
    .asciz "object"
    end_record

    .section .debug$S, "dr"
    .long 4
    .cv_file 1 "audit.c"
    subsection 0xf1
    record 0x1110 # S_GPROC32
    .long 0, 0, 0, .Lend - audit, .Lbody - audit, .Lend - audit, 0x1001
    .secrel32 audit
    .secidx audit
    .byte 0
    .asciz "audit"
    end_record
    on_stack 32, 0x74, year
    on_stack 40, 0x11, month
    on_stack 4, 0x74, days
    record 0x114d # S_INLINESITE
    .long 0, 0, 0x1002
    # In chunk 1, two lines on, it has the code from .Lstore to .Lstored.
    .byte 2, 1, 6, 4, 12, .Lstored - .Lstore, .Lstore - .Lcold
    end_record
    record 0x114e # S_INLINESITE_END
    end_record
    record 6 # S_END
    end_record
    record 0x1103 # lld drops an S_SEPCODE, so this S_BLOCK32 is made one after linking.
    .long 0, 0, .Lcold_end - .Lcold, 0
    .secrel32 .Lcold
    .secrel32 audit
    .secidx .Lcold
    .secidx audit
    end_record
    record 6 # S_END
    end_record
    end_subsection
    lines audit, .Lend, 10
    lines .Lcold, .Lcold_end, 20
    subsection 0xf6 # The inlined function begins at line 3.
    .long 0, 0x1002, 0, 3
    end_subsection
    .cv_filechecksums
    .cv_stringtable
