// These commands evaluate expressions, and show types and symbols.

#include <inttypes.h>

#include "core/heap/analysis/filter.h"
#include "core/modules/lookup.h"
#include "repl/commands/commands.h"
#include "repl/commands/target/part_rows.h"

static void describe_in_hex(struct part_rows *rows, struct value value,
                            const struct display *display)
{
    enum {
        LARGEST_DIGIT = 9
    };
    bool is_integer = value.type->kind == TYPE_INTEGER && display->number.kind != CELL_UNKNOWN &&
                      !display->number.is_pointer;
    uint64_t bits =
        is_integer ? zero_extend(display->number.bits, (unsigned)value.type->size * 8) : 0;
    snprintf(rows->scratch, sizeof(rows->scratch), "0x%" PRIx64, bits);
    rows->extra[0] = cell_if(bits > LARGEST_DIGIT, cell_text(rows->scratch));
}

#define PRINT_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE)                                                  \
    PART_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE, COLUMN_HIDDEN, COLUMN_LAST, 0)                        \
    FOR_PEOPLE(shown_hex, "hex", CELL_TEXT, COLUMN_OPTIONAL)

#define TREE_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE)                                                   \
    PART_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE, COLUMN_HIDDEN, COLUMN_LAST,                           \
                 COLUMN_SHRINKS | COLUMN_KEEPS_START)                                              \
    FOR_PEOPLE(shown_hex, "hex", CELL_TEXT, COLUMN_OPTIONAL)

// One value is shown whole, but a tree of them is fitted to the terminal.
static const struct table tree_table = {COLUMNS(TREE_COLUMNS)};

static struct error *run_print(struct call *call)
{
    struct part_rows rows = {
        .call = call, .options.raw = call_option(call, "raw"), .describe = describe_in_hex};
    struct value value;
    TRY(call_option_number(call, "depth", &rows.depth));
    if (rows.depth > 0) {
        call->table.columns = tree_table.columns;
        call->table.top = 100;
    }
    TRY(call_evaluate(call, call->expression, &value));
    TRY(emit_whole(&rows, value));
    return emit_parts(&rows, value);
}

const struct command command_print = {
    .name = "print",
    .operands = "EXPR",
    .operand = OPERAND_EXPRESSION,
    .least_words = 1,
    .most_words = 1,
    .options =
        {
            {"depth", "N", "also a row for each member or element, N levels deep", OPERAND_WORD},
            {"raw", NULL, "a collection's own fields instead of its contents", OPERAND_NONE},
        },
    .summary = "Evaluate an expression",
    .help = "Expressions are C's, over the target's globals, types, registers (@pc), static and "
            "instance fields, and $variables. Numbers are decimal unless marked; sizes such as "
            "512MiB are numbers. The functions are poi(ADDR), sizeof() and matches(TEXT, GLOB). "
            "(object)ADDR is the managed object there.",
    .example = "print WKS::gc_heap::settings.reason",
    .table = {COLUMNS(PRINT_COLUMNS), .style = STYLE_BARE},
    .works_without_target = true,
    .run = run_print,
};

#define TYPE_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE)                                                   \
    PART_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE, 0, 0,                                                 \
                 COLUMN_OPTIONAL | COLUMN_LAST | COLUMN_SHRINKS | COLUMN_KEEPS_START)              \
    PUBLIC(bits, CELL_TEXT, COLUMN_OPTIONAL)

static void describe_bits(struct part_rows *rows, struct value value, const struct display *display)
{
    (void)display;
    snprintf(rows->scratch, sizeof(rows->scratch), "%u:%u", value.bit_offset, value.bit_size);
    rows->extra[0] = cell_if(value.bit_size > 0, cell_text(rows->scratch));
}

static struct error *keep_first_object(void *context, const struct heap_object *object,
                                       const struct heap_region *region)
{
    (void)region;
    *(struct heap_object *)context = *object;
    return error_stop();
}

// A managed class is known by its instances. The type is NULL if it has none.
static struct error *find_managed_class(struct call *call, const char *name,
                                        const struct type **type)
{
    struct heap *heap;
    struct heap_object object = {0};
    struct partial elsewhere = {0};
    TRY(program_heap(call->program, &heap));
    TRY(error_ignore(heap_each_object(heap, &(struct object_filter){.type_glob = name},
                                      keep_first_object, &object, &elsewhere),
                     ERROR_STOP));
    struct value fields = {0};
    if (object.type)
        TRY(object_fields(heap, &object, &fields));
    *type = fields.type;
    return NULL;
}

