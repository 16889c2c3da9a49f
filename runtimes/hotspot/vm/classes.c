#include "runtimes/hotspot/vm/classes.h"

#include <inttypes.h>

#include "runtimes/common/list_guard.h"

#define PRIMITIVE(LETTER, KIND, NAME, SIZE)                                                        \
    {                                                                                              \
        (LETTER),                                                                                  \
        {                                                                                          \
            .kind = (KIND), .name = (NAME), .size = (SIZE), .is_signed = (KIND) == TYPE_INTEGER,   \
            .is_managed = true                                                                     \
        }                                                                                          \
    }

static const struct {
    char letter;
    struct type type;
} primitives[] = {
    PRIMITIVE('Z', TYPE_BOOL, "boolean", 1),   PRIMITIVE('B', TYPE_INTEGER, "byte", 1),
    PRIMITIVE('C', TYPE_CHARACTER, "char", 2), PRIMITIVE('S', TYPE_INTEGER, "short", 2),
    PRIMITIVE('I', TYPE_INTEGER, "int", 4),    PRIMITIVE('J', TYPE_INTEGER, "long", 8),
    PRIMITIVE('F', TYPE_FLOAT, "float", 4),    PRIMITIVE('D', TYPE_FLOAT, "double", 8),
};

const struct type *descriptor_primitive(const char *descriptor)
{
    array_each (primitive, primitives) {
        if (primitive->letter == descriptor[0])
            return &primitive->type;
    }
    return NULL;
}

// A hidden class has its address after a plus, which Java shows as a slash.
static void append_class_name(const char *name, size_t length, struct text *text)
{
    for (size_t i = 0; i < length; i++) {
        if (name[i] == '/')
            text_append_char(text, '.');
        else if (string_starts_with(name + i, "+0x"))
            text_append_char(text, '/');
        else
            text_append_char(text, name[i]);
    }
}

void descriptor_append_name(const char *descriptor, struct text *text)
{
    size_t dimensions = strspn(descriptor, "[");
    const char *element = descriptor + dimensions;
    const struct type *primitive = descriptor_primitive(element);
    if (primitive)
        text_append(text, primitive->name);
    else if (*element)
        append_class_name(element + 1, strcspn(element + 1, ";"), text);
    for (size_t i = 0; i < dimensions; i++)
        text_append(text, "[]");
}

struct error *symbol_append(struct hotspot *jvm, uint64_t address, struct text *text)
{
    uint64_t length;
    uint64_t body;
    TRY(layout_read(&jvm->layout, JVM_SYMBOL_LENGTH, address, sizeof(uint16_t), &length));
    TRY(layout_get(&jvm->layout, JVM_SYMBOL_BODY, &body));
    return target_read_string(jvm->target, address + body, length, text);
}

// Every class lists java.lang.Object first among its ancestors.
static struct error *class_read_layout(struct hotspot *jvm, uint64_t address, int32_t *layout)
{
    uint64_t root;
    uint64_t bits;
    TRY(layout_read_word(&jvm->layout, JVM_CLASS_ROOT, address, &root));
    TRY(layout_read(&jvm->layout, JVM_CLASS_LAYOUT, address, sizeof(*layout), &bits));
    *layout = (int32_t)bits;
    return root == jvm->object_class
               ? NULL
               : error_create(ERROR_CORRUPT, "0x%" PRIx64 " is not a class", address);
}

// An anonymous class gets the name that a hidden one has. An array of them has none of its own.
static struct error *append_anonymous_suffix(struct hotspot *jvm, uint64_t class, struct text *name)
{
    uint64_t word;
    TRY(layout_read_word(&jvm->layout, JVM_CLASS_LOADER, class, &word));
    TRY(layout_read(&jvm->layout, JVM_LOADER_IS_HIDDEN, word, sizeof(bool), &word));
    if (word)
        text_format(name, "+0x%016" PRIx64, class);
    return NULL;
}

