#include "core/heap/graph/roots.h"

#include "core/heap/graph/stack_roots.h"
#include "core/heap/walk/description.h"
#include "core/heap/walk/trace.h"

void roots_destroy(struct roots *roots)
{
    if (!roots)
        return;
    vector_deinit(&roots->all);
    map_deinit(&roots->names);
    map_deinit(&roots->dependent_statics);
    arena_deinit(&roots->arena);
    free(roots);
}

const char *root_kind_name(enum root_kind kind)
{
    static const char *const names[] = {
        [ROOT_STATIC] = "static",       [ROOT_THREAD_STATIC] = "thread-static",
        [ROOT_HANDLE] = "handle",       [ROOT_FINALIZER] = "finalizer",
        [ROOT_EXCEPTION] = "exception", [ROOT_RUNTIME] = "runtime",
        [ROOT_STACK] = "stack",
    };
    return (size_t)kind < ARRAY_SIZE(names) ? names[kind] : NULL;
}

static struct error *keep_root(void *context, const struct root *root)
{
    struct roots *roots = context;
    if (!root->object)
        return NULL;
    TRY(description_check_root(root));
    char *name = map_get_name(&roots->names, root->name);
    if (!name) {
        name = ALLOCATED(arena_string(&roots->arena, root->name));
        TRY(map_put_name(&roots->names, name, name));
    }
    TRY(vector_push(&roots->all, *root));
    vector_last(&roots->all)->name = name;
    return NULL;
}

static int compare_roots(const void *left, const void *right)
{
    const struct root *a = left;
    const struct root *b = right;
    if (a->kind != b->kind)
        return compare_u64(a->kind, b->kind);
    if (a->is_possible != b->is_possible)
        return compare_u64(a->is_possible, b->is_possible);
    if (a->kind == ROOT_STACK && a->thread != b->thread)
        return compare_u64(a->thread, b->thread);
    if (a->kind != ROOT_STACK && a->name != b->name)
        return strcmp(a->name, b->name);
    return a->object != b->object ? compare_u64(a->object, b->object)
                                  : compare_u64(a->slot, b->slot);
}

// A trace leaves out the dead objects that such roots may still lead to.
static void drop_lapsed(const struct heap *heap, struct roots *roots)
{
    size_t kept = 0;
    vector_each (root, &roots->all) {
        if (root_holds(root) ||
            heap_may_have_object(heap, root->strength == EDGE_WEAK ? root->object : root->key))
            roots->all.items[kept++] = *root;
    }
    roots->all.count = kept;
}

static struct error *collect(struct heap *heap, struct roots *roots)
{
    TRY(heap_trace(heap));
    TRY(program_call(heap->program, "roots", roots, heap, keep_root, roots, &roots->omissions));
    drop_lapsed(heap, roots);
    vector_each (root, &roots->all) {
        if (root->thread)
            root->thread = target_shown_thread_id(heap->program->target, root->thread);
    }
    TRY(stack_each_root(heap, keep_root, roots, &roots->omissions));
    vector_sort(&roots->all, compare_roots);
    vector_each (root, &roots->all) {
        if (root->kind == ROOT_STATIC && root->strength == EDGE_DEPENDENT)
            TRY(map_put(&roots->dependent_statics, root->object, root));
    }
    return NULL;
}

struct error *roots_create(struct heap *heap, struct roots **result)
{
    struct roots *roots = ALLOCATED(calloc(1, sizeof(*roots)));
    struct error *error = collect(heap, roots);
    if (error)
        roots_destroy(roots);
    else
        *result = roots;
    return error;
}

const struct root *roots_dependent_static(const struct roots *roots, uint64_t from, uint64_t to)
{
    const struct root *root = map_get(&roots->dependent_statics, to);
    return root && root->key == from ? root : NULL;
}
