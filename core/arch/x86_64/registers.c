#include "core/arch/arch.h"

#include <capstone.h>
#include <elf.h>

#include "core/api/x86_64.h"

static const struct arch_register registers[] = {
    {"rax", X86_64_RAX, 10, {"eax", "ax", "al", "ah"}},
    {"rbx", X86_64_RBX, 5, {"ebx", "bx", "bl", "bh"}},
    {"rcx", X86_64_RCX, 11, {"ecx", "cx", "cl", "ch"}},
    {"rdx", X86_64_RDX, 12, {"edx", "dx", "dl", "dh"}},
    {"rsi", X86_64_RSI, 13, {"esi", "si", "sil"}},
    {"rdi", X86_64_RDI, 14, {"edi", "di", "dil"}},
    {"rbp", X86_64_RBP, 4, {"ebp", "bp", "bpl"}},
    {"rsp", X86_64_RSP, 19, {"esp", "sp", "spl"}},
    {"r8", X86_64_R8, 9, {"r8d", "r8w", "r8b"}},
    {"r9", X86_64_R9, 8, {"r9d", "r9w", "r9b"}},
    {"r10", X86_64_R10, 7, {"r10d", "r10w", "r10b"}},
    {"r11", X86_64_R11, 6, {"r11d", "r11w", "r11b"}},
    {"r12", X86_64_R12, 3, {"r12d", "r12w", "r12b"}},
    {"r13", X86_64_R13, 2, {"r13d", "r13w", "r13b"}},
    {"r14", X86_64_R14, 1, {"r14d", "r14w", "r14b"}},
    {"r15", X86_64_R15, 0, {"r15d", "r15w", "r15b"}},
    {"rip", X86_64_RIP, 16, {0}},
    {"eflags", X86_64_EFLAGS, 18, {0}},
    {"cs", X86_64_CS, 17, {0}},
    {"ss", X86_64_SS, 20, {0}},
    {"fs_base", X86_64_FS_BASE, 21, {0}},
    {"gs_base", X86_64_GS_BASE, 22, {0}},
    {"orig_rax", X86_64_ORIG_RAX, 15, {0}},
};

static const unsigned perf_registers[] = {
    X86_64_RAX, X86_64_RBX, X86_64_RCX, X86_64_RDX, X86_64_RSI, X86_64_RDI,
    X86_64_RBP, X86_64_RSP, X86_64_RIP, X86_64_R8,  X86_64_R9,  X86_64_R10,
    X86_64_R11, X86_64_R12, X86_64_R13, X86_64_R14, X86_64_R15};

static bool has_clone_call(struct bytes code)
{
    // mov eax, NUMBER; syscall
    static const uint8_t clone[] = {0xb8, 0x38, 0x00, 0x00, 0x00, 0x0f, 0x05};
    static const uint8_t clone3[] = {0xb8, 0xb3, 0x01, 0x00, 0x00, 0x0f, 0x05};
    return memmem(code.data, code.size, clone, sizeof(clone)) ||
           memmem(code.data, code.size, clone3, sizeof(clone3));
}

// These are Linux's numbers on this processor, whichever one coredig itself runs on.
static const struct {
    uint16_t number;
    enum system_wait wait;
} waiting_calls[] = {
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

static enum system_wait find_system_wait(const struct registers *registers, uint64_t *argument)
{
    enum {
        RESTART_CALL = 219,
        FUTEX_COMMAND_MASK = 0x7f,
        WAKE = 1,
        WAIT_FOR_BITS = 9,
        LARGEST_CLOCK = 16,
    };
    if (!registers_have(registers, X86_64_ORIG_RAX))
        return SYSTEM_WAIT_NONE;
    uint64_t number = registers->values[X86_64_ORIG_RAX];
    uint64_t second = registers->values[X86_64_RSI];
    *argument = registers->values[X86_64_RDI];
    // A wait with a timeout that was interrupted once goes on under another number, with the same
    // arguments. It is a futex's, a sleep, or a poll.
    if (number == RESTART_CALL) {
        bool is_futex = second <= UINT16_MAX && second > FUTEX_COMMAND_MASK &&
                        (second & FUTEX_COMMAND_MASK) % WAIT_FOR_BITS == 0;
        return *argument < LARGEST_CLOCK ? SYSTEM_WAIT_TIME
               : is_futex                ? SYSTEM_WAIT_FUTEX
                                         : SYSTEM_WAIT_IO;
    }
    array_each (call, waiting_calls) {
        if (call->number != number)
            continue;
        bool wakes = call->wait == SYSTEM_WAIT_FUTEX && (second & FUTEX_COMMAND_MASK) == WAKE;
        return wakes ? SYSTEM_WAIT_NONE : call->wait;
    }
    return SYSTEM_WAIT_NONE;
}

static const unsigned system_v_arguments[] = {X86_64_RDI, X86_64_RSI, X86_64_RDX,
                                              X86_64_RCX, X86_64_R8,  X86_64_R9};
static const unsigned windows_arguments[] = {X86_64_RCX, X86_64_RDX, X86_64_R8, X86_64_R9};

#define SAVED_IN_BOTH_CONVENTIONS                                                                  \
    (1U << X86_64_RBX | 1U << X86_64_RBP | 1U << X86_64_R12 | 1U << X86_64_R13 |                   \
     1U << X86_64_R14 | 1U << X86_64_R15)

#define PROCESSOR                                                                                  \
    .name = "x86-64", .machine = EM_X86_64, .registers = registers,                                \
    .unwound_registers = X86_64_RIP + 1, .pc = X86_64_RIP, .sp = X86_64_RSP,                       \
    .frame_pointer = X86_64_RBP, .result = X86_64_RAX, .first_vector = X86_64_XMM0,                \
    .vector_count = 16, .first_vector_in_dwarf = 17, .vectors_offset = 160, .vector_size = 16,     \
    .capstone_arch = CS_ARCH_X86, .capstone_mode = CS_MODE_64, .longest_instruction = 15

const struct arch arch_x86_64 = {
    PROCESSOR,
    .register_count = ARRAY_SIZE(registers),
    .kernel_slots = 27,
    .callee_saved = SAVED_IN_BOTH_CONVENTIONS,
    .arguments = system_v_arguments,
    .argument_count = ARRAY_SIZE(system_v_arguments),
    .red_zone = 128,
    .thread_pointer = X86_64_FS_BASE,
    .perf_register_mask = 0xff01ff,
    .perf_registers = perf_registers,
    .relative_relocation = R_X86_64_RELATIVE,
    .has_clone_call = has_clone_call,
    .find_system_wait = find_system_wait,
};

#define XMM6_TO_XMM15 (UINT64_C(0xffc0) << X86_64_XMM0)

const struct arch arch_x86_64_windows = {
    PROCESSOR,
    .register_count = ARRAY_SIZE(registers) - 1, // The last one is Linux's alone.
    .callee_saved = SAVED_IN_BOTH_CONVENTIONS | 1U << X86_64_RSI | 1U << X86_64_RDI | XMM6_TO_XMM15,
    .arguments = windows_arguments,
    .argument_count = ARRAY_SIZE(windows_arguments),
    .thread_pointer = X86_64_GS_BASE,
};