struct error *klass_read(struct hotspot *jvm, struct java_class *class)
{
    uint64_t symbol;
    AUTO_TEXT struct text text = {0};
    TRY(class_read_layout(jvm, class->address, &class->layout));
    TRY(layout_read_word(&jvm->layout, JVM_CLASS_NAME, class->address, &symbol));
    TRY(symbol_append(jvm, symbol, &text));
    if (jvm->traits.names_anonymous_by_address && class->layout >= 0)
        TRY(append_anonymous_suffix(jvm, class->address, &text));
    class->descriptor = ALLOCATED(text_keep(&text, &jvm->arena));
    return NULL;
}

struct error *class_find(struct hotspot *jvm, uint64_t address, struct java_class **result)
{
    *result = map_get(&jvm->classes, address);
    if (*result)
        return NULL;
    struct java_class class = {.address = address};
    AUTO_TEXT struct text text = {0};
    TRY(jvm->reader->read_class(jvm, &class));
    // Until JDK 21.0.3 this array's name was not that of an array.
    if (string_equal(class.descriptor, "Ljdk/internal/vm/FillerArray;"))
        class.descriptor = "[Ljdk/internal/vm/FillerElement;";
    if (class.descriptor[0] == '[')
        descriptor_append_name(class.descriptor, &text);
    else
        append_class_name(class.descriptor, strlen(class.descriptor), &text);
    class.name = ALLOCATED(text_keep(&text, &jvm->arena));
    *result = ALLOCATED(arena_copy(&jvm->arena, &class, 1, sizeof(class)));
    return map_put(&jvm->classes, address, *result);
}

// A loader also lists what never became a class of the program's: a class's previous version, after
// an agent has replaced it, and one whose definition failed.
static struct error *is_loaded(struct hotspot *jvm, uint64_t address, bool *loaded)
{
    uint64_t shape;
    uint64_t state;
    uint64_t first_loaded;
    TRY(layout_read(&jvm->layout, JVM_CLASS_LAYOUT, address, sizeof(int32_t), &shape));
    *loaded = (int32_t)shape < 0;
    if (*loaded)
        return NULL;
    TRY(layout_read(&jvm->layout, JVM_CLASS_STATE, address, sizeof(uint8_t), &state));
    TRY(layout_get(&jvm->layout, JVM_STATE_LOADED, &first_loaded));
    *loaded = state >= first_loaded;
    return NULL;
}

struct error *klasses_each(struct hotspot *jvm, class_visitor *visit, void *context)
{
    uint64_t loader;
    TRY(layout_read_word(&jvm->layout, JVM_LOADERS, 0, &loader));
    struct list_guard guard = {.items = "classes"};
    while (loader) {
        uint64_t class;
        TRY(list_guard_step(&guard, loader));
        TRY(program_check_interrupt(jvm->program));
        TRY(layout_read_word(&jvm->layout, JVM_LOADER_CLASSES, loader, &class));
        while (class) {
            bool loaded;
            TRY(list_guard_step(&guard, class));
            TRY(is_loaded(jvm, class, &loaded));
            if (loaded)
                TRY(visit(context, class));
            TRY(layout_read_word(&jvm->layout, JVM_CLASS_NEXT, class, &class));
        }
        TRY(layout_read_word(&jvm->layout, JVM_LOADER_NEXT, loader, &loader));
    }
    return NULL;
}

struct error *class_each_method(struct hotspot *jvm, uint64_t class, address_visitor *visit,
                                void *context)
{
    uint64_t array;
    uint64_t count;
    TRY(layout_read_word(&jvm->layout, JVM_CLASS_METHODS, class, &array));
    TRY(layout_read(&jvm->layout, JVM_METADATA_ARRAY_LENGTH, array, sizeof(int32_t), &count));
    for (uint64_t i = 0; i < min_u64(count, UINT16_MAX); i++) {
        uint64_t method;
        TRY(layout_read_word(&jvm->layout, JVM_METHOD_ARRAY_DATA, array + i * sizeof(method),
                             &method));
        TRY(visit(context, method));
    }
    return NULL;
}

struct error *pool_append_symbol(struct hotspot *jvm, uint64_t pool, uint32_t index,
                                 struct text *text)
{
    uint64_t symbol;
    TRY(layout_read_word(&jvm->layout, JVM_POOL_SIZE, pool + index * sizeof(symbol), &symbol));
    return symbol_append(jvm, symbol, text);
}

