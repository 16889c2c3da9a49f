#include "runtimes/dotnet/nativeaot/types/method_names.h"

#include "runtimes/dotnet/metadata/native_format.h"
#include "runtimes/dotnet/nativeaot/types/unmangle.h"
#include "runtimes/dotnet/nativeaot/vm/functions.h"
#include "runtimes/dotnet/nativeaot/vm/method_table.h"
#include "runtimes/dotnet/nativeaot/vm/sections.h"

// Each entry's first byte says what differs from the entry before it.
enum {
    NEW_OWNER = 0x01,
    NEW_NAME = 0x02,
    NEW_SIGNATURE = 0x04,
    NEW_GENERIC_SIGNATURE = 0x08,
};

struct method {
    uint64_t start;
    struct handle owner;
    uint32_t name;
    uint32_t parameters; // This is the list of its generic parameters, or 0 if it has none.

    // This is set only for a method that reflection can call. Such a method lists its generic
    // parameters as records instead of as names, and its `owner` is found from this MethodTable
    // when it is named.
    uint64_t owner_table;
};

struct method_names {
    VECTOR(struct method) methods; // They are sorted by address.
    struct map known;
};

void method_names_destroy(struct method_names *names)
{
    if (!names)
        return;
    vector_deinit(&names->methods);
    map_deinit(&names->known);
    free(names);
}

static struct error *read_table(struct nativeaot *aot, struct method_names *names)
{
    struct metadata *metadata;
    AUTO_WINDOW struct window table = {0};
    TRY(metadata_open(aot, &metadata));
    TRY(section_read(aot, SECTION_STACK_TRACES, &table));
    struct cursor cursor = cursor_at(table.bytes, sizeof(uint32_t)); // The entries follow a count.
    struct method method = {0};
    while (cursor_has_more(&cursor)) {
        uint64_t changes = cursor_unsigned(&cursor, 1);
        if (changes & NEW_OWNER)
            method.owner =
                metadata_token(metadata, (uint32_t)cursor_unsigned(&cursor, sizeof(uint32_t)));
        if (changes & NEW_NAME)
            method.name = native_unsigned(&cursor);
        if (changes & (NEW_SIGNATURE | NEW_GENERIC_SIGNATURE)) {
            native_unsigned(&cursor);
            method.parameters = changes & NEW_GENERIC_SIGNATURE ? native_unsigned(&cursor) : 0;
        }
        uint64_t origin = table.address + cursor.offset;
        method.start =
            origin + (uint64_t)sign_extend(cursor_unsigned(&cursor, sizeof(int32_t)), 32);
        if (!cursor.overrun)
            TRY(vector_push(&names->methods, method));
    }
    return NULL;
}

struct invoke_reading {
    struct nativeaot *aot;
    struct method_names *names;
    struct address_range fixups;
    uint64_t has_entry_point;
};

static struct error *take_fixup(const struct invoke_reading *reading, struct cursor *entry,
                                uint64_t *address)
{
    uint64_t fixup = reading->fixups.start + native_unsigned(entry) * sizeof(int32_t);
    *address = 0;
    return entry->overrun || fixup >= reading->fixups.end
               ? NULL
               : read_relative_pointer(reading->aot->target, fixup, address);
}

static struct error *read_invoke_entry(void *context, struct cursor *entry)
{
    const struct invoke_reading *reading = context;
    const struct metadata *metadata = reading->aot->metadata;
    if (!(native_unsigned(entry) & reading->has_entry_point))
        return NULL;
    struct method_record record =
        metadata_method(metadata, metadata_token(metadata, native_unsigned(entry)).offset);
    struct method method = {.name = record.name, .parameters = record.parameters};
    TRY(take_fixup(reading, entry, &method.owner_table));
    TRY(take_fixup(reading, entry, &method.start));
    return method.owner_table && method.start ? vector_push(&reading->names->methods, method)
                                              : NULL;
}

// The table for stack traces leaves out the methods that reflection knows, such as Main.
static struct error *read_invoke_map(struct nativeaot *aot, struct method_names *names)
{
    struct invoke_reading reading = {.aot = aot, .names = names};
    struct metadata *metadata;
    AUTO_WINDOW struct window table = {0};
    TRY(metadata_open(aot, &metadata));
    TRY(layout_get(&aot->layout, AOT_FLAG_HAS_ENTRY_POINT, &reading.has_entry_point));
    TRY(section_find(aot, SECTION_COMMON_FIXUPS, &reading.fixups));
    TRY(section_read(aot, SECTION_INVOKE_MAP, &table));
    return native_hashtable_each(table.bytes, read_invoke_entry, &reading);
}

static struct error *open_method_names(struct nativeaot *aot, struct method_names **result)
{
    *result = aot->method_names;
    if (*result)
        return NULL;
    struct method_names *names = *result = aot->method_names = ALLOCATED(calloc(1, sizeof(*names)));
    struct error *error = error_keep_fatal(read_table(aot, names));
    if (!error)
        error = read_invoke_map(aot, names);
    vector_sort_by_key(&names->methods);
    return error_keep_fatal(error);
}

struct error *method_owners_each(struct nativeaot *aot, handle_visitor *visit, void *context)
{
    struct method_names *names;
    TRY(open_method_names(aot, &names));
    uint32_t previous = 0;
    vector_each (method, &names->methods) {
        if (!method->owner_table && method->owner.offset != previous)
            TRY(visit(context, method->owner));
        previous = method->owner.offset;
    }
    return NULL;
}

