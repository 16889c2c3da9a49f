// This header has the records in an ELF core: the kernel's notes, and those that a snapshot adds.
#pragma once

#include <stdint.h>

// This is the start of the kernel's elf_prstatus, which the registers follow. It and the next are
// spelled out because the host's headers describe the host, not the dump.
struct status_note {
    int32_t signal_number;
    int32_t signal_code;
    int32_t signal_errno;
    int16_t current_signal;
    uint64_t pending_signals;
    uint64_t held_signals;
    uint32_t thread;
    uint32_t parent;
    uint32_t group;
    uint32_t session;
    uint64_t times[8];
};

// This is the start of the kernel's siginfo_t.
struct signal_note {
    int32_t number;
    int32_t os_error;
    int32_t code;
    uint64_t fault_address;
};

// This is the kernel's elf_prpsinfo.
struct process_note {
    char state[4];
    uint64_t flags;
    uint32_t uid;
    uint32_t gid;
    uint32_t pid;
    uint32_t parent;
    uint32_t group;
    uint32_t session;
    char name[16];
    char arguments[80];
};

// A snapshot's own notes have this owner. A type never changes its layout, and a reader skips types
// that it does not know.
#define SNAPSHOT_NOTE_OWNER "COREDIG"

enum {
    NOTE_EMBEDDED_FILE = 0x44494701,

    // Each name ends with a NUL. They are in the order of the threads' own notes.
    NOTE_THREAD_NAMES = 0x44494702,

    // This note has the start and the end of each range of resident pages, in order.
    NOTE_RESIDENT = 0x44494703,

    // The command line is whole, has spaces between the arguments, and ends with a NUL.
    NOTE_COMMAND_LINE = 0x44494704,

    // This note has the limit of the process's cgroup and its use, in 64 bits each.
    NOTE_CONTAINER = 0x44494705,
};

// A segment that has this flag stores nothing, since it is all zeros. Only a stream has such
// segments, in place of holes.
#define SEGMENT_IS_ZEROS 0x00100000U

// The module's path and a NUL follow this record.
struct embedded_file_note {
    uint64_t offset;
    uint64_t size;
    uint64_t is_debug_file;
};
