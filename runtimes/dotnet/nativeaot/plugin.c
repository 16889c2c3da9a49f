#include "runtimes/dotnet/nativeaot/plugin.h"

#include "core/arch/disassembler.h"
#include "runtimes/dotnet/collections.h"
#include "runtimes/dotnet/nativeaot/crash.h"
#include "runtimes/dotnet/nativeaot/debug_header.h"
#include "runtimes/dotnet/nativeaot/faults.h"
#include "runtimes/dotnet/nativeaot/method_names.h"
#include "runtimes/dotnet/nativeaot/method_table.h"
#include "runtimes/dotnet/nativeaot/roots.h"
#include "runtimes/dotnet/nativeaot/sections.h"
#include "runtimes/dotnet/nativeaot/shapes.h"
#include "runtimes/dotnet/nativeaot/statics.h"
#include "runtimes/dotnet/nativeaot/threads.h"
#include "runtimes/dotnet/nativeaot/unmangle.h"

// The compilation unit that holds all managed code; statics.c says what is wrong with it.
#define MANAGED_UNIT "il.cpp"

static struct error *detect(struct program *program, void **instance)
{
    struct module *module;
    uint64_t header;
    TRY(debug_header_find(program, &module, &header));
    if (!module)
        return NULL;
    struct nativeaot *aot = ALLOCATED(calloc(1, sizeof(*aot)));
    *aot = (struct nativeaot){
        .program = program, .target = program->target, .module = module, .debug_header = header};
    module->misplacing_unit = MANAGED_UNIT;
    *instance = aot;
    return NULL;
}

static void close_instance(void *instance)
{
    struct nativeaot *aot = instance;
    threads_destroy(aot->threads);
    statics_destroy(aot->statics);
    unmangler_destroy(aot->unmangler);
    method_names_destroy(aot->method_names);
    type_names_destroy(aot->type_names);
    metadata_destroy(aot->metadata);
    dotnet_gc_deinit(&aot->gc);
    layout_deinit(&aot->layout);
    map_deinit(&aot->shapes);
    map_deinit(&aot->published);
    arena_deinit(&aot->arena);
    free(aot);
}

// RhGetRuntimeVersion does nothing but return the address of a string.
static struct error *read_full_version(struct nativeaot *aot)
{
    enum {
        LONGEST_VERSION = 64
    };
    uint8_t code[64];
    struct symbol getter;
    AUTO_DISASSEMBLER struct disassembler *disassembler = NULL;
    TRY(module_find_symbol(aot->module, "RhGetRuntimeVersion", &getter));
    TRY(disassembler_create(aot->target->arch, &disassembler));
    struct bytes left = {code, target_read_some(aot->target, getter.address, sizeof(code), code)};
    struct instruction next = {.address = getter.address};
    while (!next.target && !next.is_return &&
           disassembler_decode(disassembler, left, next.address + next.size, &next))
        left = bytes_slice(left, next.size, SIZE_MAX);

    AUTO_TEXT struct text version = {0};
    TRY(target_read_string(aot->target, next.target, LONGEST_VERSION, &version));
    if (strtoul(text_string(&version), NULL, 10) == aot->version) {
        layout_set(&aot->layout, AOT_VERSION_STRING, next.target, SOURCE_DISASSEMBLY);
        aot->full_version = ALLOCATED(text_keep(&version, &aot->arena));
    }
    return NULL;
}

static struct error *resolve(void *instance)
{
    struct nativeaot *aot = instance;
    TRY(debug_header_read(aot));
    aot->full_version = ALLOCATED(arena_format(&aot->arena, "%u", aot->version));
    struct layout_sources sources = {
        .find_published = debug_header_value,
        .context = aot,
        .module = aot->module,
        .version = aot->version,
    };
    TRY(layout_init(&aot->layout, aot_layout_specs, AOT_ROW_COUNT, &sources));
    layout_set(&aot->layout, AOT_DEBUG_HEADER, aot->debug_header, SOURCE_SEARCH);
    TRY(error_keep_fatal(read_full_version(aot)));
    TRY(method_table_resolve_format(aot));
    TRY(sections_resolve(aot));
    uint64_t variables;
    TRY(layout_get(&aot->layout, AOT_GC_VARIABLES, &variables));
    return dotnet_gc_init(&aot->gc, variables, &sources);
}

static void invalidate(void *instance)
{
    struct nativeaot *aot = instance;
    threads_destroy(TAKE(aot->threads));
}

static void describe(void *instance, struct runtime_description *description)
{
    const struct nativeaot *aot = instance;
    *description = (struct runtime_description){
        .title = ".NET Native AOT",
        .version = aot->full_version,
        .module = aot->module,
        .debug_file_adds =
            "names of fields and methods, statics, and the collector's settings and budgets",
    };
    if (aot->gc.layout.sources.scope)
        description->collector = aot->gc.is_server ? "server" : "workstation";
}

