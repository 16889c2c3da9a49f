// This file has Linux's conventions on arm64, whichever processor coredig itself runs on.

#include <elf.h>
#include <errno.h>

#include "core/arch/arm64/parts.h"
#include "core/arch/system_waits.h"

enum {
    POLL_CALL = 73,
    CLONE_CALL = 220,
    CLONE3_CALL = 435,
};

static const struct waiting_call waiting[] = {
    {22, SYSTEM_WAIT_IO},      // epoll_pwait
    {25, SYSTEM_WAIT_IO},      // fcntl
    {32, SYSTEM_WAIT_IO},      // flock
    {56, SYSTEM_WAIT_IO},      // openat
    {63, SYSTEM_WAIT_IO},      // read
    {64, SYSTEM_WAIT_IO},      // write
    {65, SYSTEM_WAIT_IO},      // readv
    {66, SYSTEM_WAIT_IO},      // writev
    {67, SYSTEM_WAIT_IO},      // pread64
    {68, SYSTEM_WAIT_IO},      // pwrite64
    {72, SYSTEM_WAIT_IO},      // pselect6
    {73, SYSTEM_WAIT_IO},      // ppoll
    {82, SYSTEM_WAIT_IO},      // fsync
    {83, SYSTEM_WAIT_IO},      // fdatasync
    {95, SYSTEM_WAIT_CHILD},   // waitid
    {98, SYSTEM_WAIT_FUTEX},   // futex
    {101, SYSTEM_WAIT_TIME},   // nanosleep
    {115, SYSTEM_WAIT_TIME},   // clock_nanosleep
    {133, SYSTEM_WAIT_SIGNAL}, // rt_sigsuspend
    {137, SYSTEM_WAIT_SIGNAL}, // rt_sigtimedwait
    {202, SYSTEM_WAIT_IO},     // accept
    {203, SYSTEM_WAIT_IO},     // connect
    {206, SYSTEM_WAIT_IO},     // sendto
    {207, SYSTEM_WAIT_IO},     // recvfrom
    {211, SYSTEM_WAIT_IO},     // sendmsg
    {212, SYSTEM_WAIT_IO},     // recvmsg
    {242, SYSTEM_WAIT_IO},     // accept4
    {260, SYSTEM_WAIT_CHILD},  // wait4
    {426, SYSTEM_WAIT_IO},     // io_uring_enter
    {441, SYSTEM_WAIT_IO},     // epoll_pwait2
};

// This reads the last instruction and the next.
static bool read_code(struct target *target, const struct registers *registers, uint32_t code[2])
{
    uint64_t last = registers->values[ARM64_PC] - ARM64_INSTRUCTION_SIZE;
    return !error_consume(target_read(target, last, 2 * sizeof(*code), code));
}

bool arm64_is_beside_system_call(struct target *target, const struct registers *registers)
{
    uint32_t code[2];
    return read_code(target, registers, code) &&
           (code[0] == ARM64_SYSTEM_CALL || code[1] == ARM64_SYSTEM_CALL);
}

// The kernel forgets a system call when a signal or a tracer interrupts it. It either goes back to
// the call, with the arguments as they were, or puts EINTR in place of the first.
static enum system_wait find_wait(struct target *target, const struct registers *registers,
                                  uint64_t *argument)
{
    static const struct waiting_calls calls = {waiting, ARRAY_SIZE(waiting), .restart = 128};
    const uint64_t *values = registers->values;
    enum system_wait wait = waiting_calls_find(&calls, values[ARM64_X8], values[0], values[1]);
    uint32_t code[2];
    if (!registers_have(registers, ARM64_X8) || wait == SYSTEM_WAIT_NONE)
        return SYSTEM_WAIT_NONE;
    if (!read_code(target, registers, code))
        return SYSTEM_WAIT_UNKNOWN;
    bool restarts = code[1] == ARM64_SYSTEM_CALL;
    if (!restarts && (code[0] != ARM64_SYSTEM_CALL || values[0] != (uint64_t)-EINTR))
        return SYSTEM_WAIT_NONE;
    *argument = restarts ? values[0] : 0;
    // This processor has no call `pause`, so the C library polls nothing, for ever.
    bool is_pause = values[ARM64_X8] == POLL_CALL && values[1] == 0 && values[2] == 0;
    return is_pause ? SYSTEM_WAIT_SIGNAL : wait;
}

// glibc's rules for the instructions after the system call are the parent's. musl has none, and
// its new thread goes on to call the thread's function after so few.
static bool is_thread_start(struct target *target, const struct physical_frame *frame,
                            bool has_rule)
{
    enum {
        SHARED = 3,
        BEFORE = 7,
    };
    // mov x8, 220; svc 0; cbz x0, CHILD; ret
    static const uint32_t musl[] = {0xd2801b88, ARM64_SYSTEM_CALL, 0xb4000040, 0xd65f03c0};
    const uint64_t *values = frame->registers.values;
    bool is_child = !frame->is_return_address && values[ARM64_X0] == 0 &&
                    (values[ARM64_X8] == CLONE_CALL || values[ARM64_X8] == CLONE3_CALL);
    uint32_t code[BEFORE];
    if ((has_rule && !is_child) ||
        error_consume(target_read(target, frame->address - sizeof(code), sizeof(code), code)))
        return false;
    for (size_t back = 1; is_child && back <= SHARED; back++) {
        if (code[BEFORE - back] == ARM64_SYSTEM_CALL)
            return true;
    }
    return memmem(code, sizeof(code), musl, sizeof(musl));
}

// mov x8, 139; svc 0
static const uint8_t trampoline[] = {0x68, 0x11, 0x80, 0xd2, 0x01, 0x00, 0x00, 0xd4};

const struct kernel_interface arm64_kernel = {
    .call_number = ARM64_X8,
    .thread_pointer_note = NT_ARM_TLS,
    .is_block_below = true,
    .trampoline = {trampoline, sizeof(trampoline)},
    .context_offset = 128,
    .signal_frame_size = 5120,
    .read_signal_frame = arm64_read_signal_frame,
    .find_wait = find_wait,
    .is_thread_start = is_thread_start,
};
