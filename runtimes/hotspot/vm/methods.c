#include "runtimes/hotspot/vm/methods.h"

#include "runtimes/hotspot/vm/classes.h"

#define LIFETIME_NS NS_PER_SECOND

enum {
    HAS_LINES = 1,
    USUAL_LINE_TABLE = 1 << 8,
    LONGEST_LINE_TABLE = 1 << 16,

    // An entry is one byte of small steps, or this and then two signed numbers.
    LARGE_STEPS = 0xff,
    LINE_BITS = 3,
    END_OF_LINES = 0,
};

struct line_entry {
    uint32_t position;
    uint32_t line;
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

    bool is_in_pool = jvm_has_row(jvm, JVM_POOL_SOURCE_FILE);
    TRY(layout_read(layout, is_in_pool ? JVM_POOL_SOURCE_FILE : JVM_CLASS_SOURCE_FILE,
                    is_in_pool ? pool : method->holder, sizeof(uint16_t), &word));
    // A method handle's intrinsic has no lines, and an index that is of another pool than its own.
    if (!word || !method->has_lines)
        return NULL;
    text_truncate(&text, 0);
    TRY(pool_append_symbol(jvm, pool, (uint32_t)word, &text));
    method->file = ALLOCATED(text_keep(&text, &jvm->arena));
    return NULL;
}

struct known_method {
    struct java_method record;
    uint64_t identity; // It is a hash of the names and the place of the bytecode.
    uint64_t checked_ns;
    const struct line_entry *lines; // It is NULL until a line has been asked for.
    size_t line_count;
};

// A method that takes the place of an unloaded one may have all of its addresses, so the texts
// count.
static struct error *read_identity(struct hotspot *jvm, uint64_t constant, uint64_t *identity)
{
    struct layout *layout = &jvm->layout;
    uint64_t pool;
    uint64_t holder;
    uint64_t word;
    AUTO_TEXT struct text text = {0};
    TRY(layout_read_word(layout, JVM_CONSTANT_POOL, constant, &pool));
    TRY(layout_read_word(layout, JVM_POOL_HOLDER, pool, &holder));
    TRY(layout_read_word(layout, JVM_CLASS_NAME, holder, &word));
    TRY(symbol_append(jvm, word, &text));
    TRY(layout_read(layout, JVM_CONSTANT_NAME, constant, sizeof(uint16_t), &word));
    TRY(pool_append_symbol(jvm, pool, (uint32_t)word, &text));
    TRY(layout_read(layout, JVM_CONSTANT_CODE_SIZE, constant, sizeof(uint16_t), &word));
    *identity = hash_bytes(text_string(&text), text.length) ^
                hash_number(hash_number(hash_number(constant) + holder) + word);
    return NULL;
}

static struct error *read_record(struct hotspot *jvm, uint64_t constant, struct java_method *method)
{
    uint64_t word;
    TRY(layout_get(&jvm->layout, JVM_CONSTANT_SIZE, &word));
    method->bytecode.start = constant + word;
    TRY(layout_read(&jvm->layout, JVM_CONSTANT_CODE_SIZE, constant, sizeof(uint16_t), &word));
    method->bytecode.end = method->bytecode.start + word;
    TRY(layout_read(&jvm->layout, JVM_CONSTANT_FLAGS, constant, sizeof(uint16_t), &word));
    method->has_lines = word & HAS_LINES;
    return read_names(jvm, constant, method);
}

static struct error *find_method(struct hotspot *jvm, uint64_t address,
                                 struct known_method **result)
{
    *result = map_get(&jvm->methods, address);
    if (*result && jvm_is_fresh(jvm, (*result)->checked_ns, LIFETIME_NS))
        return NULL;
    struct known_method method = {.checked_ns = monotonic_ns()};
    uint64_t constant;
    TRY(layout_read_word(&jvm->layout, JVM_METHOD_CONSTANT, address, &constant));
    TRY(read_identity(jvm, constant, &method.identity));
    if (*result && (*result)->identity == method.identity) {
        (*result)->checked_ns = method.checked_ns;
        return NULL;
    }
    TRY(read_record(jvm, constant, &method.record));
    *result = ALLOCATED(arena_copy(&jvm->arena, &method, 1, sizeof(method)));
    return map_put(&jvm->methods, address, *result);
}

