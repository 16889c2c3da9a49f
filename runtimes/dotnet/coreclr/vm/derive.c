#include "runtimes/dotnet/coreclr/vm/derive.h"

#include "runtimes/dotnet/gc/derive.h"

struct data_search {
    struct coreclr *clr;
    uint64_t wanted;
    uint64_t found;
};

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

static struct error *search_data(struct coreclr *clr, uint64_t wanted, uint64_t *found)
{
    struct data_search search = {clr, wanted, 0};
    TRY(error_ignore(module_each_data_window(clr->module, search_for_word, &search), ERROR_STOP));
    *found = search.found;
    return *found ? NULL : error_create(ERROR_NOT_FOUND, "the runtime's variables are not there");
}

static struct error *derive_gc_variables(struct coreclr *clr)
{
    uint64_t table;
    uint64_t variable;
    TRY(gc_search_variables(clr->module, &table));
    TRY(search_data(clr, table, &variable));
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
    TRY(search_data(clr, variable, &entry));
    layout_set(&clr->layout, CLR_DAC_TABLE, entry - index * sizeof(entry), SOURCE_SEARCH);
    return NULL;
}

// .NET 6 lists offsets in the library.
struct error *clr_read_dac_table(struct coreclr *clr, uint64_t index, uint64_t *address)
{
    size_t size = clr->version < 7 ? sizeof(uint32_t) : sizeof(*address);
    TRY(layout_read(&clr->layout, CLR_DAC_TABLE, index * size, size, address));
    if (size < sizeof(*address))
        *address += module_range(clr->module).start;
    return NULL;
}

static struct error *derive_from_dac_table(struct coreclr *clr, size_t row)
{
    size_t index_row = row + 1; // In rows.h, each variable is followed by its index.
    uint64_t index;
    uint64_t variable;
    TRY(layout_get(&clr->layout, index_row, &index));
    TRY(clr_read_dac_table(clr, index, &variable));
    if (module_contains(clr->module, variable))
        layout_set(&clr->layout, row, variable, SOURCE_RUNTIME);
    return NULL;
}

// The function that counts processors begins by looking at the count that it keeps.
static struct error *find_kept_count(struct coreclr *clr, uint64_t function)
{
    AUTO_VECTOR instructions code = {0};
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

// Managed code asks for the count through a table of names and functions. Of the functions that
// the table's function calls before it returns, the last that keeps a count is the one.
static struct error *derive_processor_count(struct coreclr *clr)
{
    AUTO_VECTOR instructions code = {0};
    uint64_t entry;
    uint64_t offset;
    uint64_t function;
    const char *name = clr->version < 7 ? "GetProcessorCount" : "Environment_GetProcessorCount";
    TRY(module_find_pointer_to(clr->module, name, &entry));
    TRY(layout_get(&clr->layout, CLR_QCALL_FUNCTION, &offset));
    TRY(module_read_pointer(clr->module, entry + offset, &function));
    TRY(module_disassemble(clr->module, function, &code));
    bool has_call = false;
    for (size_t i = 0; i < code.count && !code.items[i].is_return; i++) {
        has_call |= code.items[i].is_call;
        if (code.items[i].is_call)
            TRY(error_keep_fatal(find_kept_count(clr, code.items[i].target)));
    }
    return has_call ? NULL : find_kept_count(clr, function);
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
