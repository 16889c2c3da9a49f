// The input is a PDB, which is asked everything that a module asks of one.

#include "core/formats/pdb/pdb.h"
#include "tests/fuzz/harness.h"

enum {
    MOST_QUESTIONS = 1000,
    ADDRESSES_IN_A_FUNCTION = 6,
};

struct inquiry {
    struct debug_data *data;
    unsigned questions;
};

static struct error *count_question(struct inquiry *inquiry)
{
    return ++inquiry->questions % MOST_QUESTIONS ? NULL : error_stop();
}

static void open_type(const struct type *type)
{
    struct member member;
    error_destroy(type_find_member(type, "absent", &member));
}

static struct error *open_local(void *context, const struct local *local)
{
    open_type(local->value.type);
    return count_question(context);
}

static struct error *read_variable(void *context, const struct variable *variable)
{
    struct value value;
    if (!error_consume(variable->read(variable, &value)))
        open_type(value.type);
    return count_question(context);
}

static struct error *look_up(void *context, const char *name)
{
    struct debug_data *data = ((struct inquiry *)context)->data;
    const struct type *type;
    const struct variable *variable;
    if (!error_consume(data->reader->find_type(data, name, &type)) && type)
        open_type(type);
    if (!error_consume(data->reader->find_variable(data, name, &variable)) && variable)
        return read_variable(context, variable);
    return count_question(context);
}

static struct error *enter_symbol(void *context, const struct raw_symbol *symbol)
{
    struct debug_data *data = ((struct inquiry *)context)->data;
    struct registers registers = {.known = UINT64_MAX};
    array_each (value, registers.values)
        *value = SMALLEST_PAGE;
    for (uint64_t i = 0; symbol->is_function && i < ADDRESSES_IN_A_FUNCTION; i++) {
        struct code_frame frame = {
            .data = data,
            .address = symbol->address + symbol->size * i / ADDRESSES_IN_A_FUNCTION,
            .registers = &registers,
            .left_by_callees = &registers,
        };
        struct source_chain chain;
        if (error_consume(data->reader->source_chain(data, frame.address, &chain)))
            continue;
        for (size_t inlined = 0; inlined < chain.count; inlined++)
            error_destroy(data->reader->each_local(&frame, inlined, open_local, context));
    }
    return look_up(context, symbol->name);
}

static struct error *lack_memory(struct target *target, uint64_t address, uint64_t size,
                                 struct window *window)
{
    (void)target, (void)size, (void)window;
    return error_fault(address, "is not in this target");
}

static void leave_target(struct target *target)
{
    (void)target;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct pdb_file *file;
    struct progress progress = {0};
    struct inquiry inquiry = {0};
    struct target_source source = {.window = lack_memory, .destroy = leave_target};
    struct target target = {.source = &source};
    struct loaded_image image = {.name = "image", .target = &target, .progress = &progress};
    if (error_consume(pdb_file_create((struct bytes){data, size}, "image.pdb", &file)))
        return 0;
    if (!error_consume(pdb_debug_data_create(&image, file, &inquiry.data))) {
        error_destroy(pdb_each_symbol(file, 0, NULL, enter_symbol, &inquiry));
        error_destroy(pdb_each_symbol(file, 0, "book", enter_symbol, &inquiry));
        error_destroy(inquiry.data->reader->each_type_name(inquiry.data, look_up, &inquiry));
        error_destroy(inquiry.data->reader->each_variable(inquiry.data, read_variable, &inquiry));
        error_destroy(look_up(&inquiry, "bank::MayRead"));
        error_destroy(look_up(&inquiry, "bank::Account::Cursor"));
        inquiry.data->reader->destroy(inquiry.data);
    }
    target_destroy(image.target);
    pdb_file_destroy(file);
    return 0;
}
