#include "runtimes/dotnet/coreclr/code/method_names.h"

#include "runtimes/dotnet/coreclr/code/code.h"
#include "runtimes/dotnet/coreclr/code/rows.h"
#include "runtimes/dotnet/coreclr/types/types.h"
#include "runtimes/dotnet/coreclr/vm/method_table.h"

// A MethodDesc has the low bits of its row, and the chunk that it is in has the rest.
enum {
    ROW_BITS = 24,
    KIND_MASK = 7,
    KIND_INSTANTIATED = 5,
    KIND_DYNAMIC = 7,
    LONGEST_NAME = 1024,
};

struct error *clr_method_find_chunk(struct coreclr *clr, uint64_t address, uint64_t *chunk)
{
    uint64_t index;
    uint64_t alignment;
    uint64_t header_size;
    TRY(layout_read(&clr->layout, CLR_METHOD_CHUNK_INDEX, address, sizeof(uint8_t), &index));
    TRY(layout_get(&clr->layout, CLR_METHOD_ALIGNMENT, &alignment));
    TRY(layout_get(&clr->layout, CLR_CHUNK_SIZE, &header_size));
    *chunk = address - index * alignment - header_size;
    return NULL;
}

struct error *clr_method_read(struct coreclr *clr, uint64_t address, struct clr_method *method)
{
    struct layout *layout = &clr->layout;
    uint64_t chunk;
    uint64_t low;
    uint64_t high;
    uint64_t word;
    TRY(clr_method_find_chunk(clr, address, &chunk));
    TRY(layout_read(layout, CLR_METHOD_ROW, address, sizeof(uint16_t), &low));
    TRY(layout_read(layout, CLR_CHUNK_ROWS, chunk, sizeof(uint16_t), &high));
    TRY(layout_get(layout, CLR_METHOD_ROW_BITS, &word));
    unsigned low_bits = (unsigned)min_u64(word, 16);
    method->row = (uint32_t)zero_extend(high << low_bits | zero_extend(low, low_bits), ROW_BITS);
    TRY(layout_read(layout, CLR_METHOD_FLAGS, address, sizeof(uint16_t), &word));
    method->is_dynamic = (word & KIND_MASK) == KIND_DYNAMIC;
    method->is_instantiated = (word & KIND_MASK) == KIND_INSTANTIATED;
    if (method->is_dynamic)
        return NULL;
    TRY(layout_read_word(layout, CLR_CHUNK_TYPE, chunk, &word));
    return clr_type_of_handle(clr, word, &method->owner);
}

// A stub has another kind of resolver, which does not point back from the same place.
static struct error *read_resolver(struct coreclr *clr, uint64_t method, uint64_t *object)
{
    uint64_t resolver;
    uint64_t word;
    TRY(layout_read_word(&clr->layout, CLR_METHOD_RESOLVER, method, &resolver));
    TRY(layout_read_word(&clr->layout, CLR_RESOLVER_METHOD, resolver, &word));
    if (word != method)
        return NULL;
    TRY(layout_read_word(&clr->layout, CLR_RESOLVER_HANDLE, resolver, &word));
    return target_read_word(clr->target, word, object);
}

struct error *clr_method_keeper(struct coreclr *clr, uint64_t address, uint64_t *object)
{
    uint64_t word;
    struct clr_table table;
    *object = 0;
    TRY(layout_read(&clr->layout, CLR_METHOD_FLAGS, address, sizeof(uint16_t), &word));
    if ((word & KIND_MASK) == KIND_DYNAMIC)
        return read_resolver(clr, address, object);
    TRY(clr_method_find_chunk(clr, address, &word));
    TRY(layout_read_word(&clr->layout, CLR_CHUNK_TYPE, word, &word));
    TRY(clr_table_read(clr, word, &table));
    return table.is_collectible ? clr_table_loader(clr, &table, object) : NULL;
}

static struct error *append_name(struct coreclr *clr, uint64_t address,
                                 const struct clr_method *method, struct text *text)
{
    if (method->is_dynamic) {
        uint64_t name;
        TRY(layout_read_word(&clr->layout, CLR_METHOD_DYNAMIC_NAME, address, &name));
        text_append(text, "DynamicClass.");
        return target_read_string(clr->target, name, LONGEST_NAME, text);
    }
    const struct clr_type *owner = method->owner;
    const char *name =
        owner->assembly ? ecma_method_name(&owner->assembly->metadata, method->row) : "";
    if (owner->name && *name) {
        text_format(text, "%s.%s", owner->name, name);
        ecma_append_method_parameters(&owner->assembly->metadata, method->row, text);
    }
    return text_check(text);
}

struct error *clr_name_method(struct coreclr *clr, uint64_t address,
                              const struct function_name **result)
{
    *result = clr_cache_get(&clr->method_names, address);
    if (*result)
        return NULL;
    struct clr_method method = {0};
    AUTO_TEXT struct text text = {0};
    TRY(clr_method_read(clr, address, &method));
    TRY(append_name(clr, address, &method, &text));
    struct function_name *named = ALLOCATED(arena_new(&clr->arena, struct function_name, 1));
    if (text.length > 0)
        named->name = ALLOCATED(text_keep(&text, &clr->arena));
    named->module = method.owner && method.owner->assembly ? method.owner->assembly->name : NULL;
    named->is_library = named->name && (is_library_method(named->name) ||
                                        string_starts_with(named->name, "DynamicClass.IL_STUB_"));
    named->is_dispatcher = named->name && is_dispatcher_method(named->name);
    *result = named;
    // The runtime uses a dynamic method's record again, once the method has been collected.
    bool is_passing = !named->name || !method.owner || method.owner->is_passing;
    return clr_cache_put(&clr->method_names, address, named, is_passing);
}

struct error *clr_name_function(void *instance, uint64_t address, const struct symbol *symbol,
                                struct function_name *function)
{
    (void)symbol;
    struct coreclr *clr = instance;
    struct managed_code code;
    const struct function_name *named = NULL;
    if (clr_is_native_code(clr, address))
        return NULL;
    TRY(clr_code_at(clr, address, &code));
    if (!code.method)
        return NULL;
    TRY(error_keep_fatal(clr_name_method(clr, code.method, &named)));
    if (named)
        *function = *named;
    function->is_managed = true;
    function->start = code.start;
    return NULL;
}
