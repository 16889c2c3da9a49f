#include "core/profile/recording/sampled_threads.h"

#include <inttypes.h>
#include <stdio.h>

#include "core/target/linux/procfs.h"

static void rename_thread(struct sampled_thread *thread, const char *name)
{
    snprintf(thread->name, sizeof(thread->name), "%.*s", (int)strcspn(name, "\n"), name);
    thread->is_labelled = false;
}

static struct error *add_thread(struct sampled_threads *threads, uint64_t id,
                                struct sampled_thread **result)
{
    TRY(vector_reserve(&threads->all, threads->all.count + 1));
    *result = ALLOCATED(calloc(1, sizeof(**result) + threads->state_size));
    (*result)->id = (*result)->own_id = id;
    threads->all.items[threads->all.count++] = *result;
    threads->living++;
    return map_put(&threads->by_id, id, *result);
}

struct error *sampled_threads_init(struct sampled_threads *threads, const struct target *paused,
                                   size_t state_size)
{
    *threads = (struct sampled_threads){.pid = paused->pid, .state_size = state_size};
    vector_each (listed, &paused->threads) {
        struct sampled_thread *thread;
        TRY(add_thread(threads, listed->id, &thread));
        rename_thread(thread, listed->name ? listed->name : "");
        thread->own_id = listed->own_id;
        threads->has_own_ids |= listed->own_id != listed->id;
    }
    return NULL;
}

void sampled_threads_deinit(struct sampled_threads *threads)
{
    vector_each (thread, &threads->all)
        free(*thread);
    vector_deinit(&threads->all);
    map_deinit(&threads->by_id);
}

struct sampled_thread *sampled_threads_find(const struct sampled_threads *threads, uint64_t id)
{
    struct sampled_thread *thread = map_get(&threads->by_id, id);
    return thread && !thread->has_ended ? thread : NULL;
}

// A new thread has its parent's name until it is given one, and may have ended by now.
static struct error *describe_new(const struct sampled_threads *threads, uint64_t parent_id,
                                  struct sampled_thread *thread)
{
    const struct sampled_thread *parent = sampled_threads_find(threads, parent_id);
    AUTO_TEXT struct text status = {0};
    if (!parent || threads->has_own_ids)
        TRY(error_keep_fatal(procfs_read(&status, "/proc/%" PRIu64 "/task/%" PRIu64 "/status",
                                         threads->pid, thread->id)));
    const char *name = parent ? parent->name : procfs_field(&status, "Name");
    rename_thread(thread, name ? name : "");
    thread->own_id = procfs_innermost_id(&status, thread->id);
    return NULL;
}

struct error *sampled_threads_follow(struct sampled_threads *threads,
                                     const struct perf_record *record,
                                     struct sampled_thread **result)
{
    *result = sampled_threads_find(threads, record->thread.id);
    if (!*result) {
        TRY(add_thread(threads, record->thread.id, result));
        TRY(describe_new(threads, record->kind == RECORD_THREAD_BEGAN ? record->parent : 0,
                         *result));
    }
    if (record->kind == RECORD_THREAD_NAMED)
        rename_thread(*result, record->thread.name);
    return NULL;
}

void sampled_threads_end(struct sampled_threads *threads, struct sampled_thread *thread)
{
    threads->living -= !thread->has_ended;
    thread->has_ended = true;
}

struct error *sampled_threads_sweep(struct sampled_threads *threads)
{
    if (threads->all.count <= 2 * threads->living)
        return NULL;
    size_t kept = 0;
    vector_each (thread, &threads->all) {
        if ((*thread)->has_ended)
            free(*thread);
        else
            threads->all.items[kept++] = *thread;
    }
    threads->all.count = kept;
    map_deinit(&threads->by_id);
    vector_each (thread, &threads->all)
        TRY(map_put(&threads->by_id, (*thread)->id, *thread));
    return NULL;
}
