# These functions have each kind of frame that x64 unwind data describe. Each spoils the registers
# that it has saved. `traced` plants values in those, and calls the rest one instruction at a time.

    .intel_syntax noprefix
    .text

    .globl traced, pushes, saves, framed, pieces, listed, interrupted, leaf

    .p2align 4
    .seh_proc traced
traced:
    .irp register, rbp, rbx, rsi, r12
    push \register
    .seh_pushreg \register
    .endr
    sub rsp, 0x38
    .seh_stackalloc 0x38
    lea rbp, [rsp + 0x20]
    .seh_setframe rbp, 0x20
    movaps [rsp + 0x20], xmm6
    .seh_savexmm xmm6, 0x20
    .seh_endprologue
    mov ebx, 0x1111
    mov esi, 0x2222
    mov r12d, 0x3333
    movq xmm6, r12
    # The trap flag makes each instruction raise an exception.
    pushfq
    or dword ptr [rsp], 0x100
    popfq
    call pushes
    call saves
    call framed
    call pieces
    call listed
    call unnamed
    # This is what the processor pushes for an interrupt.
    mov rax, rsp
    push 0
    push rax
    push 0
    push 0
    lea rax, [rip + 1f]
    push rax
    jmp interrupted
1:  lea rsp, [rbp - 0x20]
    pushfq
    and dword ptr [rsp], ~0x100
    popfq
    movaps xmm6, [rsp + 0x20]
    lea rsp, [rbp + 0x18]
    .irp register, r12, rsi, rbx, rbp
    pop \register
    .endr
    ret
    .seh_endproc

# It ends in a tail call.
    .p2align 4
    .seh_proc pushes
pushes:
    push rbx
    .seh_pushreg rbx
    push r12
    .seh_pushreg r12
    sub rsp, 0x408
    .seh_stackalloc 0x408
    .seh_endprologue
    xor ebx, ebx
    xor r12d, r12d
    add rsp, 0x408
    pop r12
    pop rbx
    jmp leaf
    .seh_endproc

# It saves a register in its caller's frame first, as Microsoft's compiler does.
    .p2align 4
    .seh_proc saves
saves:
    mov [rsp + 8], rsi
    sub rsp, 0x38
    .seh_stackalloc 0x38
    .seh_savereg rsi, 0x40
    movaps [rsp + 0x20], xmm6
    .seh_savexmm xmm6, 0x20
    .seh_endprologue
    xor esi, esi
    xorps xmm6, xmm6
    movaps xmm6, [rsp + 0x20]
    mov rsi, [rsp + 0x40]
    add rsp, 0x38
    rep ret
    .seh_endproc

# It moves its stack pointer after its prologue, as alloca does.
    .p2align 4
    .seh_proc framed
framed:
    push rbp
    .seh_pushreg rbp
    sub rsp, 0x30
    .seh_stackalloc 0x30
    lea rbp, [rsp + 0x10]
    .seh_setframe rbp, 0x10
    mov [rsp + 0x28], rbx
    .seh_savereg rbx, 0x28
    .seh_endprologue
    sub rsp, 0x70
    xor ebx, ebx
    mov rbx, [rbp + 0x18]
    lea rsp, [rbp + 0x20]
    pop rbp
    ret
    .seh_endproc

    .p2align 4
    .seh_proc interrupted
interrupted:
    .seh_pushframe
    push rbx
    .seh_pushreg rbx
    .seh_endprologue
    xor ebx, ebx
    mov rbx, [rsp]
    jmp [rsp + 8]
    .seh_endproc

# It follows an exported function, and is not exported.
    .p2align 4
    .seh_proc unnamed
unnamed:
    sub rsp, 0x28
    .seh_stackalloc 0x28
    .seh_endprologue
    call unnamed_leaf
    add rsp, 0x28
    ret
    .seh_endproc

    .p2align 4
leaf:
    nop
    ret

    .p2align 4
unnamed_leaf:
    nop
    ret

# Its second piece saves a further register. The jumps between the pieces are no tail calls.
    .p2align 4
pieces:
    push rbx
    sub rsp, 0x20
    jmp .Lsecond
.Lback:
    add rsp, 0x20
    pop rbx
    ret
.Lsecond:
    mov [rsp + 0x30], rsi
    xor esi, esi
    xor ebx, ebx
    mov rsi, [rsp + 0x30]
    jmp .Lback
.Lpieces_end:

# Its data are of version 2, which lists the epilogue.
    .p2align 4
listed:
    push rsi
    sub rsp, 0x20
    xor esi, esi
    add rsp, 0x20
    pop rsi
    ret
.Llisted_end:

# The assembler cannot write the unwind data of those two.
    .section .xdata, "dr"
    .p2align 2
.Lfirst_data:
    .byte 1, 5, 2, 0,  5, 0x32,  1, 0x30
.Lsecond_data:
    .byte 0x21, 5, 2, 0,  5, 0x64, 6, 0
    .rva pieces, .Lsecond, .Lfirst_data
.Llisted_data:
    .byte 2, 5, 4, 0,  2, 0x16,  0, 0x06,  5, 0x32,  1, 0x60

    .section .pdata, "dr"
    .rva pieces, .Lsecond, .Lfirst_data
    .rva .Lsecond, .Lpieces_end, .Lsecond_data
    .rva listed, .Llisted_end, .Llisted_data