// A number has up to five bytes, of which all but the last are high ones. From JDK 20 on, each is
// stored plus 1.
uint32_t unsigned5_take(const struct hotspot *jvm, struct cursor *stream)
{
    enum {
        MOST_BYTES = 5,
        FIRST_HIGH_BYTE = 192,
        BITS_PER_BYTE = 6,
        FIRST_WITH_EXCESS = 20,
    };
    uint32_t excess = jvm->version >= FIRST_WITH_EXCESS;
    uint32_t sum = 0;
    for (unsigned i = 0; i < MOST_BYTES; i++) {
        uint32_t byte = (uint32_t)cursor_unsigned(stream, 1);
        sum += (byte - excess) << BITS_PER_BYTE * i;
        if (byte < FIRST_HIGH_BYTE)
            break;
    }
    return sum;
}

struct error *jvm_read_handle(struct hotspot *jvm, size_t row, uint64_t base, uint64_t *object)
{
    TRY(layout_read_word(&jvm->layout, row, base, object));
    bool is_of_class = row == JVM_CLASS_MIRROR || row == JVM_LOADER_OBJECT;
    if (is_of_class ? jvm->traits.has_bare_class_references : jvm->traits.has_bare_references)
        return NULL;
    if (*object)
        TRY(target_read_word(jvm->target, *object, object));
    *object = jvm_resolve(jvm, *object);
    return NULL;
}

bool loader_class_is_built_in(const char *descriptor)
{
    return string_starts_with(descriptor, "jdk/internal/loader/ClassLoaders$") ||
           string_starts_with(descriptor, "sun/misc/Launcher$");
}

static struct error *is_built_in(struct hotspot *jvm, uint64_t object, bool *is)
{
    uint64_t word;
    AUTO_TEXT struct text name = {0};
    TRY(target_read_word(jvm->target, object + jvm->format.class_offset, &word));
    TRY(layout_read_word(&jvm->layout, JVM_CLASS_NAME, decode_class(&jvm->format, word), &word));
    TRY(symbol_append(jvm, word, &name));
    *is = loader_class_is_built_in(text_string(&name));
    return NULL;
}

struct error *loader_keeper(struct hotspot *jvm, uint64_t loader, uint64_t *keeper)
{
    uint64_t is_hidden;
    uint64_t class;
    bool lasts = false;
    *keeper = 0;
    TRY(layout_read(&jvm->layout, JVM_LOADER_IS_HIDDEN, loader, sizeof(bool), &is_hidden));
    if (is_hidden) {
        TRY(layout_read_word(&jvm->layout, JVM_LOADER_CLASSES, loader, &class));
        return class ? jvm_read_handle(jvm, JVM_CLASS_MIRROR, class, keeper) : NULL;
    }
    TRY(jvm_read_handle(jvm, JVM_LOADER_OBJECT, loader, keeper));
    if (*keeper)
        TRY(is_built_in(jvm, *keeper, &lasts));
    if (lasts)
        *keeper = 0;
    return NULL;
}

void classes_forget(struct hotspot *jvm)
{
    map_deinit(&jvm->classes);
    map_deinit(&jvm->classes_by_name);
    jvm->resumed_ns = monotonic_ns();
    map_deinit(&jvm->origin_texts);
    map_deinit(&jvm->recorded_frames);
    map_deinit(&jvm->frame_names);
    map_deinit(&jvm->slot_types);
}

struct error *mirror_read_class(struct hotspot *jvm, uint64_t mirror, size_t field, uint64_t *class)
{
    uint64_t offset;
    TRY(layout_read(&jvm->layout, field, 0, sizeof(int32_t), &offset));
    return target_read_word(jvm->target, mirror + offset, class);
}

static struct error *note_name(void *context, uint64_t address)
{
    struct hotspot *jvm = context;
    struct java_class *class;
    TRY(class_find(jvm, address, &class));
    return map_put_name(&jvm->classes_by_name, class->name, class);
}

struct error *class_of_function(struct hotspot *jvm, const char *function,
                                const struct java_class **class)
{
    const char *dot = strrchr(function, '.');
    if (jvm->classes_by_name.count == 0)
        TRY(classes_each(jvm, note_name, jvm));
    *class = dot ? map_get_prefix(&jvm->classes_by_name, function, (size_t)(dot - function)) : NULL;
    return NULL;
}
