#include "runtimes/dotnet/coreclr/vm/derive.h"

struct data_search {
    struct coreclr *clr;
    uint64_t wanted;
    uint64_t found;
};

// This is the start of GcDacVars.
struct gc_variables {
    uint8_t major_version;
    uint8_t minor_version;
    uint64_t generation_size;
    uint64_t generation_count;
};

static struct error *search_for_gc_variables(void *context, const struct window *window)
{
    struct data_search *search = context;
    struct gc_variables start;
    for (size_t at = 0; at + sizeof(start) <= window->bytes.size; at += sizeof(uint64_t)) {
        memcpy(&start, window->bytes.data + at, sizeof(start));
        if (start.major_version == GC_KNOWN_INTERFACE && start.generation_count == GC_GENERATIONS &&
            start.generation_size >= GC_SMALLEST_GENERATION &&
            start.generation_size <= GC_LARGEST_GENERATION) {
            search->found = window->address + at;
            return error_stop();
        }
    }
    return NULL;
}

static struct error *search_for_word(void *context, const struct window *window)
{
    struct data_search *search = context;
    for (size_t at = 0; at + sizeof(uint64_t) <= window->bytes.size; at += sizeof(uint64_t)) {
        if (load_u64(window->bytes.data + at) == search->wanted) {
            search->found = window->address + at;
            return error_stop();
        }
    }
    return NULL;
}

static struct error *search_data(struct coreclr *clr, window_visitor *visit, uint64_t wanted,
                                 uint64_t *found)
{
    struct data_search search = {clr, wanted, 0};
    TRY(error_ignore(module_each_data_window(clr->module, visit, &search), ERROR_STOP));
    *found = search.found;
    return *found ? NULL : error_create(ERROR_NOT_FOUND, "the runtime's variables are not there");
}

static struct error *derive_gc_variables(struct coreclr *clr)
{
    uint64_t table;
    uint64_t variable;
    TRY(search_data(clr, search_for_gc_variables, 0, &table));
    TRY(search_data(clr, search_for_word, table, &variable));
    layout_set(&clr->layout, CLR_GC_VARIABLES, variable, SOURCE_SEARCH);
    return NULL;
}

// Without the file that exports it, the table is found by its entry for the collector.
static struct error *derive_dac_table(struct coreclr *clr)
{
    struct symbol symbol;
    if (!error_consume(module_find_symbol(clr->module, "g_dacTable", &symbol))) {
        layout_set(&clr->layout, CLR_DAC_TABLE, symbol.address, SOURCE_SYMBOLS);
        return NULL;
    }
    uint64_t variable;
    uint64_t entry;
    uint64_t index;
    TRY(layout_get(&clr->layout, CLR_GC_VARIABLES, &variable));
    TRY(layout_get(&clr->layout, CLR_GC_VARIABLES_INDEX, &index));
    TRY(search_data(clr, search_for_word, variable, &entry));
    layout_set(&clr->layout, CLR_DAC_TABLE, entry - index * sizeof(entry), SOURCE_SEARCH);
    return NULL;
}

static struct error *derive_from_dac_table(struct coreclr *clr, size_t row)
{
    size_t index_row = row + 1; // In rows.h, each variable is followed by its index.
    uint64_t table;
    uint64_t index;
    uint64_t variable;
    TRY(layout_get(&clr->layout, CLR_DAC_TABLE, &table));
    TRY(layout_get(&clr->layout, index_row, &index));
    TRY(target_read_word(clr->target, table + index * sizeof(variable), &variable));
    if (module_contains(clr->module, variable))
        layout_set(&clr->layout, row, variable, SOURCE_RUNTIME);
    return NULL;
}

// Managed code asks for the count through a table of names and functions. The last function that
// the table's function calls before it returns begins by looking at the count that it keeps.
static struct error *derive_processor_count(struct coreclr *clr)
{
    AUTO_VECTOR instructions code = {0};
    uint64_t entry;
    uint64_t offset;
    uint64_t function;
    TRY(module_find_pointer_to(clr->module, "Environment_GetProcessorCount", &entry));
    TRY(layout_get(&clr->layout, CLR_QCALL_FUNCTION, &offset));
    TRY(module_read_pointer(clr->module, entry + offset, &function));
    TRY(module_disassemble(clr->module, function, &code));
    for (size_t i = 0; i < code.count && !code.items[i].is_return; i++) {
        if (code.items[i].is_call)
            function = code.items[i].target;
    }
    code.count = 0;
    TRY(module_disassemble(clr->module, function, &code));
    uint64_t count = 0;
    vector_each (instruction, &code) {
        if (!count && !instruction->is_branch && instruction->access_size == sizeof(uint32_t))
            count = instruction->target;
        if (count && instruction->stores && instruction->target == count)
            layout_set(&clr->layout, CLR_PROCESSOR_COUNT, count, SOURCE_DISASSEMBLY);
    }
    return NULL;
}

struct error *clr_derive_row(void *context, size_t row)
{
    struct coreclr *clr = context;
    switch (row) {
    case CLR_GC_VARIABLES:
        return derive_gc_variables(clr);
    case CLR_DAC_TABLE:
        return derive_dac_table(clr);
    case CLR_PROCESSOR_COUNT:
        return derive_processor_count(clr);
    case CLR_CODE_MAP:
    case CLR_THREAD_STORE:
    case CLR_FINALIZER:
    case CLR_DOMAIN:
    case CLR_STRING_TYPE:
    case CLR_FREE_TYPE:
    case CLR_SYNC_TABLE:
        return derive_from_dac_table(clr, row);
    default:
        return NULL;
    }
}
