#include "runtimes/dotnet/gc/derive.h"

#include "runtimes/dotnet/gc/idioms.h"

enum {
    ADDRESS_ONLY = 0, // An instruction that only takes an address has this size of access.
    ANY_ACCESS = UINT8_MAX,
    MOST_VARIABLES = 16,
    LARGEST_PADDING = 64,
    // A heap's members lie far beyond what a loop's unrolling or a stack frame would reach.
    SMALLEST_HEAP_MEMBER = 1024,
};

// These are the distinct variables that a method uses, in the order of its code.
struct variables {
    uint64_t addresses[MOST_VARIABLES];
    size_t count;
};

static bool includes(const struct variables *variables, uint64_t address)
{
    for (size_t i = 0; i < variables->count; i++) {
        if (variables->addresses[i] == address)
            return true;
    }
    return false;
}

// .NET 7 takes the addresses of some variables from the global offset table.
static uint64_t variable_at(struct module *module, uint64_t address)
{
    struct module_section table = {0};
    uint64_t variable;
    bool is_entry = !error_consume(module_find_section(module, ".got", &table)) &&
                    address >= table.range.start && address < table.range.end;
    return is_entry && !error_consume(module_read_pointer(module, address, &variable)) ? variable
                                                                                       : address;
}

static bool converts(const struct dotnet_gc *gc, const struct instruction *instruction)
{
    const char *prefix = gc_idioms_of(gc)->converting_register;
    return prefix && string_starts_with(instruction->destination, prefix);
}

// Constants, such as those of floating point, are in read-only memory.
static struct variables list_variables(const struct dotnet_gc *gc, const instructions *code,
                                       unsigned access_size)
{
    struct module *module = gc->layout.sources.module;
    struct variables found = {0};
    vector_each (instruction, code) {
        uint64_t address = instruction->target ? variable_at(module, instruction->target) : 0;
        if (address && !instruction->is_branch && !instruction->is_base &&
            found.count < MOST_VARIABLES &&
            (access_size == ANY_ACCESS || access_size == instruction->access_size) &&
            !converts(gc, instruction) && !includes(&found, address) &&
            module_constant_bytes(module, address).size == 0)
            found.addresses[found.count++] = address;
    }
    return found;
}

static struct error *read_slot(struct dotnet_gc *gc, uint64_t vtable, enum gc_row method,
                               uint64_t *start)
{
    uint64_t index;
    TRY(layout_get(&gc->layout, method, &index));
    return module_read_pointer(gc->layout.sources.module, vtable + index * sizeof(*start), start);
}

struct error *gc_find_method(struct dotnet_gc *gc, enum gc_row method, uint64_t *start)
{
    uint64_t vtable;
    TRY(layout_get(&gc->layout, GC_INTERFACE, &vtable));
    return read_slot(gc, vtable, method, start);
}

struct error *gc_disassemble_method(struct dotnet_gc *gc, enum gc_row method, instructions *code)
{
    uint64_t start;
    TRY(gc_find_method(gc, method, &start));
    return module_disassemble_body(gc->layout.sources.module, start, code);
}

bool gc_loads_argument(const struct dotnet_gc *gc, const struct instruction *instruction,
                       unsigned position)
{
    return instruction_sets(gc->target, instruction,
                            target_argument_register(gc->target, position));
}

// The result is 0 unless the method uses exactly one variable.
static uint64_t only_variable(struct dotnet_gc *gc, uint64_t vtable, enum gc_row method)
{
    AUTO_VECTOR instructions code = {0};
    uint64_t start;
    if (error_consume(read_slot(gc, vtable, method, &start)) ||
        error_consume(module_disassemble_body(gc->layout.sources.module, start, &code)))
        return 0;
    struct variables variables = list_variables(gc, &code, ANY_ACCESS);
    return variables.count == 1 ? variables.addresses[0] : 0;
}

// Three getters must agree on where the settings are, and on how they are laid out.
static bool is_interface(struct dotnet_gc *gc, uint64_t vtable)
{
    uint64_t generation;
    uint64_t pause_mode;
    uint64_t settings = only_variable(gc, vtable, GC_GET_COUNT);
    return settings &&
           !error_consume(layout_get(&gc->layout, GC_SETTINGS_GENERATION, &generation)) &&
           !error_consume(layout_get(&gc->layout, GC_SETTINGS_PAUSE_MODE, &pause_mode)) &&
           only_variable(gc, vtable, GC_GET_CONDEMNED_GENERATION) == settings + generation &&
           only_variable(gc, vtable, GC_GET_LATENCY_MODE) == settings + pause_mode;
}

