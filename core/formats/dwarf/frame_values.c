#include "core/formats/dwarf/frame_values.h"

#include "core/formats/dwarf/location.h"

enum {
    LARGEST_ASSEMBLED = 1 << 16
};

static uint64_t inside(const struct code_frame *frame)
{
    return frame->address - frame->is_return_address;
}

// The result is false if the attribute gives no location where the frame is.
static bool select_program(const struct code_frame *frame, Dwarf_Attribute *attribute,
                           struct location_program *program)
{
    *program = (struct location_program){.attribute = attribute};
    return attribute &&
           dwarf_getlocation_addr(attribute,
                                  inside(frame) - debug_info_of(frame->data)->image->bias,
                                  &program->operations, &program->count, 1) == 1 &&
           program->count > 0;
}

static struct error *find_argument(const void *context, uint64_t number, Dwarf_Die *parameter,
                                   uint64_t *value);

// gcc ends a variable's range before a call that may change its register, so one that it still
// places in a scratch register is there. Other compilers end the range after the call.
static bool knows_what_calls_change(Dwarf_Die *function)
{
    Dwarf_Die unit;
    Dwarf_Attribute attribute;
    const char *producer = dwarf_diecu(function, &unit, NULL, NULL)
                               ? dwarf_formstring(dwarf_attr(&unit, DW_AT_producer, &attribute))
                               : NULL;
    return producer && string_starts_with(producer, "GNU C");
}

static struct error *make_context(const struct code_frame *frame, struct location_context *context)
{
    struct code_scopes scopes;
    Dwarf_Attribute attribute;
    struct location_program program;
    struct location base = {0};
    *context = (struct location_context){
        .target = debug_info_of(frame->data)->image->target,
        .bias = debug_info_of(frame->data)->image->bias,
        .registers = frame->registers,
        .frame_address = frame->frame_address,
        .find_argument = find_argument,
        .context = frame,
    };
    TRY(debug_info_find_scopes(debug_info_of(frame->data), inside(frame), &scopes));
    if (scopes.count > 0 && knows_what_calls_change(&scopes.dies[0]))
        context->registers = frame->left_by_callees;
    if (scopes.count > 0 &&
        select_program(frame, dwarf_attr(&scopes.dies[0], DW_AT_frame_base, &attribute),
                       &program) &&
        !error_consume(location_evaluate(context, &program, &base)))
        context->frame_base = base.number;
    return NULL;
}

static Dwarf_Attribute *either_attribute(Dwarf_Die *die, unsigned standard, unsigned older,
                                         Dwarf_Attribute *attribute)
{
    return dwarf_attr(die, standard, attribute) ? attribute : dwarf_attr(die, older, attribute);
}

// NOLINTNEXTLINE(misc-no-recursion): it goes no deeper than DEEPEST_TYPE
static bool find_call_site(Dwarf_Die *scope, uint64_t return_address, unsigned depth,
                           Dwarf_Die *site)
{
    Dwarf_Die child;
    die_each_child (child, scope) {
        Dwarf_Attribute attribute;
        Dwarf_Addr address;
        int tag = dwarf_tag(&child);
        if (tag != DW_TAG_call_site && tag != DW_TAG_GNU_call_site) {
            if (depth < DEEPEST_TYPE && find_call_site(&child, return_address, depth + 1, site))
                return true;
        } else if (dwarf_formaddr(
                       either_attribute(&child, DW_AT_call_return_pc, DW_AT_low_pc, &attribute),
                       &address) == 0 &&
                   address == return_address) {
            *site = child;
            return true;
        }
    }
    return false;
}

// After a tail call, what the caller passed was for another function.
static bool calls_function(Dwarf_Die *site, Dwarf_Die *function)
{
    Dwarf_Attribute attribute;
    Dwarf_Die called;
    const char *name = dwarf_diename(function);
    return dwarf_formref_die(
               either_attribute(site, DW_AT_call_origin, DW_AT_abstract_origin, &attribute),
               &called) &&
           name && dwarf_diename(&called) && string_equal(name, dwarf_diename(&called));
}

static bool is_wanted_argument(Dwarf_Die *passed, uint64_t number, Dwarf_Die *parameter)
{
    Dwarf_Attribute attribute;
    Dwarf_Die origin;
    struct location_program place = {0};
    uint64_t found;
    if (parameter)
        return dwarf_formref_die(either_attribute(passed, DW_AT_call_parameter,
                                                  DW_AT_abstract_origin, &attribute),
                                 &origin) &&
               origin.addr == parameter->addr;
    return dwarf_attr(passed, DW_AT_location, &attribute) &&
           dwarf_getlocation(&attribute, &place.operations, &place.count) == 0 &&
           location_is_register(&place, &found) && found == number;
}

// The recursion goes no deeper than the frame has callers.
static struct error *find_argument(const void *context, uint64_t number, Dwarf_Die *parameter,
                                   uint64_t *value)
{
    const struct code_frame *frame = context;
    const struct code_frame *caller = frame->caller;
    struct code_scopes callee;
    struct code_scopes scopes = {0};
    Dwarf_Die site;
    Dwarf_Die passed;
    TRY(debug_info_find_scopes(debug_info_of(frame->data), inside(frame), &callee));
    if (callee.count > 0 && caller && debug_info_of(caller->data) && caller->is_return_address)
        TRY(debug_info_find_scopes(debug_info_of(caller->data), inside(caller), &scopes));
    if (scopes.count == 0 ||
        !find_call_site(&scopes.dies[0], caller->address - debug_info_of(caller->data)->image->bias,
                        0, &site) ||
        !calls_function(&site, &callee.dies[0]))
        return error_create(ERROR_NOT_FOUND, "its caller does not describe the call");
    die_each_child (passed, &site) {
        Dwarf_Attribute attribute;
        struct location_program program;
        struct location_context outer;
        struct location location;
        if (!is_wanted_argument(&passed, number, parameter) ||
            !select_program(
                caller,
                either_attribute(&passed, DW_AT_call_value, DW_AT_GNU_call_site_value, &attribute),
                &program))
            continue;
        TRY(make_context(caller, &outer));
        TRY(location_evaluate(&outer, &program, &location));
        *value = location.number;
        return NULL;
    }
    return error_create(ERROR_NOT_FOUND, "its caller no longer has it");
}

