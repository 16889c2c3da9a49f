// This facet says what waits for what: locks, tasks and thread pools.
#pragma once

#include "core/api/threads.h"

// Anything that a thread can wait for counts as a lock here, whether or not it can have a holder.
enum lock_kind {
    LOCK_MONITOR,
    LOCK_EXCLUSIVE,
    LOCK_READ_WRITE,
    LOCK_MUTEX,
    LOCK_NATIVE_MUTEX,
    LOCK_CLASS,     // Its holder is initialising the class.
    LOCK_THREAD,    // Its waiters have joined the thread, which counts as its holder.
    LOCK_TASK,      // Its holder is running the task.
    LOCK_SAFEPOINT, // Its holders have yet to stop.
    LOCK_SEMAPHORE,
    LOCK_EVENT,
    LOCK_LATCH,
    LOCK_CONDITION,

    // These two have no lock. The runtime makes the thread wait for a time, or for a socket.
    LOCK_SLEEP,
    LOCK_IO,
    LOCK_KIND_COUNT,
};

enum lock_part {
    PART_HOLDS, // A second holder, as of a task that awaits several, counts as a reader.
    PART_READS, // It holds the lock together with others.
    PART_WAITS,
    PART_WAITS_TO_READ,
    PART_WAITS_TO_UPGRADE, // It reads, and waits only for the other readers.
    PART_COUNTS,           // This is no thread's part, but the lock's own counts.
};

// A use is one thread's part in one lock. A plugin may give the same one twice.
struct lock_use {
    uint64_t object; // Without a title, the lock is on the managed heap. It is 0 if unknown.
    enum lock_kind kind;
    enum lock_part part;

    // The id is the one that the runtime knows, or has VIRTUAL_THREAD added. It is 0 for a holder
    // that is unknown or has ended.
    uint64_t thread;
    struct cell entries; // The holder has entered the lock so many times.
    bool has_ended;
    const char *ended_name;

    const char *title;           // It names a lock that is no managed object.
    struct cell counted_waiters; // The lock knows of so many threads that wait.
    uint64_t async_waiters;
    uint64_t awaited_task; // The first of the async waiters awaits this task.
};

// If `waits` says nothing of a thread, and the program's own code on its stack has led to a
// function that matches the glob, the thread waits in this way. A NULL function ends a table.
struct wait_rule {
    const char *function;

    // It is LOCK_SLEEP or LOCK_IO. Or it is LOCK_SAFEPOINT, if the runtime holds the thread there
    // for work of its own; the thread then counts as running.
    enum lock_kind kind;
};

// In a sampled stack, the outermost frame that matches one of these, within the program's own
// innermost, says which kind of lock the thread waits for. A NULL function ends a table.
struct lock_rule {
    const char *function;
    const char *kind;  // It is NULL for what uses a lock's code, but waits for something else.
    bool is_slow_path; // A thread that runs in this function is spinning, and so waits too.
};

// The last link of a chain may be no task, but stand for a thread that waits for the chain. It then
// has this name.
#define BLOCKED_THREAD_NAME "(a thread, which is blocked)"

// A pending task is one that has not completed. It is given once for each task that awaits it, or
// once if none does.
struct pending_task {
    uint64_t object;
    const char *name; // This names its async method, or else what the task stands for.
    bool is_method;
    bool is_own;       // Its method is the program's own code.
    struct cell state; // Its method stopped at this await, counted from 0.
    uint64_t awaiter;  // This is the task that awaits it, or 0.

    // While its method runs, the name of its frame begins with this. It is NULL if that is `name`.
    const char *frame_prefix;
};

struct thread_pool {
    const char *name;
    uint64_t object; // It is 0 for the one pool of a runtime that has only one.
    struct cell workers;
    struct cell busy; // If it is unknown, core counts the busy workers by their stacks.
    struct cell goal; // The pool lets so many workers be busy at present.
    struct cell least;
    struct cell most;
    struct cell queued;
    bool is_scheduled; // What it has queued may not be due yet.

    // A worker is busy if it has a frame that matches `busy_in`, and none that matches `idle_in`.
    // Either may be NULL. The threads' ids are as in struct lock_use. Without a list of them, any
    // thread may be a worker.
    const char *busy_in;
    const char *idle_in;
    const uint64_t *threads;
    size_t thread_count;
};

typedef struct error *lock_visitor(void *context, const struct lock_use *use);
typedef struct error *task_visitor(void *context, const struct pending_task *task);
typedef struct error *pool_visitor(void *context, const struct thread_pool *pool);

// The process is paused during these hooks. Core matches the ids that they give to the target's
// threads, and to the virtual ones that the threads' facet gives.
struct hangs_facet {
    uint32_t size; // It is sizeof(struct hangs_facet), as the plugin was compiled.

    // This visits each thread that waits, whether it is a platform thread or is in `parked`, and
    // the holders of what it waits for. It should walk the heap only where nothing else serves.
    struct error *(*waits)(void *instance, struct heap *heap, const virtual_threads *parked,
                           lock_visitor *visit, void *context, struct partial *partial);

    // This visits the holders of all locks, and the counts that locks keep of their waiters. A
    // plugin that has it must have `waits` too.
    struct error *(*locks)(void *instance, struct heap *heap, const virtual_threads *parked,
                           lock_visitor *visit, void *context, struct partial *partial);

    // This visits each task that has not completed. Core makes the chains.
    struct error *(*tasks)(void *instance, struct heap *heap, task_visitor *visit, void *context,
                           struct partial *partial);

    // This visits each pool of threads. Core judges whether it is starved.
    struct error *(*thread_pools)(void *instance, struct heap *heap, pool_visitor *visit,
                                  void *context, struct partial *partial);

    const struct wait_rule *wait_rules;
    const struct lock_rule *lock_rules;
};

// This is a mutex of glibc's, which has its owner's id in it.
struct native_mutex {
    uint64_t address;
    uint64_t owner; // The id is the one in the process's own namespace.
};

// The result is false if the thread waits for none, or for one that nobody holds any longer.
bool thread_find_mutex(struct target *target, const struct thread *thread,
                       struct native_mutex *mutex);
