// This table has a runtime's records of its threads, read on first use. A zeroed table has yet to
// be read, and a plugin clears it whenever the process has run.
#pragma once

#include "core/plugin.h"

struct thread_record {
    uint64_t id; // The id is the operating system's, in the process's own pid namespace.
    uint64_t address;
};

typedef VECTOR(struct thread_record) thread_records;

struct thread_table {
    thread_records records; // They are sorted by id.
    bool is_loaded;
};

// A lister appends the records, in any order.
typedef struct error *thread_lister(void *instance, thread_records *records);

// This does nothing if the table has been loaded. After a failure the table is empty.
struct error *thread_table_load(struct thread_table *table, thread_lister *list, void *instance)
    MUST_CHECK;
void thread_table_clear(struct thread_table *table);

// The result is the address of the thread's record, or 0 if the runtime does not know the thread.
uint64_t thread_table_find(const struct thread_table *table, uint64_t id);
