// These commands list what the collector starts from: roots, and the objects that have finalizers.

#include "core/heap/graph/roots.h"
#include "core/heap/analysis/analyses.h"
#include "core/stack/thread_label.h"
#include "repl/commands/commands.h"

// A root that leads to no object is still shown, with its type unknown.
struct described {
    struct cell type;
    struct cell type_id;
    struct cell size;
};

static struct error *describe(struct heap *heap, uint64_t address, struct described *described)
{
    struct heap_object object;
    const char *name;
    *described = (struct described){0};
    struct error *error = heap_read_object(heap, address, &object);
    if (error)
        return error_keep_fatal(error);
    TRY(heap_type_name(heap, object.type, &name));
    *described =
        (struct described){cell_text(name), cell_address(object.type->id), cell_size(object.size)};
    return NULL;
}

static struct error *check_kind(const char *typed)
{
    AUTO_TEXT struct text names = {0};
    for (enum root_kind kind = 0; root_kind_name(kind); kind++) {
        if (string_equal(root_kind_name(kind), typed))
            return NULL;
        text_format(&names, "%s%s", names.length ? ", " : "", root_kind_name(kind));
    }
    return error_create(ERROR_USAGE, "no kind of root is called %s; the kinds are %s", typed,
                        text_string(&names));
}

#define ROOTS_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE)                                                  \
    PUBLIC(kind, CELL_TEXT, 0)                                                                     \
    SECRET(name, CELL_TEXT, COLUMN_NAMES_MEMBER)                                                   \
    PUBLIC(address, CELL_ADDRESS, 0)                                                               \
    PUBLIC(type, CELL_TEXT, COLUMN_LAST | COLUMN_NAMES_TYPE)                                       \
    PUBLIC(thread, CELL_UNSIGNED, COLUMN_OPTIONAL)                                                 \
    PUBLIC(key, CELL_ADDRESS, COLUMN_OPTIONAL)                                                     \
    PUBLIC(strength, CELL_TEXT, COLUMN_HIDDEN)                                                     \
    PUBLIC(slot, CELL_ADDRESS, COLUMN_HIDDEN)                                                      \
    PUBLIC(type_id, CELL_ADDRESS, COLUMN_HIDDEN)                                                   \
    PUBLIC(exact, CELL_BOOL, COLUMN_HIDDEN)                                                        \
    SECRET(thread_name, CELL_TEXT, COLUMN_OPTIONAL | COLUMN_SHRINKS)
DEFINE_ROW(roots_row, ROOTS_COLUMNS);

static struct error *run_roots(struct call *call)
{
    static const char *const strengths[] = {[EDGE_STRONG] = "strong",
                                            [EDGE_SOFT] = "soft",
                                            [EDGE_WEAK] = "weak",
                                            [EDGE_DEPENDENT] = "dependent",
                                            [EDGE_OWNER] = "strong"};
    const char *kind = call_option(call, "kind");
    const char *pattern = call_word(call, 0);
    struct heap *heap;
    if (kind)
        TRY(check_kind(kind));
    TRY(program_heap(call->program, &heap));
    const struct roots *roots;
    TRY(heap_roots(heap, &roots, &call->partial));
    uint64_t thread = 0;
    const char *thread_name = NULL;
    vector_each (root, &roots->all) {
        if ((kind && !string_equal(kind, root_kind_name(root->kind))) ||
            (pattern && !glob_match(pattern, root->name)))
            continue;
        struct described object;
        TRY(describe(heap, root->object, &object));
        if (root->thread != thread)
            TRY(program_thread_name(call->program, root->thread, &thread_name));
        thread = root->thread;
        TRY(emit(call, roots_row, .kind = cell_text(root_kind_name(root->kind)),
                 .name = cell_text(root->name), .address = cell_address(root->object),
                 .type = object.type, .thread = cell_if(root->thread, cell_unsigned(root->thread)),
                 .key = cell_if(root->key, cell_address(root->key)),
                 .strength = cell_text(strengths[root->strength]),
                 .slot = cell_if(root->slot, cell_address(root->slot)), .type_id = object.type_id,
                 .exact = cell_bool(!root->is_possible), .thread_name = cell_text(thread_name)));
    }
    return NULL;
}

const struct command command_roots = {
    .name = "roots",
    .operands = "[GLOB]",
    .operand = OPERAND_WORD,
    .most_words = 1,
    .options = {{"kind", "KIND",
                 "only static, thread-static, handle, finalizer, exception, runtime or stack",
                 OPERAND_WORD}},
    .summary = "The references that keep objects alive, by name",
    .help =
        "address is the object, and slot is where the reference is stored. A weak root keeps "
        "nothing alive, and a dependent one keeps its object only as long as its key lives. A "
        "local is exact: the runtime's own maps list it. In a frame that they do not cover, any "
        "word that points at or into an object is a possible root, which may be stale.",
    .example = "roots --kind handle | group name",
    .table =
        {
            COLUMNS(ROOTS_COLUMNS),
            .lists_objects = true,
            .if_empty = "No root matches.",
        },
    .pause = PAUSE_AT_REST,
    .also_reads = READS_HEAP_DUMP,
    .run = run_roots,
};

#define FINALIZERS_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE)                                             \
    PUBLIC(address, CELL_ADDRESS, 0)                                                               \
    PUBLIC(type, CELL_TEXT, COLUMN_LAST | COLUMN_NAMES_TYPE)                                       \
    PUBLIC(size, CELL_SIZE, 0)                                                                     \
    PUBLIC(ready, CELL_BOOL, 0)                                                                    \
    PUBLIC(type_id, CELL_ADDRESS, COLUMN_HIDDEN)
DEFINE_ROW(finalizers_row, FINALIZERS_COLUMNS);

static struct error *emit_finalizable(void *context, const struct finalizable *finalizable)
{
    struct call *call = context;
    if (!finalizable->is_ready && call_option(call, "ready"))
        return NULL;
    struct described object;
    TRY(describe(call->program->heap, finalizable->object, &object));
    return emit(call, finalizers_row, .address = cell_address(finalizable->object),
                .type = object.type, .size = object.size, .ready = cell_bool(finalizable->is_ready),
                .type_id = object.type_id);
}

static struct error *run_finalizers(struct call *call)
{
    struct heap *heap;
    TRY(program_heap(call->program, &heap));
    TRY(heap_require_walkable(heap, &call->partial));
    return program_call(call->program, "finalizers", collector.finalizable, emit_finalizable, call);
}

const struct command command_finalizers = {
    .name = "finalizers",
    .options = {{"ready", NULL, "only those that have died and wait for their finalizer",
                 OPERAND_NONE}},
    .summary = "Objects that are registered for finalization",
    .help = "Many that are ready mean that a finalizer is slow or blocked; `stack --all` shows "
            "where. An object whose finalizer was suppressed stays registered until it dies.",
    .example = "finalizers | group type",
    .table =
        {
            COLUMNS(FINALIZERS_COLUMNS),
            .lists_objects = true,
            .if_empty = "No object is waiting for a finalizer.",
        },
    .pause = PAUSE_AT_REST,
    .also_reads = READS_HEAP_DUMP,
    .run = run_finalizers,
};