// A name is a global or any other expression if it can be evaluated, and else a type.
static struct error *resolve_subject(struct call *call, const char *name, struct value *value)
{
    const struct type *type = NULL;
    AUTO_ERROR struct error *not_a_value = call_evaluate(call, name, value);
    if (!not_a_value || error_is_fatal(not_a_value))
        return TAKE(not_a_value);
    TRY(error_ignore(expr_parse_type(name, call->program, &call->arena, &type), ERROR_NOT_FOUND));
    if (!type && call->program->instance)
        TRY(error_keep_fatal(find_managed_class(call, name, &type)));
    if (type) {
        *value = value_unknown(type);
        return NULL;
    }
    if (not_a_value->code == ERROR_NOT_FOUND && call->program->instance)
        return error_create(ERROR_NOT_FOUND,
                            "%s (a managed type is found only by an instance on the heap)",
                            not_a_value->message);
    if (not_a_value->code != ERROR_USAGE)
        return TAKE(not_a_value);
    return error_create(ERROR_NOT_FOUND,
                        "no type or global is called %s; `symbols` searches for names", name);
}

static struct error *emit_type(struct call *call, struct value value)
{
    struct part_rows rows = {
        .call = call, .options.statics = true, .depth = 1, .describe = describe_bits};
    TRY(call_option_number(call, "depth", &rows.depth));
    const struct type *type = value.type;
    uint64_t rows_before = call->rows;
    text_truncate(&call->note, 0);
    text_append(&call->note, type->name);
    if (!type->is_managed)
        text_format(&call->note, ": %" PRIu64 " bytes", type->size);
    if (value.storage == VALUE_IN_MEMORY)
        text_format(&call->note, " at 0x%" PRIx64, value.address);

    for (size_t i = 0; value.storage == VALUE_UNKNOWN && i < type->enumerator_count; i++) {
        struct cell number = type->is_signed ? cell_integer((int64_t)type->enumerators[i].value)
                                             : cell_unsigned(type->enumerators[i].value);
        AUTO_TEXT struct text text = {0};
        text_append_cell(&text, number);
        TRY(emit(call, part_row, .field = cell_text(type->enumerators[i].name),
                 .type = cell_text(type->name), .value = cell_text(text.data),
                 .shown_value = cell_text(text.data), .number = number));
    }
    // Missing memory is a failure here, not a row of unknowns.
    if (value.storage == VALUE_IN_MEMORY) {
        uint8_t first;
        TRY(target_read(call->program->target, value.address, sizeof(first), &first));
    }
    TRY(emit_parts(&rows, value));
    rows.depth = 0;
    return call->rows > rows_before ? NULL : emit_whole(&rows, value);
}

struct type_state {
    struct value subject;
    const char *address; // The address is NULL if none was given.
};

static bool ends_inside_name(const char *name)
{
    static const char *const openers[] = {"unsigned", "signed", "long",  "short", "struct",
                                          "class",    "enum",   "union", "const"};
    int angles = 0;
    for (const char *at = name; *at; at++)
        angles += (*at == '<') - (*at == '>' && (at == name || at[-1] != '-'));
    array_each (opener, openers) {
        if (string_equal(name, *opener))
            return true;
    }
    return angles > 0;
}

static struct error *start_type_by_id(struct call *call)
{
    struct type_state *state = call->state;
    struct heap *heap;
    struct heap_object instance = {0};
    struct value fields;
    uint64_t id;
    if (call->words.count > 2)
        return call_misused(call, "--id takes a type_id, and at most one address");
    TRY(program_heap(call->program, &heap));
    TRY(call_address(call, word_expression(&call->words.items[0]), &id));
    TRY(error_wrap(heap_type_with_id(heap, id, &instance.type),
                   "--id takes what the column type_id has"));
    TRY(object_fields(heap, &instance, &fields));
    state->subject = value_unknown(fields.type);
    state->address = call->words.count > 1 ? word_expression(&call->words.items[1]) : NULL;
    return NULL;
}

// A type's name may have spaces in it, so the last word is an address only if the name is whole.
static struct error *start_type(struct call *call)
{
    if (call_option(call, "id"))
        return start_type_by_id(call);
    struct type_state *state = call->state;
    AUTO_TEXT struct text name = {0};
    vector_each (word, &call->words) {
        bool could_be_address =
            word == vector_last(&call->words) && name.length > 0 && word->raw[0] != '*';
        if (could_be_address && !ends_inside_name(text_string(&name)))
            state->address = word_expression(word);
        else
            text_format(&name, "%s%s", name.length ? " " : "",
                        word->raw[0] == '$' ? word->text : word_expression(word));
    }
    TRY(text_check(&name));
    return resolve_subject(call, ALLOCATED(text_keep(&name, &call->arena)), &state->subject);
}

