#include "runtimes/hotspot/hprof/plugin.h"

#include "runtimes/common/follow.h"
#include "runtimes/hotspot/exceptions/throwables.h"
#include "runtimes/hotspot/export/export.h"
#include "runtimes/hotspot/hangs/executors.h"
#include "runtimes/hotspot/hangs/futures.h"
#include "runtimes/hotspot/hangs/rules.h"
#include "runtimes/hotspot/heap/finalizers.h"
#include "runtimes/hotspot/hprof/locks.h"
#include "runtimes/hotspot/hprof/objects.h"
#include "runtimes/hotspot/hprof/reader.h"
#include "runtimes/hotspot/hprof/roots.h"
#include "runtimes/hotspot/hprof/shortage.h"
#include "runtimes/hotspot/hprof/threads.h"
#include "runtimes/hotspot/objects/collections.h"
#include "runtimes/hotspot/objects/identity.h"
#include "runtimes/hotspot/objects/library_rules.h"
#include "runtimes/hotspot/objects/origins.h"
#include "runtimes/hotspot/objects/shapes.h"
#include "runtimes/hotspot/objects/statics.h"
#include "runtimes/hotspot/objects/summaries.h"
#include "runtimes/hotspot/objects/type_list.h"
#include "runtimes/hotspot/vm/fields.h"

enum {
    LONGEST_PROPERTY = 1 << 16
};

static struct error *detect(struct program *program, void **instance)
{
    struct heap_dump *dump = ALLOCATED(calloc(1, sizeof(*dump)));
    dump->jvm = (struct hotspot){
        .program = program, .target = program_target(program), .reader = &hprof_reader};
    *instance = dump;
    return NULL;
}

static void close_instance(void *instance)
{
    struct heap_dump *dump = instance;
    classes_forget(&dump->jvm);
    vector_deinit(&dump->threads);
    map_deinit(&dump->threads_by_id);
    map_deinit(&dump->sources);
    hprof_image_deinit(&dump->image);
    hprof_index_deinit(&dump->index);
    arena_deinit(&dump->jvm.arena);
    free(dump);
}

static uint64_t address_of(const struct heap_dump *dump, const char *descriptor)
{
    const struct hprof_class *class = dump_boot_class(dump, descriptor);
    return class ? class->address : 0;
}

static struct error *describe_format(struct heap_dump *dump)
{
    struct hotspot *jvm = &dump->jvm;
    const struct hprof_layout *layout = &dump->index.layout;
    jvm->format.references = dump->index.references;
    jvm->object_class = address_of(dump, "java/lang/Object");
    jvm->string_class = address_of(dump, "java/lang/String");
    jvm->mirror_class = dump->index.classes.mirrors->address;
    dump->assumption =
        ALLOCATED(arena_format(&jvm->arena,
                               "A heap dump has no sizes; these assume %u-byte headers, %u-byte "
                               "references and an alignment of %u, %s.",
                               layout->header_size, layout->reference_size, layout->alignment,
                               layout->is_guess ? "as is usual, since its ids are no addresses; "
                                                  "coredig gives the objects addresses of its own"
                                                : "which fit its addresses"));
    return descriptor_stored_type(jvm, "Ljava/lang/Object;", &dump->reference);
}

struct property_search {
    struct heap *heap;
    const char *key;
    struct text value;
};

static struct error *match_property(void *context, const struct entry *entry)
{
    struct property_search *search = context;
    AUTO_TEXT struct text key = {0};
    uint64_t address;
    TRY(value_bits(heap_target(search->heap), entry->key, &address));
    TRY(error_keep_fatal(string_append_at(search->heap, address, LONGEST_PROPERTY, &key)));
    if (!string_equal(text_string(&key), search->key))
        return NULL;
    TRY(value_bits(heap_target(search->heap), entry->value, &address));
    TRY(string_append_at(search->heap, address, LONGEST_PROPERTY, &search->value));
    return error_stop();
}

// The value stays NULL if it cannot be read, as in a dump whose strings were zeroed.
static struct error *read_property(struct heap_dump *dump, struct heap *heap,
                                   const struct heap_object *properties, const char *key,
                                   const char **value)
{
    struct property_search search = {heap, key, .value = {0}};
    struct cell count;
    struct error *error =
        error_keep_fatal(object_entries(heap, properties, match_property, &search, &count));
    if (search.value.length > 0)
        *value = text_keep(&search.value, &dump->jvm.arena);
    text_deinit(&search.value);
    return error;
}

static const char *translate(const char *javas)
{
    static const char *const names[][2] = {
        {"amd64", "x86-64"}, {"x86_64", "x86-64"},    {"aarch64", "arm64"},
        {"Linux", "linux"},  {"Windows*", "windows"},
    };
    array_each (name, names) {
        if (javas && glob_match((*name)[0], javas))
            return (*name)[1];
    }
    return javas;
}

