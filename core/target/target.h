// One address space and its threads, whatever holds them. Memory that is not there is an error that
// carries its address, never zeros. Reading is safe from several threads at once.
#pragma once

#include "core/arch/arch.h"
#include "core/base/ranges.h"
#include "core/base/text.h"
#include "core/base/vector.h"

// Follows an address.
#define ZEROED_STACK_EXPLANATION                                                                   \
    "is in a stack that the dumper filled with zeros, as gcore does at the guard pages of glibc "  \
    "2.42 and later; use `snapshot`, or the kernel's core"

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
    bool is_shared;   // known of live processes only
    bool is_zeros;    // a dump says so and stores nothing: there is no need to look through it
    const char *path; // NULL for anonymous memory
    uint64_t file_offset;
    uint64_t inode; // known of live processes only
    uint64_t held;  // how many of its bytes the target itself can supply
};

// A fault's code, if all that is known is that the processor raised it.
enum {
    SIGNAL_CODE_UNKNOWN = 0x7f
};

struct signal_record {
    int number; // 0 for none
    bool has_details;
    int code;
    uint64_t fault_address;
};

// The own id of a thread that a dump from outside its pid namespace does not reveal.
#define OWN_ID_UNKNOWN UINT64_MAX

struct thread {
    uint64_t id;
    uint64_t own_id;  // in the process's own pid namespace, which is how its runtime knows it
    const char *name; // NULL if unknown
    uint64_t blocked_signals; // a bit for each, from signal 1; known of live processes only
    struct registers registers;
    struct signal_record signal;
};

// Bytes of target memory that can be read in place. A zeroed window is empty.
struct window {
    uint64_t address;
    struct bytes bytes;
    uint8_t *buffer; // owned; used by targets that have to copy
    size_t capacity;

    // Its bytes are read once and in order, so a dump is quicker to copy in pieces than to map.
    bool is_streamed;
};

// A program, library or debug file that a snapshot carries.
struct embedded_file {
    const char *path; // of the module
    bool is_debug_file;
    uint64_t offset;
    uint64_t size;
};

// A value that the target has in registers, or in pieces. It is given an address at which no
// process can have memory, so that it can be read like any other.
struct assembled_value {
    uint64_t start;
    uint64_t end;
    const uint8_t *bytes;
    const bool *is_known;
};

// A running thread's stack as it was when it was sampled. What lies between the bytes and `end` has
// changed since, and is missing.
struct stack_copy {
    uint64_t start;
    uint64_t end;
    struct bytes bytes;
};

struct target;

struct target_source {
    // Points the window at up to `size` bytes from the address, and at least one.
    struct error *(*window)(struct target *target, uint64_t address, uint64_t size,
                            struct window *window);
    void (*destroy)(struct target *target);
};

// Supplies pages that a dump left out, from the file behind the mapping. It must fail for any page
// that the process could have changed.
typedef struct error *page_supplier(void *context, const struct mapping *mapping, uint64_t address,
                                    struct bytes *bytes);

struct target {
    const struct target_source *source;
    const struct arch *arch;
    const char *path;           // of the dump
    const char *command_line;   // ends in "…" if there may be more; NULL if unknown
    bool command_line_is_whole; // of a dump
    uint64_t pid;               // 0 if unknown
    uint64_t bytes_cut_off;     // how much of the dump is missing from its end
    struct bytes auxiliary_vector;
    VECTOR(struct mapping) mappings; // in address order
    VECTOR(struct thread) threads;   // the one that took the fatal signal is first
    struct bytes dump;               // the whole file
    VECTOR(struct embedded_file) embedded_files;
    address_ranges resident; // as a snapshot recorded it; empty for any other target
    address_ranges zeroed;   // where the dumper wrote zeros for memory that it could not read
    VECTOR(struct assembled_value) assembled;
    struct arena arena;

    bool is_live;
    struct stack_copy stack_copy; // empty unless a sample is being read
    const char *root;             // of a process that has its own mounts; else NULL
    const char *executable_link;  // opens a live process's program even if it was deleted

    page_supplier *supply_pages;
    void *supplier_context;

    bool is_unverified; // The dump's compressed stream ended before its checksum.
};

void target_destroy(struct target *target);

// The longest run that can be read in place from the address, up to `size` bytes. It stays valid
// until the window is moved or the process resumes.
struct error *target_window(struct target *target, uint64_t address, uint64_t size,
                            struct window *window) MUST_CHECK;

// The same, but all `size` bytes or an error; they are copied if they are not in one piece.
struct error *target_span(struct target *target, uint64_t address, uint64_t size,
                          struct window *window) MUST_CHECK;

// Makes the window's own buffer hold at least `size` bytes.
struct error *window_reserve(struct window *window, size_t size) MUST_CHECK;
void window_deinit(struct window *window);

#define AUTO_WINDOW CLEANUP(window_deinit)

// NULL unless the window has all of [address, address + size).
static inline const uint8_t *window_at(const struct window *window, uint64_t address, uint64_t size)
{
    uint64_t offset = address - window->address;
    bool inside = offset < window->bytes.size && size <= window->bytes.size - offset;
    return inside ? window->bytes.data + offset : NULL;
}

struct error *target_read(struct target *target, uint64_t address, size_t size, void *buffer)
    MUST_CHECK;

// Reads until memory is missing, and returns the bytes read.
size_t target_read_some(struct target *target, uint64_t address, size_t size, void *buffer);

// An integer of one to eight bytes.
struct error *target_read_unsigned(struct target *target, uint64_t address, size_t size,
                                   uint64_t *value) MUST_CHECK;
struct error *target_read_word(struct target *target, uint64_t address, uint64_t *value) MUST_CHECK;

// Appends a NUL-terminated string, or its first `limit` bytes.
struct error *target_read_string(struct target *target, uint64_t address, size_t limit,
                                 struct text *text) MUST_CHECK;

// False also if the page that has the address is missing.
bool target_page_is_zeros(struct target *target, uint64_t address);

// How many of these bytes the target has itself, without the files behind it.
uint64_t target_held(const struct target *target, uint64_t address, uint64_t size);

// Copies the bytes. Not while other threads read.
struct error *target_add_assembled(struct target *target, struct bytes bytes, const bool *is_known,
                                   uint64_t *address) MUST_CHECK;

// How many of these bytes belong to an assembled value that lacks them.
uint64_t target_count_unassembled(const struct target *target, uint64_t address, uint64_t size);

// One that has a signal goes first.
struct error *target_add_thread(struct target *target, const struct thread *thread) MUST_CHECK;

// These give NULL or 0 when there is none.
const struct mapping *target_find_mapping(const struct target *target, uint64_t address);
const struct thread *target_find_thread(const struct target *target, uint64_t id);
uint64_t target_auxiliary_value(const struct target *target, uint64_t type);

// The anonymous mappings around the address that adjoin and have the same permissions, since a
// dumper may cut one mapping in pieces. Empty if the address is not mapped.
struct address_range target_joined_mappings(const struct target *target, uint64_t address);

// A runtime in a container knows its threads by other ids than coredig shows. 0 for a thread of
// such a runtime that began after the threads were listed.
uint64_t target_shown_thread_id(const struct target *target, uint64_t own_id);