// Both collectors have a vtable, so the search is for a variable that points to an instance.
static struct error *search_for_interface(void *context, const struct window *window)
{
    struct dotnet_gc *gc = context;
    const struct module *module = gc->layout.sources.module;
    for (size_t at = 0; at + sizeof(uint64_t) <= window->bytes.size; at += sizeof(uint64_t)) {
        uint64_t object = load_u64(window->bytes.data + at);
        uint64_t vtable;
        if (!object || object % sizeof(uint64_t) || module_contains(module, object) ||
            !target_find_mapping(gc->target, object) ||
            error_consume(target_read_word(gc->target, object, &vtable)) ||
            !module_contains(module, vtable))
            continue;
        const struct mapping *mapping = target_find_mapping(gc->target, vtable);
        // The loader cannot protect relocated constants that were laid out for smaller pages.
        bool may_be_constant = mapping && (!(mapping->permissions & MAY_WRITE) ||
                                           target_page_size(gc->target) > SMALLEST_PAGE);
        if (may_be_constant && is_interface(gc, vtable)) {
            layout_set(&gc->layout, GC_INTERFACE, vtable, SOURCE_SEARCH);
            return error_stop();
        }
    }
    return NULL;
}

// A row is the variable at `place`, of the `count` that a method accesses with this size.
static const struct rule {
    enum gc_row row;
    enum gc_row method;
    unsigned access_size;
    unsigned place;
    unsigned count;
    bool needs_clang; // Another compiler may come to the variables in another order.
} rules[] = {
    {GC_SETTINGS, GC_GET_COUNT, ANY_ACCESS, 0, 1, false},
    {GC_SUSPENDING, GC_SET_IN_PROGRESS, ANY_ACCESS, 0, 1, false},
    {GC_STARTED, GC_IS_IN_PROGRESS, ANY_ACCESS, 1, 2, false},
    {GC_TOTAL_PAUSE, GC_GET_TOTAL_PAUSE, ANY_ACCESS, 0, 1, false},
    {GC_ALLOCATED_LARGE, GC_GET_TOTAL_ALLOCATED_BYTES, sizeof(uint64_t), 0, 2, true},
    {GC_ALLOCATED_SMALL, GC_GET_TOTAL_ALLOCATED_BYTES, sizeof(uint64_t), 1, 2, true},
    {GC_BACKGROUND_RUNNING, GC_GET_MEMORY_INFO, sizeof(uint32_t), 0, 3, true},
    {GC_BACKGROUND_RECORD_INDEX, GC_GET_MEMORY_INFO, sizeof(uint32_t), 1, 3, true},
};

// Linux's runtimes are compiled with clang, and Windows's with Microsoft's compiler. That one also
// orders variables as it likes, and moves blocks that seldom run out of their function. The rows
// that it leaves unknown serve only to follow a running process.
static bool is_from_clang(const struct dotnet_gc *gc)
{
    return target_system(gc->target) == SYSTEM_LINUX;
}

static struct error *apply_rule(struct dotnet_gc *gc, const struct rule *rule)
{
    AUTO_VECTOR instructions code = {0};
    if (rule->needs_clang && !is_from_clang(gc))
        return NULL;
    TRY(gc_disassemble_method(gc, rule->method, &code));
    struct variables variables = list_variables(gc, &code, rule->access_size);
    bool is_swapped = rule->method == GC_GET_TOTAL_ALLOCATED_BYTES && rule->count == 2 &&
                      gc_idioms_of(gc)->reads_small_total_first;
    if (variables.count == rule->count)
        layout_set(&gc->layout, rule->row, variables.addresses[rule->place ^ is_swapped],
                   SOURCE_DISASSEMBLY);
    return NULL;
}

// GetMemoryInfo chooses among the three records. The two of blocking collections are neighbours,
// and it compares their indices. The third follows them, unless the linker has put it first.
static struct error *derive_records(struct dotnet_gc *gc, enum gc_row row)
{
    static const enum gc_row rows[] = {GC_LAST_EPHEMERAL, GC_LAST_FULL_BLOCKING,
                                       GC_LAST_BACKGROUND};
    enum {
        RECORDS = 3
    };
    AUTO_VECTOR instructions code = {0};
    uint64_t size;
    TRY(gc_disassemble_method(gc, GC_GET_MEMORY_INFO, &code));
    TRY(layout_get(&gc->layout, GC_RECORD_SIZE, &size));
    struct variables found = list_variables(gc, &code, ADDRESS_ONLY);
    if (found.count != RECORDS)
        return NULL;
    qsort(found.addresses, RECORDS, sizeof(*found.addresses), vector_compare_keys);
    struct variables compared = list_variables(gc, &code, sizeof(uint64_t));
    size_t first = !includes(&compared, found.addresses[0]) &&
                   includes(&compared, found.addresses[1]) &&
                   includes(&compared, found.addresses[2]);
    if (found.addresses[first + 1] - found.addresses[first] - size > LARGEST_PADDING)
        return NULL;
    for (size_t i = 0; i < RECORDS; i++) {
        if (rows[i] == row)
            layout_set(&gc->layout, row, found.addresses[(first + i) % RECORDS],
                       SOURCE_DISASSEMBLY);
    }
    return NULL;
}

