#include "runtimes/dotnet/coreclr/source/locals.h"

#include "runtimes/dotnet/coreclr/source/code_map.h"
#include "runtimes/dotnet/coreclr/source/method_signature.h"
#include "runtimes/dotnet/coreclr/source/pdb_search.h"
#include "runtimes/dotnet/coreclr/source/rows.h"
#include "runtimes/dotnet/coreclr/types/shapes.h"
#include "runtimes/dotnet/metadata/pdb.h"
#include "runtimes/dotnet/stack/encodings.h"

enum {
    VECTOR_REGISTERS = 16,
    LARGEST_IN_REGISTERS = 64,
    LONGEST_SLOT_NAME = 32,
};

struct frame_variables {
    struct coreclr *clr;
    const struct registers *registers;
    struct method_signature *signature;
    struct code_map map;
    uint32_t offset;
    struct il_place place;
    local_visitor *visit;
    void *context;
};

static void frame_variables_deinit(struct frame_variables *frame)
{
    code_map_deinit(&frame->map);
}

// A caller's frame knows only the registers that calls preserve.
static bool read_register(const struct frame_variables *frame, uint32_t number, uint64_t *bits)
{
    uint64_t first_vector;
    unsigned ours = processor_register(processor_encoding_of(frame->clr->target), number);
    if (ours == MOST_REGISTERS) {
        if (error_consume(
                layout_get(&frame->clr->layout, CLR_FIRST_VECTOR_REGISTER, &first_vector)) ||
            number - first_vector >= VECTOR_REGISTERS)
            return false;
        ours = frame->clr->processor->first_vector + (unsigned)(number - first_vector);
    }
    *bits = frame->registers->values[ours];
    return registers_have(frame->registers, ours);
}

// A frame that is being built or taken down is not where its slots count from.
static bool find_slot(const struct frame_variables *frame, const struct variable_home *home,
                      uint64_t *address)
{
    if (frame->place.is_epilogue || (frame->place.is_prologue && frame->offset > 0))
        return false;
    *address = target_stack_pointer(frame->clr->target, frame->registers);
    if (home->registers[0] != frame->clr->processor->ambient_stack_pointer &&
        !read_register(frame, home->registers[0], address))
        return false;
    *address += (uint64_t)(int64_t)home->offset;
    return true;
}

static struct error *read_from_registers(const struct frame_variables *frame,
                                         const struct variable_home *home, struct value *value)
{
    uint64_t words[LARGEST_IN_REGISTERS / sizeof(uint64_t)] = {0};
    bool is_known[LARGEST_IN_REGISTERS] = {0};
    const struct type *type = value->type;
    for (size_t i = 0; i < (home->kind == HOME_TWO_REGISTERS ? 2U : 1U); i++)
        memset(is_known + i * sizeof(*words), read_register(frame, home->registers[i], &words[i]),
               sizeof(*words));
    if (type->kind == TYPE_REFERENCE && is_known[0])
        *value = value_of_bits(type, words[0]);
    else if (type->size <= LARGEST_IN_REGISTERS)
        TRY(value_assemble(frame->clr->target, type, (const uint8_t *)words, is_known, value));
    return NULL;
}

// The value comes with its type, and stays unknown if it has no place here.
static struct error *read_value(const struct frame_variables *frame, uint32_t number,
                                struct value *value)
{
    struct variable_home home = code_map_find_variable(&frame->map, number, frame->offset);
    uint64_t address;
    if (home.kind == HOME_STACK || home.kind == HOME_AT_STACK) {
        if (!find_slot(frame, &home, &address))
            return NULL;
        if (home.kind == HOME_AT_STACK)
            TRY(target_read_word(frame->clr->target, address, &address));
    } else if (home.kind != HOME_AT_REGISTER) {
        return home.kind == HOME_NONE ? NULL : read_from_registers(frame, &home, value);
    } else if (!read_register(frame, home.registers[0], &address)) {
        return NULL;
    }
    *value = value_at(value->type, address);
    return NULL;
}

// A variable that refers to another shows that one's value, as it does in the source.
static struct error *read_variable(const struct frame_variables *frame, uint32_t number,
                                   const struct method_variable *variable, struct value *value)
{
    struct clr_field stored = {.type = variable->type, .storage = variable->type->kind};
    TRY(clr_stored_field(frame->clr, &stored, &value->type));
    if (!variable->is_by_reference)
        return read_value(frame, number, value);
    struct value pointer = value_unknown(&type_unsigned_long);
    uint64_t address = 0;
    TRY(read_value(frame, number, &pointer));
    if (pointer.storage != VALUE_UNKNOWN)
        TRY(value_bits(frame->clr->target, pointer, &address));
    if (address)
        *value = value_at(value->type, address);
    return NULL;
}

