// A target is one address space and its threads, whatever holds them. Memory that is not there is
// an error that carries its address, and never zeros. Several threads may read at once.
#pragma once

#include "core/base/ranges.h"
#include "core/base/text.h"

// A program is everything that is known of one target. These three are core's own, and opaque.
struct program;
struct target;
struct arch;

struct target *program_target(const struct program *program);

// This fails with ERROR_INTERRUPTED once the user has pressed Ctrl-C. Every long loop calls it.
struct error *program_check_interrupt(const struct program *program) MUST_CHECK;

// This says on how many threads long work may run.
unsigned program_workers(const struct program *program);

// This calls the function once for each worker below `count`, on as many threads, under a progress
// bar. Workers must not wait for each other.
struct error *program_work(struct program *program, const char *label, uint64_t total,
                           unsigned count, struct error *(*work)(void *context, unsigned worker),
                           void *context) MUST_CHECK;

// A worker says with this how much of that total it has done. It fails as the check above does.
struct error *program_advance(struct program *program, uint64_t amount) MUST_CHECK;

// This says whether coredig started the process, whose runtime may then have yet to be loaded.
bool program_was_launched(const struct program *program);

// This says whether the dump has lost the runtime's variables, so that core reads its objects by
// way of `salvage`.
bool program_is_salvaged(const struct program *program);

bool target_is_live(const struct target *target);

enum target_system {
    SYSTEM_LINUX,
    SYSTEM_WINDOWS,
};

enum target_system target_system(const struct target *target);

// This gives the last part of a path in the spelling of the target's system.
const char *target_base_name(const struct target *target, const char *path);

// This says how to take a dump that has all of the memory. It ends a message, after a semicolon.
const char *target_full_dump_remedy(const struct target *target);

// The result is 0 if it is unknown.
uint64_t target_pid(const struct target *target);
uint64_t target_auxiliary_value(const struct target *target, uint64_t type);

// The result is SMALLEST_PAGE if the dump does not say.
uint64_t target_page_size(const struct target *target);

enum permission {
    MAY_READ = 1,
    MAY_WRITE = 2,
    MAY_EXECUTE = 4,
};

struct mapping {
    uint64_t start;
    uint64_t end;
    unsigned permissions;
    bool permissions_known;
    bool is_shared;   // This is known only of a live process, and of a minidump.
    bool is_zeros;    // A dump says so and stores nothing, so there is no need to look through it.
    const char *path; // The path is NULL for anonymous memory.
    uint64_t file_offset;
    uint64_t inode; // This is known only of a live process.
    uint64_t held;  // The target itself can supply so many bytes, from the start on.
};

typedef VECTOR(struct mapping) mapping_vector;

// The mappings are in address order, and last until the process runs.
const mapping_vector *target_mappings(const struct target *target);

// The result is NULL if the address is not mapped.
const struct mapping *target_find_mapping(const struct target *target, uint64_t address);

// This says how many of these bytes the target has itself, without the files behind it.
uint64_t target_held(const struct target *target, uint64_t address, uint64_t size);

// These are the stacks that the dumper could not read, and wrote as zeros. Reading them fails.
const address_ranges *target_zeroed_ranges(const struct target *target);

// In a message, this follows an address.
#define ZEROED_STACK_EXPLANATION                                                                   \
    "is in a stack that the dumper filled with zeros, as gcore does at the guard pages of glibc "  \
    "2.42 and later; use `snapshot`, or the kernel's core"

struct error *target_read(struct target *target, uint64_t address, size_t size, void *buffer)
    MUST_CHECK;

// This reads until memory is missing, and returns how many bytes it has read.
size_t target_read_some(struct target *target, uint64_t address, size_t size, void *buffer);

// This reads an integer of one to eight bytes.
struct error *target_read_unsigned(struct target *target, uint64_t address, size_t size,
                                   uint64_t *value) MUST_CHECK;

struct error *target_read_word(struct target *target, uint64_t address, uint64_t *value) MUST_CHECK;

// This appends a NUL-terminated string, or its first `limit` bytes.
struct error *target_read_string(struct target *target, uint64_t address, size_t limit,
                                 struct text *text) MUST_CHECK;

// A window has bytes of target memory that can be read in place. A zeroed window is empty.
struct window {
    uint64_t address;
    struct bytes bytes;
    uint8_t *buffer; // The window owns this buffer, which serves targets that have to copy.
    size_t capacity;

    // Its bytes are read once and in order, so a dump is quicker to copy in pieces than to map.
    bool is_streamed;
};

// This moves the window to the longest run that can be read in place from the address, up to `size`
// bytes. The run stays valid until the window is moved or the process resumes.
struct error *target_window(struct target *target, uint64_t address, uint64_t size,
                            struct window *window) MUST_CHECK;

// This does the same, but gives all `size` bytes or an error. They are copied if they are not in
// one piece.
struct error *target_span(struct target *target, uint64_t address, uint64_t size,
                          struct window *window) MUST_CHECK;

