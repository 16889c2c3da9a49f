#include "runtimes/dotnet/coreclr/hangs/monitor_code.h"

enum {
    MOST_FUNCTIONS = 32,
    FIRST_WITH_MANAGED_FRAMES = 10,
};

struct monitor_code {
    struct {
        struct function_extent extent;
        bool is_entry;
    } functions[MOST_FUNCTIONS];
    size_t count;
};

static size_t find_function(const struct monitor_code *code, uint64_t address)
{
    size_t i = 0;
    while (i < code->count &&
           (address < code->functions[i].extent.start || address >= code->functions[i].extent.end))
        i++;
    return i;
}

// The entry takes a free monitor itself. It calls a function that spins, and jumps to one that
// waits. A function that begins with a jump leads to another library.
static struct error *add_function(struct coreclr *clr, uint64_t address, bool is_entry)
{
    struct monitor_code *code = clr->monitor_code;
    AUTO_VECTOR instructions body = {0};
    if (code->count == MOST_FUNCTIONS || find_function(code, address) < code->count)
        return NULL;
    TRY(module_disassemble(clr->module, address, &body));
    if (body.count == 0 || body.items[0].is_jump)
        return NULL;
    TRY(module_function_at(clr->module, address, &code->functions[code->count].extent));
    code->functions[code->count++].is_entry = is_entry;
    vector_each (instruction, &body) {
        if (is_entry && instruction->is_branch && instruction->target && !instruction->access_size)
            TRY(error_keep_fatal(add_function(clr, instruction->target, false)));
    }
    return NULL;
}

// In the table of the methods that the runtime implements, each function comes just before its
// name.
static struct error *add_method(struct coreclr *clr, const char *name)
{
    uint64_t entry;
    uint64_t function;
    TRY(module_find_pointer_to(clr->module, name, &entry));
    TRY(module_read_pointer(clr->module, entry - sizeof(uint64_t), &function));
    return add_function(clr, function, true);
}

const char *clr_name_monitor_code(void *instance, uint64_t address)
{
    struct coreclr *clr = instance;
    if (clr->version >= FIRST_WITH_MANAGED_FRAMES || !clr->module ||
        !module_contains(clr->module, address))
        return NULL;
    if (!clr->monitor_code) {
        clr->monitor_code = arena_new(&clr->arena, struct monitor_code, 1);
        if (!clr->monitor_code)
            return NULL;
        error_destroy(add_method(clr, "ReliableEnter"));
        error_destroy(add_method(clr, "ReliableEnterTimeout"));
    }
    size_t place = find_function(clr->monitor_code, address);
    if (place == clr->monitor_code->count)
        return NULL;
    return clr->monitor_code->functions[place].is_entry ? "JIT_MonEnter" : "JIT_MonEnter_Helper";
}