static struct error *visit_variable(const struct frame_variables *frame, const char *name,
                                    uint32_t number, const struct method_variable *variable)
{
    char numbered[LONGEST_SLOT_NAME];
    size_t arguments = frame->signature->arguments.count;
    struct local local = {name, number < arguments, value_unknown(&type_void), NULL};
    if (!*name) {
        snprintf(numbered, sizeof(numbered), "%s%zu", local.is_argument ? "arg" : "local",
                 local.is_argument ? number : number - arguments);
        local.name = numbered;
    }
    AUTO_ERROR struct error *error = read_variable(frame, number, variable, &local.value);
    if (error_is_fatal(error))
        return TAKE(error);
    local.problem = error ? error->message : NULL;
    return frame->visit(frame->context, &local);
}

static struct error *visit_local(void *context, const char *name, uint32_t slot)
{
    const struct frame_variables *frame = context;
    const struct method_signature *signature = frame->signature;
    return slot < signature->locals.count
               ? visit_variable(frame, name, (uint32_t)signature->arguments.count + slot,
                                &signature->locals.items[slot])
               : NULL;
}

// The compiler moves an async method's or an iterator's variables into the fields of a state
// machine. A parameter keeps its name there, and a local is called "<name>5__2".
static struct error *visit_hoisted(const struct frame_variables *frame, bool wants_arguments)
{
    const struct method_signature *signature = frame->signature;
    const char *owner = signature->scope.owner->name;
    if (!owner || !strstr(owner, ">d__") || signature->arguments.count != 1 ||
        !string_equal(ecma_method_name(&signature->scope.assembly->metadata, signature->row),
                      "MoveNext"))
        return NULL;
    struct value machine = value_unknown(&type_void);
    struct member_list members = {0};
    const struct type *record = NULL;
    uint64_t address = 0;
    TRY(error_keep_fatal(read_variable(frame, 0, signature->arguments.items, &machine)));
    if (machine.storage != VALUE_UNKNOWN && machine.type->kind == TYPE_REFERENCE)
        TRY(error_keep_fatal(value_bits(frame->clr->target, machine, &address)));
    else if (machine.storage == VALUE_IN_MEMORY)
        address = machine.address;
    TRY(error_keep_fatal(clr_record_of(frame->clr, signature->arguments.items->type, &record)));
    if (record)
        TRY(error_keep_fatal(type_members(record, &members)));
    for (const struct member *member = members.items; member < members.items + members.count;
         member++) {
        const char *end = member->name ? strstr(member->name, ">5__") : NULL;
        AUTO_TEXT struct text name = {0};
        if (wants_arguments && member->name && member->name[0] != '<')
            text_append(&name, member->name);
        else if (!wants_arguments && end && end > member->name)
            text_append_bytes(&name, member->name + 1, (size_t)(end - member->name) - 1);
        struct local local = {name.data, wants_arguments,
                              address ? value_at(member->type, address + member->offset)
                                      : value_unknown(member->type),
                              NULL};
        if (name.length > 0)
            TRY(frame->visit(frame->context, &local));
    }
    return NULL;
}

static struct error *prepare(struct frame_variables *frame, uint64_t address)
{
    struct coreclr *clr = frame->clr;
    struct managed_code code;
    TRY(clr_code_at(clr, address, &code));
    if (!code.method)
        return error_create(ERROR_NOT_FOUND, "it is in no method");
    TRY(method_signature_find(clr, code.method, &frame->signature));
    TRY(code_map_init(&frame->map, clr, &code));
    TRY(assembly_check_file(clr, frame->signature->scope.assembly, frame->map.window.address));
    frame->offset = (uint32_t)(address - code.start);
    frame->place = code_map_find_il(&frame->map, frame->offset);
    return NULL;
}

struct error *clr_frame_locals(void *instance, const struct physical_frame *physical,
                               size_t inlined, local_visitor *visit, void *context)
{
    (void)inlined;
    CLEANUP(frame_variables_deinit)
    struct frame_variables frame = {
        .clr = instance, .registers = &physical->registers, .visit = visit, .context = context};
    AUTO_ERROR struct error *error =
        prepare(&frame, physical->address - physical->is_return_address);
    if (error_is_fatal(error))
        return TAKE(error);
    if (error)
        return error_create(ERROR_NOT_FOUND,
                            "this frame's variables are unknown (`stackobjects` lists what it "
                            "refers to): %s",
                            error->message);
    const struct method_signature *signature = frame.signature;
    for (uint32_t i = 0; i < signature->arguments.count; i++)
        TRY(visit_variable(&frame, signature->arguments.items[i].name, i,
                           &signature->arguments.items[i]));
    TRY(visit_hoisted(&frame, true));

    error = method_signature_load_locals(frame.clr, frame.signature);
    if (error_is_fatal(error))
        return TAKE(error);
    if (error)
        TRY(visit(context,
                  &(struct local){"(locals)", false, value_unknown(&type_void), error->message}));
    const struct ecma *pdb;
    TRY(assembly_find_pdb(frame.clr, signature->scope.assembly, &pdb));
    // Code that comes from no statement still has the variables of the method's outermost block.
    if (pdb)
        TRY(portable_pdb_each_variable(pdb, signature->row,
                                       frame.place.is_known ? frame.place.offset : 0, visit_local,
                                       &frame));
    for (uint32_t slot = 0; !pdb && slot < signature->locals.count; slot++)
        TRY(visit_local(&frame, "", slot));
    return visit_hoisted(&frame, false);
}