// An assembly collects the bytes of a value that has no one place in memory.
struct assembly {
    uint8_t *bytes;
    bool *is_known;
    uint64_t size;
};

static void place_bytes(struct assembly *assembly, uint64_t offset, struct bytes bytes)
{
    for (size_t i = 0; i < bytes.size && offset + i < assembly->size; i++) {
        assembly->bytes[offset + i] = bytes.data[i];
        assembly->is_known[offset + i] = true;
    }
}

static struct error *place_piece(const struct location_context *context,
                                 const struct location_program *piece, uint64_t offset,
                                 uint64_t size, struct assembly *assembly)
{
    AUTO_WINDOW struct window window = {0};
    Dwarf_Block block;
    struct location location;
    uint8_t atom = piece->count > 0 ? piece->operations->atom : DW_OP_implicit_pointer;
    // A pointer to what has no address has no value to show.
    if (atom == DW_OP_implicit_pointer || atom == DW_OP_GNU_implicit_pointer)
        return NULL;
    if (atom == DW_OP_implicit_value) {
        if (dwarf_getlocation_implicit_value(piece->attribute, piece->operations, &block) == 0)
            place_bytes(assembly, offset, (struct bytes){block.data, min_u64(block.length, size)});
        return NULL;
    }
    TRY(location_evaluate(context, piece, &location));
    struct bytes bytes = {(const uint8_t *)&location.number, min_u64(size, sizeof(uint64_t))};
    if (!location.is_value) {
        TRY(target_span(context->target, location.number, min_u64(size, assembly->size), &window));
        bytes = window.bytes;
    }
    place_bytes(assembly, offset, bytes);
    return NULL;
}

static struct error *place_pieces(const struct location_context *context,
                                  const struct location_program *program, struct assembly *assembly)
{
    struct location_program piece = *program;
    uint64_t offset = 0;
    for (size_t i = 0; i < program->count && offset < assembly->size; i++) {
        Dwarf_Op *operation = &program->operations[i];
        if (operation->atom == DW_OP_bit_piece)
            return error_create(ERROR_UNSUPPORTED, "it is scattered in bits");
        if (operation->atom != DW_OP_piece)
            continue;
        piece.count = (size_t)(operation - piece.operations);
        TRY(error_ignore(place_piece(context, &piece, offset, operation->number, assembly),
                         ERROR_NOT_FOUND));
        offset += operation->number;
        piece.operations = operation + 1;
    }
    return offset > 0 ? NULL : place_piece(context, program, 0, assembly->size, assembly);
}

static void place_constant(Dwarf_Attribute *constant, struct assembly *assembly)
{
    Dwarf_Block block;
    Dwarf_Word bits;
    if (dwarf_formudata(constant, &bits) == 0)
        place_bytes(assembly, 0, (struct bytes){(const uint8_t *)&bits, sizeof(bits)});
    else if (dwarf_formblock(constant, &block) == 0)
        place_bytes(assembly, 0, (struct bytes){block.data, block.length});
}

static bool is_in_memory(const struct location_program *program)
{
    uint64_t number;
    uint8_t last = program->operations[program->count - 1].atom;
    return !location_is_register(program, &number) && last != DW_OP_piece &&
           last != DW_OP_bit_piece && last != DW_OP_stack_value && last != DW_OP_implicit_value &&
           last != DW_OP_implicit_pointer && last != DW_OP_GNU_implicit_pointer &&
           last != DW_OP_GNU_uninit;
}

static struct error *read_variable(const struct code_frame *frame, Dwarf_Die *variable,
                                   const struct type *type, struct value *value)
{
    struct location_context context;
    struct location_program program;
    struct location location;
    Dwarf_Attribute attribute;
    TRY(make_context(frame, &context));
    bool is_located =
        select_program(frame, dwarf_attr_integrate(variable, DW_AT_location, &attribute), &program);
    if (is_located && is_in_memory(&program)) {
        TRY(location_evaluate(&context, &program, &location));
        *value = value_at(type, location.number);
        return NULL;
    }
    if (type->size == 0 || type->size > LARGEST_ASSEMBLED)
        return NULL;
    AUTO_FREE uint8_t *bytes = ALLOCATED(calloc(type->size, sizeof(*bytes)));
    AUTO_FREE bool *is_known = ALLOCATED(calloc(type->size, sizeof(*is_known)));
    struct assembly assembly = {bytes, is_known, type->size};
    if (is_located)
        TRY(place_pieces(&context, &program, &assembly));
    else if (dwarf_attr_integrate(variable, DW_AT_const_value, &attribute))
        place_constant(&attribute, &assembly);
    return value_assemble(context.target, type, bytes, is_known, value);
}

struct error *frame_read_variable(const struct code_frame *frame, Dwarf_Die *variable,
                                  const struct type *type, struct value *value)
{
    *value = value_unknown(type);
    return error_ignore(read_variable(frame, variable, type, value), ERROR_NOT_FOUND);
}