// This makes the window's own buffer hold at least `size` bytes.
struct error *window_reserve(struct window *window, size_t size) MUST_CHECK;

void window_deinit(struct window *window);

#define AUTO_WINDOW CLEANUP(window_deinit)

// The result is NULL unless the window has all of [address, address + size).
static inline const uint8_t *window_at(const struct window *window, uint64_t address, uint64_t size)
{
    uint64_t offset = address - window->address;
    bool inside = offset < window->bytes.size && size <= window->bytes.size - offset;
    return inside ? window->bytes.data + offset : NULL;
}

enum {
    MOST_REGISTERS = 52
};

// The values are indexed by DWARF register number. Registers that DWARF does not unwind follow
// those that it does.
struct registers {
    uint64_t values[MOST_REGISTERS];
    uint64_t known;
};

static inline bool registers_have(const struct registers *registers, uint64_t number)
{
    return number < MOST_REGISTERS && (registers->known >> number & 1);
}

static inline void registers_set(struct registers *registers, unsigned number, uint64_t value)
{
    registers->values[number] = value;
    registers->known |= UINT64_C(1) << number;
}

const struct arch *target_arch(const struct target *target);

// A plugin keeps what differs by processor in a folder for each, and chooses a table by this.
enum target_processor {
    TARGET_X86_64,
    TARGET_ARM64,
};

enum target_processor target_processor(const struct target *target);

// These are the numbers of the registers that every processor has.
struct register_roles {
    unsigned pc;
    unsigned sp;
    unsigned frame_pointer;
    unsigned result; // This register has the result of a function or a system call.

    // A call leaves its return address here. It is `pc` where a call pushes that instead.
    unsigned link;
};

const struct register_roles *target_register_roles(const struct target *target);

// This takes away the signature that a return address may have in memory.
uint64_t target_plain_address(const struct target *target, uint64_t return_address);

// The result has a bit for each register that a call preserves.
uint64_t target_callee_saved(const struct target *target);

// This numbers the register that has a call's integer argument, from 0 on. The result is
// MOST_REGISTERS for an argument that is passed on the stack.
unsigned target_argument_register(const struct target *target, unsigned position);
uint64_t target_stack_pointer(const struct target *target, const struct registers *registers);

// A fault has this code if all that is known is that the processor raised it.
enum {
    SIGNAL_CODE_UNKNOWN = 0x7f
};

// An exception of Windows has the number and the code of the signal that is most like it.
struct signal_record {
    int number; // The number is 0 if there is no signal.
    bool has_details;
    int code;
    uint64_t fault_address;
    bool is_stack_overflow; // The system itself says so.
    uint32_t exception;     // This is Windows's own code, such as 0xc0000005, and else 0.
    uint64_t parameters[4]; // These are that exception's first ones, and 0 where it has fewer.
};

// A thread has this `own_id` if a dump from outside its pid namespace does not reveal the real one.
#define OWN_ID_UNKNOWN UINT64_MAX

struct thread {
    uint64_t id;
    uint64_t own_id;  // This is the id in the process's pid namespace, which its runtime knows.
    const char *name; // The name is NULL if it is unknown.

    // This has a bit for each signal, from signal 1 on. It is known only of a live process.
    uint64_t blocked_signals;

    struct registers registers;
    struct signal_record signal;
};

typedef VECTOR(struct thread) thread_vector;

// The thread that took the fatal signal comes first. A process has the threads of its last pause,
// and none before its first; their registers are stale once it runs.
const thread_vector *target_threads(const struct target *target);

// The result is NULL if there is no such thread.
const struct thread *target_find_thread(const struct target *target, uint64_t id);

// A runtime in a container knows its threads by other ids than coredig shows. This gives the shown
// id, or 0 for a thread of such a runtime that began after the threads were listed.
uint64_t target_shown_thread_id(const struct target *target, uint64_t own_id);

// This is like target_shown_thread_id(), but it also finds a thread that began after the last
// pause.
uint64_t running_thread_shown_id(const struct target *target, uint64_t own_id);

// This says what a thread that is in a system call may be waiting for.
enum system_wait {
    SYSTEM_WAIT_NONE,
    SYSTEM_WAIT_FUTEX, // It waits for another thread, at the address in its first argument.
    SYSTEM_WAIT_TIME,
    SYSTEM_WAIT_IO,
    SYSTEM_WAIT_CHILD,
    SYSTEM_WAIT_SIGNAL,
    SYSTEM_WAIT_UNKNOWN, // It is in a system call that the dump does not name.
};

// This tells a stopped thread's system call from its registers, and gives the first argument.
// On Windows every wait for an object or an address counts as a futex's, with the argument 0.
enum system_wait thread_system_wait(struct target *target, const struct thread *thread,
                                    uint64_t *argument);
