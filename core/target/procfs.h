// What /proc says about a process.
#pragma once

#include "core/target/target.h"

// Appends a whole file, whose path is formatted.
struct error *procfs_read(struct text *contents, const char *format, ...) PRINTF_LIKE(2, 3)
    MUST_CHECK;

// What follows "key" and its colon or space at the start of a line; NULL if no line has it.
const char *procfs_field(const struct text *contents, const char *key);

// The same as a decimal number; 0 if it is absent.
uint64_t procfs_number(const struct text *contents, const char *key);

typedef VECTOR(uint64_t) thread_ids;

// Replaces the ids, in ascending order.
struct error *procfs_list_threads(uint64_t pid, thread_ids *ids) MUST_CHECK;

bool procfs_thread_is_dead(uint64_t pid, uint64_t id);

// The id under which the process's memory can be reached: its own, or another thread's if the main
// thread has exited.
uint64_t procfs_living_id(uint64_t pid);

// Parses the first line of an entry in maps or smaps; the path points into the line.
bool procfs_parse_mapping(char *line, struct mapping *mapping);

// The one process that has this name, or this id if the text is a number.
struct error *procfs_find_process(const char *name, uint64_t *pid) MUST_CHECK;

// Why the kernel refused access to the process, and the remedy.
struct error *procfs_explain_refusal(uint64_t pid, int os_error) MUST_CHECK;

struct process_usage {
    uint64_t resident;
    uint64_t unbacked; // resident or swapped memory that no file holds
    uint64_t cpu_ns;
    uint64_t threads;
};

struct error *procfs_read_usage(uint64_t pid, struct process_usage *usage) MUST_CHECK;
