#include "core/hangs/tasks.h"

#include <inttypes.h>

enum {
    // Tasks that have several awaiters multiply the chains through them.
    MOST_STEPS = 1 << 26
};

struct link {
    struct pending_task task; // The task comes first, so that links sort by its address.
    bool is_awaiter;
    bool is_on_path;
    bool was_reached;
};

struct chaining {
    struct task_chains *chains;
    struct progress *progress;
    VECTOR(struct link) links; // A task's links follow each other, and the first has its marks.
    VECTOR(struct link *) path;
    struct map names;
    struct map by_text;
    uint64_t steps;
};

static void chaining_deinit(struct chaining *chaining)
{
    vector_deinit(&chaining->links);
    vector_deinit(&chaining->path);
    map_deinit(&chaining->names);
    map_deinit(&chaining->by_text);
}

void task_chains_deinit(struct task_chains *chains)
{
    vector_each (chain, &chains->all)
        vector_deinit(&(*chain)->members);
    vector_deinit(&chains->all);
    vector_deinit(&chains->each_method);
    arena_deinit(&chains->arena);
}

// Equal names get one copy, so that chains can be compared by their addresses.
static struct error *keep_name(struct chaining *chaining, const char **name)
{
    char *kept = *name ? map_get_name(&chaining->names, *name) : NULL;
    if (*name && !kept) {
        kept = ALLOCATED(arena_string(&chaining->chains->arena, *name));
        TRY(map_put_name(&chaining->names, kept, kept));
    }
    *name = kept;
    return NULL;
}

static struct error *keep_task(void *context, const struct pending_task *task)
{
    struct chaining *chaining = context;
    struct pending_task kept = *task;
    TRY(keep_name(chaining, &kept.name));
    TRY(keep_name(chaining, &kept.frame_prefix));
    TRY(vector_push(&chaining->links, (struct link){.task = *task}));
    vector_last(&chaining->links)->task = kept;
    return NULL;
}

// The result is NULL if the task is not pending.
static struct link *first_link(struct chaining *chaining, uint64_t object)
{
    size_t below = vector_count_keys_up_to(chaining->links.items, chaining->links.count,
                                           sizeof(struct link), object - 1);
    bool is_found = object && below < chaining->links.count &&
                    chaining->links.items[below].task.object == object;
    return is_found ? &chaining->links.items[below] : NULL;
}

static struct error *count_path(struct chaining *chaining)
{
    struct arena *arena = &chaining->chains->arena;
    AUTO_TEXT struct text text = {0};
    bool has_method = false;
    bool is_idle = true;
    vector_each (link, &chaining->path) {
        text_format(&text, "%p %" PRIu64 " ", (*link)->task.name, (*link)->task.state.bits);
        has_method |= (*link)->task.is_method;
        is_idle &= !(*link)->task.is_own;
    }
    chaining->steps += chaining->path.count;
    struct task_chain *chain = map_get_name(&chaining->by_text, text_string(&text));
    if (has_method && !chain) {
        struct pending_task *tasks =
            ALLOCATED(arena_new(arena, struct pending_task, chaining->path.count));
        for (size_t i = 0; i < chaining->path.count; i++)
            tasks[i] = chaining->path.items[i]->task;
        chain = ALLOCATED(arena_new(arena, struct task_chain, 1));
        *chain =
            (struct task_chain){.tasks = tasks, .length = chaining->path.count, .is_idle = is_idle};
        TRY(map_put_name(&chaining->by_text, ALLOCATED(text_keep(&text, arena)), chain));
        TRY(vector_push(&chaining->chains->all, chain));
    }
    if (!chain)
        return NULL;
    chain->count++;
    for (size_t i = 0; chaining->chains->keeps_members && i < chain->length; i++)
        TRY(vector_push(&chain->members, chaining->path.items[i]->task.object));
    return NULL;
}

// This moves the path to the next awaiter of the last task on it that has one more.
static void turn_back(struct chaining *chaining)
{
    while (chaining->path.count > 0) {
        struct link **last = vector_last(&chaining->path);
        if (*last < vector_last(&chaining->links) &&
            (*last)[1].task.object == (*last)->task.object) {
            ++*last;
            return;
        }
        first_link(chaining, (*last)->task.object)->is_on_path = false;
        chaining->path.count--;
    }
}

static struct error *follow_from(struct chaining *chaining, struct link *next)
{
    while (chaining->steps < MOST_STEPS) {
        TRY(progress_check(chaining->progress));
        if (next && !next->is_on_path) {
            next->is_on_path = next->was_reached = true;
            TRY(vector_push(&chaining->path, next));
        } else {
            TRY(count_path(chaining));
            turn_back(chaining);
        }
        if (chaining->path.count == 0)
            break;
        next = first_link(chaining, (*vector_last(&chaining->path))->task.awaiter);
    }
    return NULL;
}

static int compare_chains(const void *left, const void *right)
{
    const struct task_chain *a = *(struct task_chain *const *)left;
    const struct task_chain *b = *(struct task_chain *const *)right;
    if (a->is_idle != b->is_idle)
        return a->is_idle - b->is_idle;
    return a->count != b->count ? compare_u64(b->count, a->count)
                                : compare_u64(a->tasks->object, b->tasks->object);
}

struct error *heap_find_task_chains(struct heap *heap, struct task_chains *chains,
                                    struct partial *partial)
{
    CLEANUP(chaining_deinit)
    struct chaining chaining = {.chains = chains, .progress = heap->program->options.progress};
    TRY(heap_require_linked(heap, partial));
    TRY(program_call(heap->program, "tasks", hangs.tasks, heap, keep_task, &chaining, partial));
    vector_sort_by_key(&chaining.links);
    vector_each (link, &chaining.links) {
        struct link *awaiter = first_link(&chaining, link->task.awaiter);
        if (awaiter)
            awaiter->is_awaiter = true;
        bool is_method = link->task.is_method && link == first_link(&chaining, link->task.object);
        chains->methods += is_method;
        if (is_method && chains->keeps_methods)
            TRY(vector_push(&chains->each_method, link->task));
    }
    // What the first round leaves are tasks that await each other in a circle.
    for (int round = 0; round < 2; round++) {
        vector_each (link, &chaining.links) {
            bool starts = round == 0 ? !link->is_awaiter : !link->was_reached;
            if (starts && link == first_link(&chaining, link->task.object))
                TRY(follow_from(&chaining, link));
        }
    }
    if (chaining.steps >= MOST_STEPS)
        partial_add(partial, 0, 0, "there are too many chains to count");
    vector_sort(&chains->all, compare_chains);
    return NULL;
}
