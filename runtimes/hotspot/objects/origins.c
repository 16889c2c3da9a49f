#include "runtimes/hotspot/objects/origins.h"

#include "runtimes/hotspot/objects/libraries.h"
#include "runtimes/hotspot/objects/rows.h"
#include "runtimes/hotspot/stack_maps/rows.h"
#include "runtimes/hotspot/vm/fields.h"
#include "runtimes/hotspot/vm/methods.h"

#define LAUNCHER "sun/launcher/LauncherHelper"
#define PLATFORM_LOADER "jdk.internal.loader.ClassLoaders$PlatformClassLoader"
#define EXTENSION_LOADER "sun.misc.Launcher$ExtClassLoader"

enum {
    LONGEST_TEXT = 4096
};

// Many classes share each of their strings, so those are kept by address. Null gives NULL.
static struct error *read_text(struct hotspot *jvm, struct heap *heap, uint64_t address,
                               const char **result)
{
    *result = map_get(&jvm->origin_texts, address);
    if (*result || !address)
        return NULL;
    AUTO_TEXT struct text text = {0};
    TRY(string_append_at(heap, address, LONGEST_TEXT, &text));
    char *kept = ALLOCATED(text_keep(&text, &jvm->arena));
    *result = kept;
    return map_put(&jvm->origin_texts, address, kept);
}

// This replaces an address with that in a field of its object. Null stays null.
static struct error *step(struct heap *heap, const char *class, const char *field,
                          uint64_t *address)
{
    struct heap_object object;
    if (!*address)
        return NULL;
    TRY(heap_read_object(heap, *address, &object));
    return object_inherited_field(heap, &object, class, field, address);
}

static struct error *read_path(struct hotspot *jvm, struct heap *heap, uint64_t class,
                               const char **path)
{
    uint64_t address;
    TRY(class_follow(jvm, class, LINK_DOMAIN, &address));
    TRY(step(heap, "java.security.ProtectionDomain", "codesource", &address));
    TRY(step(heap, "java.security.CodeSource", "location", &address));
    TRY(step(heap, "java.net.URL", "file", &address));
    return read_text(jvm, heap, address, path);
}

// The JDK's own classes need no path. One that cannot be read is left out.
static struct error *read_source(struct hotspot *jvm, struct heap *heap, uint64_t address,
                                 bool needs_path, struct class_source *source)
{
    struct java_class *class;
    TRY(class_find(jvm, address, &class));
    const char *dot = strrchr(class->name, '.');
    source->package =
        ALLOCATED(arena_substring(&jvm->arena, class->name, dot ? (size_t)(dot - class->name) : 0));
    source->path = NULL;
    return needs_path ? error_keep_fatal(read_path(jvm, heap, address, &source->path)) : NULL;
}

struct main_search {
    struct hotspot *jvm;
    uint64_t mirror;
};

static struct error *look_in_launcher(void *context, uint64_t address)
{
    struct main_search *search = context;
    struct java_class *class;
    uint64_t statics;
    TRY(class_find(search->jvm, address, &class));
    if (!string_equal(class->descriptor, LAUNCHER))
        return NULL;
    TRY(class_find_statics(search->jvm, address, &class, &statics));
    for (size_t i = 0; statics && i < class->field_count; i++) {
        const struct java_field *field = &class->fields[i];
        if (field->is_static && string_equal(field->name, "appClass"))
            TRY(value_bits(search->jvm->target, value_at(field->type, statics + field->offset),
                           &search->mirror));
    }
    return error_stop();
}

static struct error *read_main(struct hotspot *jvm, struct heap *heap, struct class_source *main)
{
    struct main_search search = {.jvm = jvm};
    uint64_t class;
    TRY(error_ignore(classes_each(jvm, look_in_launcher, &search), ERROR_STOP));
    if (!search.mirror)
        return NULL;
    TRY(jvm->reader->class_of_mirror(jvm, search.mirror, &class));
    return read_source(jvm, heap, class, true, main);
}

// A JVM that another program embeds has no main class.
static struct error *find_main(struct hotspot *jvm, struct heap *heap)
{
    if (jvm->main_source)
        return NULL;
    struct class_source *main = ALLOCATED(arena_new(&jvm->arena, struct class_source, 1));
    main->package = "";
    TRY(error_keep_fatal(read_main(jvm, heap, main)));
    jvm->main_source = main;
    return NULL;
}

// The name is the last part of a path such as "/app.jar!/BOOT-INF/lib/h2.jar!/".
static const char *archive_name(struct arena *arena, const char *path)
{
    size_t end = strlen(path);
    while (end > 1 && strchr("/!", path[end - 1]))
        end--;
    const char *trimmed = arena_substring(arena, path, end);
    return trimmed && end > 1 ? path_basename(trimmed) : trimmed;
}

