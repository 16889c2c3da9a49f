#include "runtimes/hotspot/vm/flags.h"

enum {
    MOST_FLAGS = 1 << 14,
    LONGEST_NAME = 256,
    LONGEST_VALUE = 1 << 16,
    ORIGIN_MASK = 0xf,
};

// The origins are in the order of JVMFlagOrigin, and spelt as the JVM prints them.
static const char *const origins[] = {"default",     "command line", "environment",
                                      "config file", "management",   "ergonomic",
                                      "attach",      "internal",     "jimage"};

// The types are in the order of JVMFlag::FlagType.
static const struct {
    const char *name;
    enum cell_kind kind;
    size_t size;
} flag_types[] = {
    {"bool", CELL_BOOL, 1},       {"int", CELL_INTEGER, 4},    {"uint", CELL_UNSIGNED, 4},
    {"intx", CELL_INTEGER, 8},    {"uintx", CELL_UNSIGNED, 8}, {"uint64_t", CELL_UNSIGNED, 8},
    {"size_t", CELL_UNSIGNED, 8}, {"double", CELL_REAL, 8},    {"ccstr", CELL_TEXT, 8},
    {"ccstrlist", CELL_TEXT, 8},
};

static struct error *read_type(struct hotspot *jvm, uint64_t flag, uint64_t *type)
{
    if (!jvm->traits.names_flag_types)
        return layout_read(&jvm->layout, JVM_FLAG_TYPE, flag, sizeof(int32_t), type);
    uint64_t address;
    AUTO_TEXT struct text name = {0};
    TRY(layout_read_word(&jvm->layout, JVM_FLAG_TYPE, flag, &address));
    TRY(target_read_string(jvm->target, address, LONGEST_NAME, &name));
    *type = 0;
    while (*type < ARRAY_SIZE(flag_types) &&
           !string_equal(flag_types[*type].name, text_string(&name)))
        ++*type;
    return NULL;
}

// A string's characters go in `text`.
static struct error *read_value(struct hotspot *jvm, uint64_t flag, struct text *text,
                                struct cell *cell)
{
    uint64_t type;
    uint64_t address;
    TRY(read_type(jvm, flag, &type));
    TRY(layout_read_word(&jvm->layout, JVM_FLAG_ADDRESS, flag, &address));
    if (type >= ARRAY_SIZE(flag_types))
        return NULL;
    struct cell read = {.kind = flag_types[type].kind};
    TRY(target_read_unsigned(jvm->target, address, flag_types[type].size, &read.bits));
    if (read.kind == CELL_INTEGER)
        read.integer = sign_extend(read.bits, (unsigned)flag_types[type].size * CHAR_BIT);
    if (read.kind == CELL_TEXT && read.bits)
        TRY(target_read_string(jvm->target, read.bits, LONGEST_VALUE, text));
    *cell = read.kind == CELL_TEXT ? cell_text(text_string(text)) : read;
    return NULL;
}

struct error *flags_each(void *instance, setting_visitor *visit, void *context)
{
    struct hotspot *jvm = instance;
    uint64_t flags;
    uint64_t count;
    uint64_t size;
    TRY(layout_read_word(&jvm->layout, JVM_FLAGS, 0, &flags));
    TRY(layout_read_word(&jvm->layout, JVM_FLAG_COUNT, 0, &count));
    TRY(layout_get(&jvm->layout, JVM_FLAG_SIZE, &size));
    // The last flag only marks the end.
    for (uint64_t i = 0; i + 1 < min_u64(count, MOST_FLAGS); i++) {
        AUTO_TEXT struct text name = {0};
        AUTO_TEXT struct text text = {0};
        uint64_t address;
        TRY(layout_read_word(&jvm->layout, JVM_FLAG_NAME, flags + i * size, &address));
        TRY(target_read_string(jvm->target, address, LONGEST_NAME, &name));
        uint64_t origin;
        TRY(layout_read(&jvm->layout, JVM_FLAG_BITS, flags + i * size, sizeof(int32_t), &origin));
        origin &= ORIGIN_MASK;
        struct named_cell setting = {.name = text_string(&name),
                                     .origin =
                                         origin < ARRAY_SIZE(origins) ? origins[origin] : NULL};
        TRY(error_keep_fatal(read_value(jvm, flags + i * size, &text, &setting.cell)));
        TRY(visit(context, &setting));
    }
    return NULL;
}

static struct error *note_heap_limit(void *context, const struct named_cell *flag)
{
    struct machine *machine = context;
    if (string_equal(flag->name, "MaxHeapSize") && flag->cell.kind != CELL_UNKNOWN) {
        machine->memory_limit = cell_size(flag->cell.bits);
        machine->limited_by = cell_text("heap limit");
    }
    return NULL;
}

static bool read_variable(struct hotspot *jvm, const char *name, uint64_t *value)
{
    struct symbol symbol;
    return !error_consume(module_find_symbol(jvm->module, name, &symbol)) &&
           symbol.size <= sizeof(*value) &&
           !error_consume(target_read_unsigned(jvm->target, symbol.address, symbol.size, value));
}

// In a container the JVM asks the cgroup for its memory each time, and keeps only the host's.
struct error *flags_read_machine(void *instance, struct machine *machine)
{
    struct hotspot *jvm = instance;
    uint64_t value;
    if (read_variable(jvm, "os::_initial_active_processor_count", &value))
        machine->cpu_count = cell_count(value);
    if (read_variable(jvm, "OSContainer::_is_containerized", &value) && !value &&
        read_variable(jvm, "os::Linux::_physical_memory", &value))
        machine->physical_memory = cell_size(value);
    return flags_each(jvm, note_heap_limit, machine);
}