static struct error *run_type_at(struct call *call, uint64_t address)
{
    const struct type_state *state = call->state;
    return emit_type(call, value_at(state->subject.type, address));
}

static struct error *run_type(struct call *call)
{
    const struct type_state *state = call->state;
    if (!state->address)
        return emit_type(call, state->subject);
    uint64_t address;
    TRY(call_address(call, state->address, &address));
    return run_type_at(call, address);
}

const struct command command_type = {
    .name = "type",
    .operands = "NAME [ADDR]",
    .operand = OPERAND_TYPE,
    .least_words = 1,
    .most_words = ANY_NUMBER,
    .options = {{"depth", "N", "open members N levels deep (1)", OPERAND_WORD},
                {"id", NULL, "NAME is a managed type's type_id", OPERAND_NONE}},
    .summary = "The members of a type or a global, with their values",
    .help = "With an address, shows the type laid over the memory there. For a bit field, bits is "
            "its first bit and its width.",
    .example = "type WKS::gc_heap::settings",
    .table = {COLUMNS(TYPE_COLUMNS)},
    .state_size = sizeof(struct type_state),
    .start = start_type,
    .run = run_type,
    .run_at = run_type_at,
};

#define SYMBOLS_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE)                                                \
    PUBLIC(address, CELL_ADDRESS, 0)                                                               \
    PUBLIC(name, CELL_TEXT, COLUMN_NAMES_MEMBER)                                                   \
    SECRET(value, CELL_TEXT, COLUMN_HIDDEN)                                                        \
    FOR_PEOPLE(shown_value, "value", CELL_TEXT,                                                    \
               COLUMN_OPTIONAL | COLUMN_SHRINKS | COLUMN_KEEPS_START)                              \
    SECRET(number, CELL_INTEGER, COLUMN_HIDDEN)                                                    \
    PUBLIC(type, CELL_TEXT, COLUMN_HIDDEN)                                                         \
    PUBLIC(kind, CELL_TEXT, COLUMN_HIDDEN)                                                         \
    PUBLIC(size, CELL_SIZE, COLUMN_HIDDEN)                                                         \
    PUBLIC(module, CELL_TEXT, COLUMN_HIDDEN)
DEFINE_ROW(symbols_row, SYMBOLS_COLUMNS);

static struct error *emit_symbol(void *context, const struct symbol *symbol)
{
    struct call *call = context;
    AUTO_TEXT struct text buffer = {0};
    struct display display = {0};
    struct value value;
    // A listing of names is whole even where a value cannot be had.
    if (!symbol->is_function && symbol->size > 0 && !error_consume(symbol_value(symbol, &value)) &&
        error_consume(display_value(call->program, value, DISPLAY_BRIEF, &buffer, &display)))
        display = (struct display){.type = value.type->name};
    return emit(call, symbols_row, .address = cell_address(symbol->address),
                .name = cell_text(symbol->name), .value = display.value,
                .shown_value = display.for_people, .number = display.number,
                .type = cell_text(display.type),
                .kind = cell_text(symbol->is_function ? "function" : "data"),
                .size = cell_size(symbol->size), .module = cell_text(symbol->module->name));
}

static struct error *run_symbols(struct call *call)
{
    const struct modules *modules = call->program->modules;
    struct module *only;
    const char *pattern;
    TRY(lookup_split_module(modules, call_word(call, 0), &only, &pattern));
    struct module *module;
    for (size_t i = 0; (module = modules_in_search_order(modules, i)); i++) {
        if (!only || module == only)
            TRY(module_match_symbols(module, pattern, emit_symbol, call));
    }
    module = only ? only : modules->executable;
    if (!call->has_emitted && module && !module_debug_file(module))
        text_format(&call->note,
                    "The debug file of %s was not found; --debug-dir adds places to look.",
                    module->name);
    return NULL;
}

const struct command command_symbols = {
    .name = "symbols",
    .operands = "[MODULE!]GLOB",
    .operand = OPERAND_SYMBOL,
    .least_words = 1,
    .most_words = 1,
    .summary = "Symbols whose demangled names match, with the values of globals",
    .example = "symbols WKS::gc_heap::*physical*",
    .table =
        {
            COLUMNS(SYMBOLS_COLUMNS),
            .if_empty = "No symbol matches; a pattern must match the whole name, as in *heap*.",
        },
    .run = run_symbols,
};