static struct error *read_properties(struct heap_dump *dump, struct file_contents *contents)
{
    struct hotspot *jvm = &dump->jvm;
    struct heap *heap;
    struct heap_object properties;
    TRY(program_heap(jvm->program, &heap));
    TRY(follow_static(heap, "java.lang.System", "props", &properties));
    if (!properties.type)
        return NULL;
    TRY(read_property(dump, heap, &properties, "java.version", &jvm->full_version));
    TRY(read_property(dump, heap, &properties, "sun.java.command", &contents->command_line));
    TRY(read_property(dump, heap, &properties, "os.arch", &contents->architecture));
    TRY(read_property(dump, heap, &properties, "os.name", &contents->system));
    contents->architecture = translate(contents->architecture);
    contents->system = translate(contents->system);
    const char *version = jvm->full_version ? jvm->full_version : "";
    jvm->version =
        (unsigned)strtoul(version + (string_starts_with(version, "1.") ? 2 : 0), NULL, 10);
    return NULL;
}

static struct error *resolve(void *instance)
{
    struct heap_dump *dump = instance;
    struct file_contents contents = {.memory = hprof_image_window, .context = &dump->image};
    TRY(hprof_index_init(&dump->index, dump->jvm.program));
    TRY(hprof_image_init(&dump->image, &dump->index));
    TRY(describe_format(dump));
    TRY(dump_list_threads(dump));
    target_set_contents(dump->jvm.target, &contents);
    TRY(error_keep_fatal(read_properties(dump, &contents)));
    target_set_contents(dump->jvm.target, &contents);
    return dump_add_threads(dump);
}

static void describe(void *instance, struct runtime_description *description)
{
    const struct hotspot *jvm = instance;
    *description = (struct runtime_description){.title = "HotSpot", .version = jvm->full_version};
}

static struct error *list_layout(void *instance, layout_visitor *visit, void *context)
{
    const struct heap_dump *dump = instance;
    const struct hprof_layout *layout = &dump->index.layout;
    enum layout_source source = layout->is_guess ? SOURCE_TABLE : SOURCE_SEARCH;
    const struct {
        struct layout_spec spec;
        struct layout_row row;
    } rows[] = {
        {{.name = "id size"}, {dump->index.records.id_size, SOURCE_RUNTIME}},
        {{.name = "header size"}, {layout->header_size, source}},
        {{.name = "reference size"}, {layout->reference_size, source}},
        {{.name = "alignment"}, {layout->alignment, source}},
    };
    array_each (each, rows)
        TRY(visit(context, &each->spec, &each->row));
    return NULL;
}

static const struct setup_facet setup_facet = {
    .size = sizeof(struct setup_facet),
    .resolve = resolve,
    .describe = describe,
    .layout = list_layout,
    .identify = java_identify,
};

static const struct objects_facet objects_facet = {
    .size = sizeof(struct objects_facet),
    .shape_type = java_shape_type,
    .string = java_string,
    .entries = java_entries,
    .summarise = java_summarise,
    .statics = java_statics_each,
    .type_names = java_list_types,
    .supertypes = dump_list_supertypes,
    .type_origin = dump_type_origin,
    .loaders = dump_loaders_each,
    .export_heap = hprof_export,
    .library_rules = java_library_rules,
    .count_objects = dump_count_objects,
};

static const struct code_facet code_facet = {
    .size = sizeof(struct code_facet),
    .frame_sources = dump_frame_sources,
    .frame_locals = dump_frame_locals,
    .is_own_code = java_is_own_code,
    .stack_roots = dump_stack_roots,
    .fatal_errors = dump_fatal_errors,
    .is_exception = java_is_exception,
    .exception_chain = java_exception_chain,
};

static const struct collector_facet collector_facet = {
    .size = sizeof(struct collector_facet),
    .finalizable = java_finalizable_each,
};

static const struct threads_facet threads_facet = {
    .size = sizeof(struct threads_facet),
    .describe_thread = dump_describe_thread,
    .virtual_threads = dump_virtual_threads,
    .parked_frames = dump_parked_frames,
    .role_rules = java_role_rules,
    .listed_frames = dump_listed_frames,
};

static const struct hangs_facet hangs_facet = {
    .size = sizeof(struct hangs_facet),
    .waits = dump_waits,
    .locks = dump_locks,
    .tasks = java_tasks,
    .thread_pools = java_thread_pools,
    .wait_rules = java_wait_rules,
};

static const struct file_facet file_facet = {
    .size = sizeof(struct file_facet),
    .format = "hprof",
    .lack = "an hprof heap dump has only objects, classes and Java stacks; a core of the JVM, as "
            "`snapshot` takes it, has the rest",
    .matches = hprof_matches,
};

const struct runtime hprof_runtime = {
    .size = sizeof(struct runtime),
    .interface_version = RUNTIME_INTERFACE_VERSION,
    .name = "hotspot",
    .detect = detect,
    .close = close_instance,
    .map_heap = dump_map_heap,
    .describe_type = dump_describe_type,
    .scan = dump_scan,
    .name_type = java_name_type,
    .roots = dump_roots_each,
    .setup = &setup_facet,
    .objects = &objects_facet,
    .code = &code_facet,
    .collector = &collector_facet,
    .threads = &threads_facet,
    .hangs = &hangs_facet,
    .file = &file_facet,
};
