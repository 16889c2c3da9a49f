// This file reads what /proc says about a process.
#pragma once

#include "core/target/target.h"

// This appends a whole file, whose path is formatted.
struct error *procfs_read(struct text *contents, const char *format, ...) PRINTF_LIKE(2, 3)
    MUST_CHECK;

// This finds the line that starts with the key and a colon or a space, and returns what follows
// them. The result is NULL if there is no such line.
const char *procfs_field(const struct text *contents, const char *key);

typedef VECTOR(uint64_t) thread_ids;

// This replaces the contents of `ids` with the process's thread ids, in ascending order.
struct error *procfs_list_threads(uint64_t pid, thread_ids *ids) MUST_CHECK;

typedef thread_ids descriptor_numbers;
struct error *procfs_list_own_descriptors(descriptor_numbers *numbers) MUST_CHECK;

bool procfs_thread_is_dead(uint64_t pid, uint64_t id);

// This gives the id under which the process's memory can be reached: its own, or another thread's
// if the main thread has exited.
uint64_t procfs_living_id(uint64_t pid);

// This parses the first line of an entry in maps or smaps; the path points into the line.
bool procfs_parse_mapping(char *line, struct mapping *mapping);

// This opens a mapping's shared-memory file for reading, through the process's descriptor for it.
// The result is -1 if the process has none.
int procfs_open_shared_memory(uint64_t pid, const struct mapping *mapping);

// This finds the one process that has this name, or this id if the text is a number.
struct error *procfs_find_process(const char *name, uint64_t *pid) MUST_CHECK;

// The error says why the kernel refused access to the process, and gives the remedy.
struct error *procfs_explain_refusal(uint64_t pid, int os_error) MUST_CHECK;

// This says whether kernel.perf_event_paranoid denies all perf events to those without privilege.
bool procfs_forbids_perf_events(void);

struct process_usage {
    uint64_t resident;
    uint64_t unbacked; // This is the resident or swapped memory that no file holds.
    uint64_t shared;   // This part of it is resident shared memory.
    uint64_t cpu_ns;
    uint64_t threads;
};

struct error *procfs_read_usage(uint64_t pid, struct process_usage *usage) MUST_CHECK;

// This says whether the signal, which is being delivered to the thread, ends the process with a
// core dump: it does so by default, and the process neither handles nor ignores it.
bool procfs_signal_dumps_core(uint64_t pid, uint64_t thread, int signal);

// The visitor gets each line of smaps that gives a detail of a mapping, such as "Rss: 4 kB", along
// with that mapping.
typedef struct error *detail_visitor(void *context, const struct mapping *mapping,
                                     const char *line);
struct error *procfs_each_mapping_detail(uint64_t pid, detail_visitor *visit, void *context)
    MUST_CHECK;

// A thread has an id in each nested namespace. This gives the innermost in its status, or else
// `id`.
uint64_t procfs_innermost_id(const struct text *status, uint64_t id);

// These give the process's CPU time in the kernel, and when it began, in nanoseconds since the
// machine did. Both are as coarse as the kernel's ticks, and are 0 if the process has ended.
uint64_t procfs_read_system_time(uint64_t pid);
uint64_t procfs_read_start_time(uint64_t pid);

// The thread that traces a process for `profile alloc --live` has this name.
#define FOLLOWER_THREAD_NAME "coredig-follow"

// This fails, and says who it is, if anyone traces the thread.
struct error *procfs_check_untraced(uint64_t pid, uint64_t thread) MUST_CHECK;
