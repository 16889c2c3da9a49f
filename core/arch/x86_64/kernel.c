// This file has Linux's conventions on x86-64, whichever processor coredig itself runs on.

#include "core/api/x86_64.h"
#include "core/arch/system_waits.h"
#include "core/arch/x86_64/parts.h"

// No C library has rules for what follows the system call, since two threads run it. Only a debug
// file would name the function, so it is known by its code. The new thread gets the result 0.
static bool is_thread_start(struct target *target, const struct physical_frame *frame,
                            bool has_rule)
{
    enum {
        BEFORE = 16,
        CALL_SIZE = 2,
    };
    // glibc has `mov eax, NUMBER; syscall`.
    static const uint8_t clone[] = {0xb8, 0x38, 0x00, 0x00, 0x00, 0x0f, 0x05};
    static const uint8_t clone3[] = {0xb8, 0xb3, 0x01, 0x00, 0x00, 0x0f, 0x05};
    // musl has `mov [rsi], rcx; syscall; test eax, eax; jnz PARENT`.
    static const uint8_t musl[] = {0x48, 0x89, 0x0e, 0x0f, 0x05, 0x85, 0xc0, 0x75};
    uint8_t code[BEFORE + sizeof(musl)];
    if (has_rule || error_consume(target_read(target, frame->address - BEFORE, sizeof(code), code)))
        return false;
    const uint8_t *in_musl = memmem(code, sizeof(code), musl, sizeof(musl));
    if (in_musl && in_musl + sizeof(musl) < code + BEFORE)
        return true;
    return !frame->is_return_address && frame->registers.values[X86_64_RAX] == 0 &&
           (in_musl || memmem(code, BEFORE + CALL_SIZE, clone, sizeof(clone)) ||
            memmem(code, BEFORE + CALL_SIZE, clone3, sizeof(clone3)));
}

static const struct waiting_call waiting[] = {
    {0, SYSTEM_WAIT_IO},       // read
    {1, SYSTEM_WAIT_IO},       // write
    {7, SYSTEM_WAIT_IO},       // poll
    {17, SYSTEM_WAIT_IO},      // pread64
    {18, SYSTEM_WAIT_IO},      // pwrite64
    {19, SYSTEM_WAIT_IO},      // readv
    {20, SYSTEM_WAIT_IO},      // writev
    {23, SYSTEM_WAIT_IO},      // select
    {34, SYSTEM_WAIT_SIGNAL},  // pause
    {35, SYSTEM_WAIT_TIME},    // nanosleep
    {42, SYSTEM_WAIT_IO},      // connect
    {43, SYSTEM_WAIT_IO},      // accept
    {44, SYSTEM_WAIT_IO},      // sendto
    {45, SYSTEM_WAIT_IO},      // recvfrom
    {46, SYSTEM_WAIT_IO},      // sendmsg
    {47, SYSTEM_WAIT_IO},      // recvmsg
    {61, SYSTEM_WAIT_CHILD},   // wait4
    {72, SYSTEM_WAIT_IO},      // fcntl
    {73, SYSTEM_WAIT_IO},      // flock
    {74, SYSTEM_WAIT_IO},      // fsync
    {75, SYSTEM_WAIT_IO},      // fdatasync
    {128, SYSTEM_WAIT_SIGNAL}, // rt_sigtimedwait
    {130, SYSTEM_WAIT_SIGNAL}, // rt_sigsuspend
    {202, SYSTEM_WAIT_FUTEX},  // futex
    {230, SYSTEM_WAIT_TIME},   // clock_nanosleep
    {232, SYSTEM_WAIT_IO},     // epoll_wait
    {247, SYSTEM_WAIT_CHILD},  // waitid
    {257, SYSTEM_WAIT_IO},     // openat
    {270, SYSTEM_WAIT_IO},     // pselect6
    {271, SYSTEM_WAIT_IO},     // ppoll
    {281, SYSTEM_WAIT_IO},     // epoll_pwait
    {288, SYSTEM_WAIT_IO},     // accept4
    {426, SYSTEM_WAIT_IO},     // io_uring_enter
    {441, SYSTEM_WAIT_IO},     // epoll_pwait2
};

static enum system_wait find_wait(struct target *target, const struct registers *registers,
                                  uint64_t *argument)
{
    (void)target;
    static const struct waiting_calls calls = {waiting, ARRAY_SIZE(waiting), .restart = 219};
    if (!registers_have(registers, X86_64_ORIG_RAX))
        return SYSTEM_WAIT_NONE;
    *argument = registers->values[X86_64_RDI];
    return waiting_calls_find(&calls, registers->values[X86_64_ORIG_RAX], *argument,
                              registers->values[X86_64_RSI]);
}

// mov rax, 15; syscall
static const uint8_t trampoline[] = {0x48, 0xc7, 0xc0, 0x0f, 0x00, 0x00, 0x00, 0x0f, 0x05};

const struct kernel_interface x86_64_kernel = {
    .call_number = X86_64_ORIG_RAX,
    .trampoline = {trampoline, sizeof(trampoline)},
    .signal_frame_size = 4096,
    .read_signal_frame = x86_64_read_signal_frame,
    .find_wait = find_wait,
    .is_thread_start = is_thread_start,
};