struct error *method_find_record(struct hotspot *jvm, uint64_t address,
                                 const struct java_method **result)
{
    struct known_method *method;
    TRY(find_method(jvm, address, &method));
    *result = &method->record;
    return NULL;
}

static int64_t take_signed(const struct hotspot *jvm, struct cursor *stream)
{
    uint32_t folded = unsigned5_take(jvm, stream);
    return folded % 2 ? -(int64_t)(folded / 2) - 1 : folded / 2;
}

typedef VECTOR(struct line_entry) line_entries;

// The result says whether the table has ended within the bytes.
static struct error *decode_lines(const struct hotspot *jvm, struct bytes table,
                                  line_entries *entries, bool *has_ended)
{
    struct cursor stream = cursor_at(table, 0);
    int64_t position = 0;
    int64_t line = 0;
    entries->count = 0;
    for (uint64_t entry; (entry = cursor_unsigned(&stream, 1)) != END_OF_LINES;) {
        if (entry == LARGE_STEPS) {
            position += take_signed(jvm, &stream);
            line += take_signed(jvm, &stream);
        } else {
            position += (int64_t)(entry >> LINE_BITS);
            line += (int64_t)zero_extend(entry, LINE_BITS);
        }
        TRY(vector_push(entries, ((struct line_entry){(uint32_t)position, (uint32_t)line})));
    }
    *has_ended = !stream.overrun;
    return NULL;
}

// The table follows the bytecode, and nothing says how long it is.
static struct error *read_lines(struct hotspot *jvm, struct known_method *method)
{
    AUTO_WINDOW struct window window = {0};
    AUTO_VECTOR line_entries entries = {0};
    bool has_ended = false;
    for (size_t size = USUAL_LINE_TABLE; !has_ended && size <= LONGEST_LINE_TABLE; size *= 4) {
        TRY(window_reserve(&window, size));
        size_t read =
            target_read_some(jvm->target, method->record.bytecode.end, size, window.buffer);
        TRY(decode_lines(jvm, (struct bytes){window.buffer, read}, &entries, &has_ended));
    }
    method->line_count = entries.count;
    TRY(vector_push(&entries, (struct line_entry){0}));
    method->lines =
        ALLOCATED(arena_copy(&jvm->arena, entries.items, entries.count, sizeof(*entries.items)));
    return NULL;
}

// The entries are in no order.
static unsigned find_line(const struct known_method *method, uint64_t wanted)
{
    const struct line_entry *best = NULL;
    for (size_t i = 0; i < method->line_count && !(best && best->position == wanted); i++) {
        const struct line_entry *entry = &method->lines[i];
        if (entry->position <= wanted && (!best || entry->position >= best->position))
            best = entry;
    }
    return best ? best->line : 0;
}

struct error *method_source(struct hotspot *jvm, uint64_t address, uint64_t position,
                            struct source_position *source)
{
    struct known_method *known;
    TRY(find_method(jvm, address, &known));
    const struct java_method *method = &known->record;
    *source = (struct source_position){
        .function = method->name, .is_library = method->is_library, .method = address};
    if (!method->has_lines || position >= method->bytecode.end - method->bytecode.start)
        return NULL;
    if (!known->lines)
        TRY(read_lines(jvm, known));
    source->line = find_line(known, position);
    source->file = source->line ? method->file : NULL;
    return NULL;
}

bool method_is_of_jdk(const char *method)
{
    return string_starts_with(method, "java.") || string_starts_with(method, "jdk.") ||
           string_starts_with(method, "sun.");
}