// RefreshMemoryLimit stores the physical memory that a call has just returned, before any other
// word.
static struct error *derive_physical_memory(struct dotnet_gc *gc, uint64_t *physical)
{
    AUTO_VECTOR instructions code = {0};
    TRY(gc_disassemble_method(gc, GC_REFRESH_MEMORY_LIMIT, &code));
    const struct gc_idioms *idioms = gc_idioms_of(gc);
    bool has_result = false;
    vector_each (instruction, &code) {
        if (instruction->stores && instruction->target &&
            instruction->access_size == sizeof(uint64_t)) {
            if (has_result && idioms->stores_result(instruction))
                *physical = instruction->target;
            break;
        }
        has_result = instruction->is_call ||
                     (has_result && !instruction->is_branch && !idioms->sets_result(instruction));
    }
    return NULL;
}

// Before .NET 8 there is no such method. The physical memory is then the one variable that
// GetMemoryInfo computes with in floating point.
static uint64_t find_floating_variable(const struct dotnet_gc *gc, const instructions *code)
{
    vector_each (instruction, code) {
        if (instruction->target && converts(gc, instruction) &&
            module_constant_bytes(gc->layout.sources.module, instruction->target).size == 0)
            return instruction->target;
    }
    return 0;
}

// Besides its records, GetMemoryInfo reads two words. One must be the physical memory, and the
// other is then the heap's limit, in whichever order they come.
static struct error *derive_limits(struct dotnet_gc *gc, enum gc_row row)
{
    AUTO_VECTOR instructions code = {0};
    uint64_t physical = 0;
    uint64_t slot;
    TRY(gc_disassemble_method(gc, GC_GET_MEMORY_INFO, &code));
    if (error_consume(layout_get(&gc->layout, GC_REFRESH_MEMORY_LIMIT, &slot)))
        physical = find_floating_variable(gc, &code);
    else
        TRY(derive_physical_memory(gc, &physical));
    struct variables records = list_variables(gc, &code, ADDRESS_ONLY);
    struct variables words = list_variables(gc, &code, sizeof(uint64_t));
    struct variables others = {0};
    for (size_t i = 0; i < words.count; i++) {
        if (!includes(&records, words.addresses[i]) && words.addresses[i] != physical)
            others.addresses[others.count++] = words.addresses[i];
    }
    if (includes(&words, physical) && others.count == 1)
        layout_set(&gc->layout, row, row == GC_HARD_LIMIT ? others.addresses[0] : physical,
                   SOURCE_DISASSEMBLY);
    return NULL;
}

// The flag is_restricted_physical_mem is the argument of the call whose result is stored as the
// physical memory.
static struct error *derive_restriction(struct dotnet_gc *gc)
{
    AUTO_VECTOR instructions code = {0};
    uint64_t physical;
    uint64_t argument = 0;
    TRY(gc_disassemble_method(gc, GC_REFRESH_MEMORY_LIMIT, &code));
    TRY(layout_get(&gc->layout, GC_PHYSICAL_MEMORY, &physical));
    vector_each (instruction, &code) {
        if (gc_loads_argument(gc, instruction, 0))
            argument = instruction->access_size == ADDRESS_ONLY ? instruction->target : 0;
        if (instruction->stores && instruction->target == physical) {
            if (argument)
                layout_set(&gc->layout, GC_MEMORY_IS_RESTRICTED, argument, SOURCE_DISASSEMBLY);
            break;
        }
    }
    return NULL;
}

// The server's method adds up two neighbouring members of each heap.
static struct error *derive_heap_total(struct dotnet_gc *gc, enum gc_row row)
{
    AUTO_VECTOR instructions code = {0};
    TRY(gc_disassemble_method(gc, GC_GET_TOTAL_ALLOCATED_BYTES, &code));
    uint64_t first = UINT64_MAX;
    uint64_t end = 0;
    vector_each (instruction, &code) {
        if (instruction->displacement < SMALLEST_HEAP_MEMBER || instruction->access_size == 0)
            continue;
        first = min_u64(first, (uint64_t)instruction->displacement);
        end = max_u64(end, (uint64_t)instruction->displacement + instruction->access_size);
    }
    if (end - first == 2 * sizeof(uint64_t))
        layout_set(&gc->layout, row,
                   row == GC_HEAP_ALLOCATED_SMALL ? first : end - sizeof(uint64_t),
                   SOURCE_DISASSEMBLY);
    return NULL;
}