static bool append_from_table(struct nativeaot *aot, const struct method *method, struct text *text)
{
    const struct metadata *metadata = aot->metadata;
    struct handle owner = method->owner;
    if (method->owner_table &&
        error_consume(type_definition_handle(aot, method->owner_table, &owner)))
        return false;
    struct name_path path;
    struct bytes name = metadata_string(metadata, method->name);
    if (name.size == 0 || !metadata_type_path(metadata, owner, &path))
        return false;
    AUTO_TEXT struct text arguments = {0};
    size_t count = metadata_type_arguments(metadata, owner, &arguments);
    name_path_append(&path, text_string(&arguments), arguments.exhausted ? 0 : count, text);
    text_append_char(text, '.');
    text_append_bytes(text, name.data, name.size);

    text_truncate(&arguments, 0);
    count = method->owner_table ? metadata_parameter_list(metadata, method->parameters, &arguments)
                                : metadata_string_list(metadata, method->parameters, &arguments);
    const char *parameter = text_string(&arguments);
    for (size_t i = 0; i < count && !arguments.exhausted; i++, parameter += strlen(parameter) + 1)
        text_format(text, "%s%s%s", i == 0 ? "<" : ", ", parameter, i + 1 == count ? ">" : "");
    return true;
}

// The name is NULL if neither the table nor a symbol has it.
static struct error *name_method(struct nativeaot *aot, struct method_names *names, uint64_t start,
                                 const struct symbol *symbol, const char **result)
{
    *result = map_get(&names->known, start);
    if (*result)
        return NULL;
    AUTO_TEXT struct text text = {0};
    const struct method *method = vector_floor(&names->methods, start);
    if (!method || method->start != start || !append_from_table(aot, method, &text)) {
        if (!symbol)
            return NULL;
        TRY(unmangle_method(aot, symbol->raw_name, &text));
    }
    char *name = ALLOCATED(text_keep(&text, &aot->arena));
    *result = name;
    return map_put(&names->known, start, name);
}

// The table has starts but no lengths, so a symbol or the call-frame information decides which
// method holds an address.
struct error *method_name_at(void *instance, uint64_t address, const struct symbol *symbol,
                             struct function_name *function)
{
    struct nativeaot *aot = instance;
    struct method_names *names;
    if (!module_contains(aot->module, address))
        return NULL;
    bool is_managed = false;
    TRY(error_keep_fatal(is_managed_code(aot, address, &is_managed)));
    if (!is_managed)
        return NULL;
    TRY(open_method_names(aot, &names));
    // A stripped program's few symbols only mark the bounds of sections.
    if (symbol && symbol->is_function && symbol->size > 0) {
        function->start = symbol->address;
    } else {
        struct frame_code code;
        symbol = NULL;
        TRY(managed_function_at(aot, address, &code));
        function->start = code.method_start;
    }
    TRY(name_method(aot, names, function->start, symbol, &function->name));
    function->is_managed = true;
    function->is_library = function->name && is_library_method(function->name);
    function->is_dispatcher = function->name && is_dispatcher_method(function->name);
    return NULL;
}

struct method_search {
    struct nativeaot *aot;
    const char *name;
    address_visitor *visit;
    void *context;
    struct map visited;
};

static struct error *match_method(struct method_search *search, uint64_t address,
                                  const struct symbol *symbol)
{
    struct function_name function = {0};
    TRY(error_keep_fatal(method_name_at(search->aot, address, symbol, &function)));
    if (!function.name || !method_is_called(function.name, search->name) ||
        map_get(&search->visited, function.start))
        return NULL;
    TRY(map_put(&search->visited, function.start, search));
    return search->visit(search->context, function.start);
}

static struct error *match_symbol(void *context, const struct symbol *symbol)
{
    return symbol->is_function ? match_method(context, symbol->address, symbol) : NULL;
}

static struct error *search_methods(struct method_search *search, const char *own_name)
{
    struct nativeaot *aot = search->aot;
    struct method_names *names;
    struct bytes wanted = {(const uint8_t *)own_name, strcspn(own_name, "<")};
    TRY(open_method_names(aot, &names));
    vector_each (method, &names->methods) {
        if (bytes_equal(metadata_string(aot->metadata, method->name), wanted))
            TRY(match_method(search, method->start, NULL));
    }
    // However a symbol is mangled, it has the method's own name in it.
    AUTO_TEXT struct text pattern = {0};
    text_format(&pattern, "*%.*s*", (int)wanted.size, own_name);
    return module_match_symbols(aot->module, text_string(&pattern), match_symbol, search);
}

static struct error *each_body(struct nativeaot *aot, const char *name, address_visitor *visit,
                               void *context)
{
    struct method_search search = {.aot = aot, .name = name, .visit = visit, .context = context};
    const char *dot = strrchr(name, '.');
    struct error *error = dot ? search_methods(&search, dot + 1) : NULL;
    map_deinit(&search.visited);
    return error;
}

static struct error *take_first(void *context, uint64_t start)
{
    *(uint64_t *)context = start;
    return error_stop();
}

struct error *method_find(void *instance, const char *name, uint64_t *start)
{
    *start = 0;
    return error_ignore(each_body(instance, name, take_first, start), ERROR_STOP);
}

struct error *method_bodies(void *instance, const char *name, address_visitor *visit, void *context,
                            struct text *missed)
{
    text_append(missed, "it will miss any calls that the compiler inlined");
    return each_body(instance, name, visit, context);
}
