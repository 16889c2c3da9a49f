#include "runtimes/hotspot/vm/methods.h"

#include "runtimes/hotspot/vm/classes.h"

enum {
    HAS_LINES = 1,
    LONGEST_LINE_TABLE = 1 << 16,

    // An entry is one byte of small steps, or this and then two signed numbers.
    LARGE_STEPS = 0xff,
    LINE_BITS = 3,
    END_OF_LINES = 0,
};

static struct error *read_names(struct hotspot *jvm, uint64_t constant, struct java_method *method)
{
    struct layout *layout = &jvm->layout;
    uint64_t pool;
    uint64_t word;
    struct java_class *class;
    AUTO_TEXT struct text text = {0};
    TRY(layout_read_word(layout, JVM_CONSTANT_POOL, constant, &pool));
    TRY(layout_read_word(layout, JVM_POOL_HOLDER, pool, &method->holder));
    TRY(class_find(jvm, method->holder, &class));
    text_format(&text, "%s.", class->name);
    TRY(layout_read(layout, JVM_CONSTANT_NAME, constant, sizeof(uint16_t), &word));
    TRY(pool_append_symbol(jvm, pool, (uint32_t)word, &text));
    method->name = ALLOCATED(text_keep(&text, &jvm->arena));

    method->is_library = method_is_of_jdk(method->name);

    TRY(layout_read(layout, JVM_POOL_SOURCE_FILE, pool, sizeof(uint16_t), &word));
    if (!word)
        return NULL;
    text_truncate(&text, 0);
    TRY(pool_append_symbol(jvm, pool, (uint32_t)word, &text));
    method->file = ALLOCATED(text_keep(&text, &jvm->arena));
    return NULL;
}

struct error *method_find_record(struct hotspot *jvm, uint64_t address,
                                 const struct java_method **result)
{
    *result = map_get(&jvm->methods, address);
    if (*result)
        return NULL;
    struct java_method method = {0};
    uint64_t constant;
    uint64_t word;
    TRY(layout_read_word(&jvm->layout, JVM_METHOD_CONSTANT, address, &constant));
    TRY(read_names(jvm, constant, &method));
    TRY(layout_get(&jvm->layout, JVM_CONSTANT_SIZE, &word));
    method.bytecode.start = constant + word;
    TRY(layout_read(&jvm->layout, JVM_CONSTANT_CODE_SIZE, constant, sizeof(uint16_t), &word));
    method.bytecode.end = method.bytecode.start + word;
    TRY(layout_read(&jvm->layout, JVM_CONSTANT_FLAGS, constant, sizeof(uint16_t), &word));
    method.has_lines = word & HAS_LINES;
    struct java_method *kept = ALLOCATED(arena_copy(&jvm->arena, &method, 1, sizeof(method)));
    *result = kept;
    return map_put(&jvm->methods, address, kept);
}

static int64_t take_signed(const struct hotspot *jvm, struct cursor *stream)
{
    uint32_t folded = unsigned5_take(jvm, stream);
    return folded % 2 ? -(int64_t)(folded / 2) - 1 : folded / 2;
}

// The table follows the bytecode, and is in no order.
static struct error *find_line(struct hotspot *jvm, const struct java_method *method,
                               int64_t wanted, unsigned *result)
{
    AUTO_WINDOW struct window window = {0};
    TRY(window_reserve(&window, LONGEST_LINE_TABLE));
    size_t size =
        target_read_some(jvm->target, method->bytecode.end, LONGEST_LINE_TABLE, window.buffer);
    struct cursor stream = cursor_at((struct bytes){window.buffer, size}, 0);
    int64_t position = 0;
    int64_t line = 0;
    int64_t best = -1;
    while (best != wanted) {
        uint64_t entry = cursor_unsigned(&stream, 1);
        if (entry == END_OF_LINES)
            break;
        if (entry == LARGE_STEPS) {
            position += take_signed(jvm, &stream);
            line += take_signed(jvm, &stream);
        } else {
            position += (int64_t)(entry >> LINE_BITS);
            line += (int64_t)zero_extend(entry, LINE_BITS);
        }
        if (position <= wanted && position >= best) {
            best = position;
            *result = (unsigned)line;
        }
    }
    return NULL;
}

struct error *method_source(struct hotspot *jvm, uint64_t address, uint64_t position,
                            struct source_position *source)
{
    const struct java_method *method;
    TRY(method_find_record(jvm, address, &method));
    *source = (struct source_position){
        .function = method->name, .is_library = method->is_library, .method = address};
    if (method->has_lines && position < method->bytecode.end - method->bytecode.start)
        TRY(find_line(jvm, method, (int64_t)position, &source->line));
    source->file = source->line ? method->file : NULL;
    return NULL;
}

bool method_is_of_jdk(const char *method)
{
    return string_starts_with(method, "java.") || string_starts_with(method, "jdk.") ||
           string_starts_with(method, "sun.");
}