// From .NET 11 on, the total of allocated bytes counts up to n_max_heaps. Before, no method names
// it, but it fills the space between the number in use and the array of heaps.
static struct error *derive_most_heaps(struct dotnet_gc *gc)
{
    uint64_t in_use;
    uint64_t array;
    uint32_t counts[2];
    TRY(layout_read_word(&gc->layout, GC_VARS_HEAP_COUNT, gc->variables, &in_use));
    TRY(layout_read_word(&gc->layout, GC_VARS_HEAPS, gc->variables, &array));
    if (gc->layout.sources.version >= 11)
        return apply_rule(gc, &(struct rule){GC_MOST_HEAPS, GC_GET_TOTAL_ALLOCATED_BYTES,
                                             sizeof(uint32_t), 0, 1, true});
    TRY(target_read(gc->target, in_use, sizeof(counts), counts));
    if (array == in_use + sizeof(counts) && counts[1] >= counts[0] &&
        counts[1] <= GC_HEAP_COUNT_LIMIT)
        layout_set(&gc->layout, GC_MOST_HEAPS, in_use + sizeof(*counts), SOURCE_SEARCH);
    return NULL;
}

// A generation's layout goes with its published size. Its two counts of free space are neighbours.
static void derive_free_space(struct dotnet_gc *gc, enum gc_row row)
{
    static const struct {
        bool has_segments;
        uint64_t size;
        uint64_t free_list_space;
    } shapes[] = {{false, 272, 208},
                  {true, 272, 192},
                  {false, 264, 208},
                  {false, 256, 200},
                  {true, 264, 192}};
    uint64_t beyond = row == GC_GENERATION_FREE_OBJECT_SPACE ? sizeof(uint64_t) : 0;
    array_each (shape, shapes) {
        if (shape->has_segments == gc->has_segments && shape->size == gc->generation_size)
            layout_set(&gc->layout, row, shape->free_list_space + beyond, SOURCE_TABLE);
    }
}

// After the link comes background_allocated. The server collector then has the heap. A target for
// decommitting follows, which from .NET 9 on the workstation's with regions lacks.
static struct error *derive_planned_end(struct dotnet_gc *gc)
{
    uint64_t link;
    TRY(layout_get(&gc->layout, GC_SEGMENT_NEXT, &link));
    bool has_target = gc->is_server || gc->has_segments || gc->layout.sources.version < 9;
    uint64_t words = 2U + gc->is_server + has_target;
    layout_set(&gc->layout, GC_SEGMENT_PLAN_ALLOCATED, link + words * sizeof(link), SOURCE_TABLE);
    return NULL;
}

struct error *gc_derive_row(void *context, size_t row)
{
    struct dotnet_gc *gc = context;
    array_each (rule, rules) {
        if (rule->row == row)
            return apply_rule(gc, rule);
    }
    switch (row) {
    case GC_INTERFACE:
        TRY(module_require_binary(gc->layout.sources.module));
        return module_each_data_window(gc->layout.sources.module, search_for_interface, gc);
    case GC_LAST_EPHEMERAL:
    case GC_LAST_FULL_BLOCKING:
    case GC_LAST_BACKGROUND:
        return is_from_clang(gc) ? derive_records(gc, (enum gc_row)row) : NULL;
    case GC_HARD_LIMIT:
    case GC_PHYSICAL_MEMORY:
        return derive_limits(gc, (enum gc_row)row);
    case GC_MEMORY_IS_RESTRICTED:
        return derive_restriction(gc);
    case GC_HEAP_ALLOCATED_SMALL:
    case GC_HEAP_ALLOCATED_LARGE:
        return derive_heap_total(gc, (enum gc_row)row);
    case GC_MOST_HEAPS:
        return gc->is_server ? derive_most_heaps(gc) : NULL;
    case GC_DYNAMIC_TABLE:
    case GC_HEAP_DYNAMIC_TABLE:
        return gc->is_server == (row == GC_HEAP_DYNAMIC_TABLE) ? gc_search_budgets(gc) : NULL;
    case GC_GENERATION_FREE_LIST_SPACE:
    case GC_GENERATION_FREE_OBJECT_SPACE:
        derive_free_space(gc, (enum gc_row)row);
        return NULL;
    case GC_SEGMENT_PLAN_ALLOCATED:
        return derive_planned_end(gc);
    default:
        return NULL;
    }
}
