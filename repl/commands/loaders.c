// Class loaders and load contexts.

#include "core/heap/loader_list.h"
#include "core/heap/walk.h"
#include "repl/commands/commands.h"

static struct error *emit_loader(struct call *call, struct heap *heap, const struct loader *loader)
{
    struct heap_object object;
    const char *type = NULL;
    if (loader->address) {
        TRY(heap_read_object(heap, loader->address, &object));
        TRY(heap_type_name(heap, object.type, &type));
    }
    return emit(call, cell_text(loader->name),
                cell_if(loader->address, cell_address(loader->address)), cell_count(loader->types),
                loader->bytes, loader->unloading,
                cell_if(loader->keeper, cell_address(loader->keeper)), cell_text(type));
}

static struct error *run_loaders(struct call *call)
{
    struct heap *heap;
    CLEANUP(loader_list_deinit) struct loader_list list = {0};
    TRY(program_heap(call->program, &heap));
    TRY(heap_require_walkable(heap, &call->partial));
    TRY(heap_list_loaders(heap, &list, &call->partial));
    vector_each (loader, &list.all)
        TRY(emit_loader(call, heap, loader));
    return NULL;
}

const struct command command_loaders = {
    .name = "loaders",
    .summary = "Class loaders and load contexts, the most type data first",
    .help =
        "types counts what each has loaded, with arrays, instantiations and hidden classes. bytes "
        "is their data outside the heap: the metaspace in use, or what the loader heaps have "
        "committed. On .NET, contexts that cannot unload share the default one's heaps, so "
        "their bytes is null. unloading says whether a context was told to unload; a JVM has no "
        "such state. A loader stays while its keeper lives, so `path` on that shows what pins "
        "it; keeper is null if it can never unload. One that has loaded nothing is left out.",
    .example = "loaders | group name",
    .table =
        {
            COLUMNS({"name", CELL_TEXT, COLUMN_LAST | COLUMN_SHRINKS},
                    {"address", CELL_ADDRESS, COLUMN_OPTIONAL}, {"types", CELL_COUNT, 0},
                    {"bytes", CELL_SIZE, COLUMN_OPTIONAL},
                    {"unloading", CELL_BOOL, COLUMN_OPTIONAL},
                    {"keeper", CELL_ADDRESS, COLUMN_OPTIONAL}, {"type", CELL_TEXT, COLUMN_HIDDEN}),
            .top = 25,
        },
    .pause = PAUSE_AT_REST,
    .run = run_loaders,
};