static struct error *list_layout(void *instance, layout_visitor *visit, void *context)
{
    struct nativeaot *aot = instance;
    TRY(layout_each(&aot->layout, visit, context));
    TRY(layout_each(&aot->gc.layout, visit, context));
    return roots_each_layout_row(aot, visit, context);
}

static struct error *read_machine(void *instance, struct machine *machine)
{
    struct nativeaot *aot = instance;
    uint64_t processors;
    TRY(gc_read_machine(&aot->gc, machine));
    TRY(layout_read(&aot->layout, AOT_PROCESSOR_COUNT, 0, sizeof(uint32_t), &processors));
    machine->cpu_count = cell_count(processors);
    return NULL;
}

static struct error *list_settings(void *instance, setting_visitor *visit, void *context)
{
    struct nativeaot *aot = instance;
    return gc_each_setting(&aot->gc, visit, context);
}

static struct error *read_collection(void *instance, struct collection *collection)
{
    struct nativeaot *aot = instance;
    return gc_read_collection(&aot->gc, collection);
}

static struct error *list_generations(void *instance, generation_visitor *visit, void *context)
{
    struct nativeaot *aot = instance;
    return gc_each_generation(&aot->gc, visit, context);
}

// The server collector also suspends the program, outside any collection, to change its heaps.
static struct error *is_suspending(struct nativeaot *aot, bool *suspending)
{
    uint64_t flag = 0;
    TRY(error_ignore(layout_read(&aot->layout, AOT_TRAP_THREADS, 0, sizeof(uint32_t), &flag),
                     ERROR_NOT_FOUND));
    *suspending = flag != 0;
    return NULL;
}

static struct error *map_heap(void *instance, struct heap_map *map)
{
    struct nativeaot *aot = instance;
    TRY(gc_map_heap(&aot->gc, map));
    bool suspending;
    TRY(is_suspending(aot, &suspending));
    if (suspending && map->state == HEAP_AT_REST) {
        map->state = HEAP_UNSETTLED;
        map->why = "the process was caught while threads were suspended for a collection";
    }
    return threads_add_allocation_contexts(aot, map);
}

static struct error *name_type(void *instance, const struct heap_type *type, const char **name)
{
    return type_name_of(instance, type->id, name);
}

static uint64_t started_at(void *instance)
{
    struct nativeaot *aot = instance;
    struct symbol symbol;
    return failed(module_find_symbol(aot->module, "__managed__Main", &symbol)) ? 0 : symbol.address;
}

static struct error *is_collecting(void *instance, bool *collecting)
{
    struct nativeaot *aot = instance;
    struct gc_activity activity;
    TRY(gc_read_activity(&aot->gc, &activity));
    TRY(is_suspending(aot, collecting));
    *collecting |= activity.moving || activity.blocking || activity.background;
    return NULL;
}

static struct error *read_meter(void *instance, struct meter *meter)
{
    struct nativeaot *aot = instance;
    return gc_read_meter(&aot->gc, meter);
}

static struct error *list_finished(void *instance, record_visitor *visit, void *context)
{
    struct nativeaot *aot = instance;
    uint64_t flag;
    TRY(layout_get(&aot->layout, AOT_TRAP_THREADS, &flag));
    return gc_each_finished(&aot->gc, flag, visit, context);
}

static struct error *choose_probes(void *instance, enum probe_purpose purpose,
                                   struct collection_probes *probes)
{
    struct nativeaot *aot = instance;
    uint64_t flag;
    TRY(layout_get(&aot->layout, AOT_TRAP_THREADS, &flag));
    return gc_choose_probes(&aot->gc, flag, purpose, probes);
}

static struct error *read_probe(void *instance, const struct probe *probe,
                                struct probe_reading *reading)
{
    struct nativeaot *aot = instance;
    uint64_t flag;
    TRY(layout_get(&aot->layout, AOT_TRAP_THREADS, &flag));
    return gc_read_probe(&aot->gc, flag, probe, reading);
}

const struct runtime nativeaot_runtime = {
    .size = sizeof(struct runtime),
    .interface_version = RUNTIME_INTERFACE_VERSION,
    .name = "nativeaot",
    .detect = detect,
    .close = close_instance,
    .resolve = resolve,
    .invalidate = invalidate,
    .describe = describe,
    .layout = list_layout,
    .machine = read_machine,
    .settings = list_settings,
    .collection = read_collection,
    .generations = list_generations,
    .map_heap = map_heap,
    .describe_type = method_table_describe,
    .scan = gc_scan,
    .name_type = name_type,
    .shape_type = shape_of_type,
    .string = string_of_object,
    .entries = dotnet_entries,
    .statics = statics_each,
    .roots = roots_each,
    .finalizable = roots_each_finalizable,
    .is_plumbing = dotnet_is_plumbing,
    .describe_thread = thread_describe,
    .name_function = method_name_at,
    .unwind = fault_unwind,
    .restore_return = thread_restore_return,
    .fatal_errors = crash_each_error,
    .started_at = started_at,
    .is_collecting = is_collecting,
    .meter = read_meter,
    .finished_collections = list_finished,
    .collection_probes = choose_probes,
    .read_probe = read_probe,
};