struct error *java_loader_name(struct hotspot *jvm, struct heap *heap, uint64_t loader,
                               const char **name)
{
    struct heap_object object;
    uint64_t string = 0;
    *name = "bootstrap";
    if (!loader)
        return NULL;
    TRY(heap_read_object(heap, loader, &object));
    // JDK 8's loaders have no names.
    TRY(error_ignore(
        object_inherited_field(heap, &object, "java.lang.ClassLoader", "name", &string),
        ERROR_NOT_FOUND));
    return string ? read_text(jvm, heap, string, name) : heap_type_name(heap, object.type, name);
}

static struct error *is_jdk_loader(struct heap *heap, uint64_t loader, bool *is)
{
    struct heap_object object;
    const char *type;
    *is = !loader;
    if (!loader)
        return NULL;
    TRY(heap_read_object(heap, loader, &object));
    TRY(heap_type_name(heap, object.type, &type));
    *is = string_equal(type, PLATFORM_LOADER) || string_equal(type, EXTENSION_LOADER);
    return NULL;
}

// JDK 8 has no modules, so its own classes go by one name. A heap dump leaves the field out.
static struct error *read_module(struct hotspot *jvm, struct heap *heap, uint64_t class,
                                 struct type_origin *origin)
{
    uint64_t address;
    if (jvm->traits.lacks_modules && origin->is_library)
        origin->module = "JDK";
    TRY(class_follow(jvm, class, LINK_MIRROR, &address));
    if (error_consume(step(heap, "java.lang.Class", "module", &address)))
        return NULL;
    TRY(step(heap, "java.lang.Module", "name", &address));
    return read_text(jvm, heap, address, &origin->module);
}

static struct error *describe_class(struct hotspot *jvm, struct heap *heap, uint64_t class,
                                    struct type_origin *origin)
{
    struct class_source source;
    TRY(is_jdk_loader(heap, origin->loader, &origin->is_library));
    TRY(read_module(jvm, heap, class, origin));
    TRY(read_source(jvm, heap, class, !origin->is_library, &source));
    origin->package = source.package;
    if (!origin->module && source.path)
        origin->module = ALLOCATED(archive_name(&jvm->arena, source.path));
    if (origin->is_library)
        return NULL;
    TRY(find_main(jvm, heap));
    origin->is_library = class_is_library(&source, jvm->main_source);
    return NULL;
}

// A lambda's class has the package, the loader and the protection domain of the one around it.
struct error *java_type_origin(void *instance, const struct heap_type *type,
                               struct type_origin *origin)
{
    struct hotspot *jvm = instance;
    struct heap *heap;
    struct java_class *class;
    *origin = (struct type_origin){.package = "", .is_library = true};
    if (type->is_free)
        return NULL;
    TRY(program_heap(jvm->program, &heap));
    TRY(class_find(jvm, type->id, &class));
    TRY(class_follow(jvm, type->id, LINK_LOADER, &origin->loader));
    TRY(java_loader_name(jvm, heap, origin->loader, &origin->loader_name));
    uint64_t element = type->id;
    if (class->layout < 0 && !string_ends_with(class->descriptor, ";"))
        return read_module(jvm, heap, jvm->object_class, origin);
    if (class->layout < 0)
        TRY(class_follow(jvm, type->id, LINK_ELEMENT, &element));
    return describe_class(jvm, heap, element, origin);
}

// Without its class, a member goes by its package alone.
static struct error *judge_by_name(struct hotspot *jvm, const char *member, bool *is_own)
{
    static const struct class_source no_main = {.package = ""};
    struct heap *heap;
    AUTO_FREE char *package = ALLOCATED(strdup(member));
    for (int parts = 0; parts < 2; parts++) {
        char *dot = strrchr(package, '.');
        *(dot ? dot : package) = '\0';
    }
    if (!error_consume(program_heap(jvm->program, &heap)))
        TRY(find_main(jvm, heap));
    *is_own = !class_is_library(&(struct class_source){.package = package},
                                jvm->main_source ? jvm->main_source : &no_main);
    return NULL;
}

struct error *java_is_own_code(void *instance, const struct frame *frame, bool *is_own)
{
    struct hotspot *jvm = instance;
    uint64_t holder;
    struct java_class *class;
    // The class of a lambda only passes the call on.
    *is_own = false;
    if (strstr(frame->function, "$$Lambda"))
        return NULL;
    TRY(jvm->reader->class_of_frame(jvm, frame, &holder));
    if (!holder)
        return judge_by_name(jvm, frame->function, is_own);
    TRY(class_find(jvm, holder, &class));
    if (class->is_own.kind == CELL_UNKNOWN) {
        struct type_origin origin;
        struct error *error = java_type_origin(jvm, &(struct heap_type){.id = holder}, &origin);
        *is_own = !origin.is_library;
        if (error) {
            TRY(error_keep_fatal(error));
            TRY(judge_by_name(jvm, frame->function, is_own));
        }
        class->is_own = cell_bool(*is_own);
    }
    *is_own = class->is_own.bits;
    return NULL;
}
