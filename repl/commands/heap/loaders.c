// The command `loaders` lists class loaders and load contexts.

#include "repl/commands/heap/loaders.h"

#include "core/heap/walk/index.h"
#include "repl/commands/commands.h"

struct error *call_follow_to_keeper(struct call *call, struct loader_list *list, uint64_t *address)
{
    struct partial omissions = {0};
    if (list->all.count == 0)
        TRY(error_keep_fatal(heap_list_loaders(call->program->heap, list, &omissions)));
    const struct loader *loader = loader_list_find(list, *address);
    if (!loader || !loader->keeper || loader->unloading.kind != CELL_BOOL ||
        !loader->unloading.bits)
        return NULL;
    *address = loader->keeper;
    if (call->note.length == 0)
        text_append(&call->note,
                    "A context that is unloading stays as long as its keeper lives, so "
                    "the path leads to that.");
    return NULL;
}

#define LOADERS_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE)                                                \
    SECRET(name, CELL_TEXT, COLUMN_LAST | COLUMN_SHRINKS)                                          \
    PUBLIC(address, CELL_ADDRESS, COLUMN_OPTIONAL)                                                 \
    PUBLIC(types, CELL_COUNT, 0)                                                                   \
    PUBLIC(bytes, CELL_SIZE, COLUMN_OPTIONAL)                                                      \
    PUBLIC(unloading, CELL_BOOL, COLUMN_OPTIONAL)                                                  \
    PUBLIC(keeper, CELL_ADDRESS, COLUMN_OPTIONAL)                                                  \
    PUBLIC(type, CELL_TEXT, COLUMN_HIDDEN)
DEFINE_ROW(loaders_row, LOADERS_COLUMNS);

static struct error *emit_loader(struct call *call, struct heap *heap, const struct loader *loader)
{
    struct heap_object object;
    const char *type = NULL;
    struct error *error = loader->address ? heap_read_object(heap, loader->address, &object) : NULL;
    if (loader->address && !error)
        TRY(heap_type_name(heap, object.type, &type));
    TRY(partial_go_on_without(&call->partial, "types of loaders", error));
    return emit(
        call, loaders_row, .name = cell_text(loader->name),
        .address = cell_if(loader->address, cell_address(loader->address)),
        .types = cell_count(loader->types), .bytes = loader->bytes, .unloading = loader->unloading,
        .keeper = cell_if(loader->keeper, cell_address(loader->keeper)), .type = cell_text(type));
}

static struct error *start_loaders(struct call *call)
{
    struct heap *heap;
    TRY(program_heap(call->program, &heap));
    TRY(heap_require_linked(heap, &call->partial));
    return heap_list_loaders(heap, call->state, &call->partial);
}

static struct error *run_loaders(struct call *call)
{
    const struct loader_list *list = call->state;
    vector_each (loader, &list->all)
        TRY(emit_loader(call, call->program->heap, loader));
    return NULL;
}

static struct error *run_loader_of(struct call *call, uint64_t address)
{
    struct heap *heap = call->program->heap;
    struct heap_object object;
    struct type_origin origin = {0};
    TRY(heap_object_at(heap, address, &object, &call->partial));
    TRY(program_call(call->program, "where types come from", objects.type_origin, object.type,
                     &origin));
    const struct loader *loader = loader_list_find(call->state, origin.loader);
    return loader && origin.loader_name ? emit_loader(call, heap, loader) : NULL;
}

static void release_loaders(struct call *call)
{
    loader_list_deinit(call->state);
}

const struct command command_loaders = {
    .name = "loaders",
    .operands = "[ADDR]",
    .operand = OPERAND_ADDRESS,
    .most_words = 1,
    .summary = "Class loaders and load contexts, the most type data first",
    .help =
        "types counts what each has loaded, with arrays, instantiations and hidden classes. bytes "
        "is their data outside the heap: the metaspace in use, or what the loader heaps have "
        "committed. On .NET, contexts that cannot unload share the default one's heaps, so "
        "their bytes is null. unloading says whether a context was told to unload; a JVM has no "
        "such state. A loader stays while its keeper lives, so `path` on that shows what pins "
        "it; keeper is null if it can never unload. One that has loaded nothing is left out. Given "
        "an object, it shows only the loader of that one's type.",
    .example = "loaders | group name",
    .table =
        {
            COLUMNS(LOADERS_COLUMNS),
            .top = 25,
        },
    .pause = PAUSE_AT_REST,
    .state_size = sizeof(struct loader_list),
    .start = start_loaders,
    .also_reads = READS_HEAP_DUMP,
    .run = run_loaders,
    .run_at = run_loader_of,
    .release = release_loaders,
};
