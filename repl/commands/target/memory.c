// These commands show raw memory and machine code, and say what is at an address.

#include <inttypes.h>

#include "core/api/machine_code.h"
#include "core/base/unicode.h"
#include "core/heap/walk/index.h"
#include "core/modules/debug_data.h"
#include "core/modules/source_text.h"
#include "core/stack/frames.h"
#include "core/stack/thread_label.h"
#include "repl/commands/commands.h"
#include "repl/language/selection.h"

enum {
    BYTES_IN_A_ROW = 16,
    DEFAULT_BYTES = 128,
    LONGEST_STRING = 4096,
    DEFAULT_INSTRUCTIONS = 16
};

// The count follows the address, unless the address comes from rows.
static struct error *read_count(const struct call *call, uint64_t *count)
{
    return call_word_number(call, call->input ? 0 : 1, count);
}

#define MEMORY_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE)                                                 \
    PUBLIC(address, CELL_ADDRESS, 0)                                                               \
    SECRET(value, CELL_TEXT, 0)                                                                    \
    SECRET(number, CELL_UNSIGNED, COLUMN_HIDDEN)                                                   \
    PUBLIC(symbol, CELL_TEXT, COLUMN_OPTIONAL | COLUMN_NAMES_MEMBER)                               \
    SECRET(text, CELL_TEXT, COLUMN_OPTIONAL)
DEFINE_ROW(memory_row, MEMORY_COLUMNS);

static struct error *emit_strings(struct call *call, uint64_t address)
{
    uint64_t count = 1;
    TRY(read_count(call, &count));
    for (uint64_t i = 0; i < count; i++) {
        AUTO_TEXT struct text raw = {0};
        AUTO_TEXT struct text quoted = {0};
        TRY(target_read_string(call->program->target, address, LONGEST_STRING, &raw));
        text_append_char(&quoted, '"');
        text_append_escaped_string(&quoted, text_string(&raw), '"');
        text_append(&quoted, raw.length == LONGEST_STRING ? "\"..." : "\"");
        TRY(emit(call, memory_row, .address = cell_address(address),
                 .value = cell_text(quoted.data)));
        address += raw.length + (raw.length < LONGEST_STRING);
    }
    return NULL;
}

static struct error *emit_units(struct call *call, uint64_t address, struct bytes row, size_t size)
{
    AUTO_TEXT struct text value = {0};
    AUTO_TEXT struct text beside = {0};
    struct cursor cursor = cursor_at(row, 0);
    struct cell number = {0};
    while (cursor_has_more(&cursor)) {
        text_append(&value, cursor.offset > 0 ? " " : "");
        number = cell_unsigned(cursor_unsigned(&cursor, size));
        if (call_option(call, "signed"))
            number = cell_integer(sign_extend(number.bits, (unsigned)size * 8));
        if (call_option(call, "signed") || call_option(call, "unsigned"))
            text_append_cell(&value, number);
        else
            text_format(&value, "%s%0*" PRIx64, size == sizeof(uint64_t) ? "0x" : "", (int)size * 2,
                        number.bits);
    }
    if (size == sizeof(uint64_t))
        TRY(program_append_place(call->program, number.bits, &beside));
    for (size_t i = 0; size == 1 && i < row.size; i++)
        text_append_char(&beside,
                         (char)(row.data[i] >= ' ' && row.data[i] <= '~' ? row.data[i] : '.'));
    return emit(call, memory_row, .address = cell_address(address), .value = cell_text(value.data),
                .number = cell_if(row.size == size, number),
                .symbol = cell_if(size > 1, cell_text(beside.data)),
                .text = cell_if(size == 1, cell_text(beside.data)));
}

static struct error *run_memory(struct call *call, uint64_t address)
{
    if (call_option(call, "string"))
        return emit_strings(call, address);
    uint64_t size = sizeof(uint64_t);
    TRY(call_option_number(call, "size", &size));
    if (size > sizeof(uint64_t) || __builtin_popcountll(size) != 1)
        return call_misused(call, "--size must be 1, 2, 4 or 8");
    uint64_t count = DEFAULT_BYTES / size;
    TRY(read_count(call, &count));

    struct target *target = call->program->target;
    while (count > 0) {
        uint8_t row[BYTES_IN_A_ROW];
        size_t wanted = size * (size == sizeof(uint64_t) ? 1 : min_u64(count, sizeof(row) / size));
        size_t length = align_down(target_read_some(target, address, wanted, row), size);
        if (length == 0)
            return target_read(target, address, size, row);
        TRY(emit_units(call, address, (struct bytes){row, length}, size));
        address += length;
        count -= length / size;
    }
    return NULL;
}

const struct command command_memory = {
    .name = "memory",
    .operands = "ADDR [N]",
    .operand = OPERAND_ADDRESS,
    .most_words = 2,
    .options =
        {
            {"size", "BYTES", "the size of a unit: 1, 2, 4 or 8 (8)", OPERAND_WORD},
            {"signed", NULL, "signed decimal instead of hex", OPERAND_NONE},
            {"unsigned", NULL, "unsigned decimal instead of hex", OPERAND_NONE},
            {"string", NULL, "NUL-terminated strings", OPERAND_NONE},
        },
    .summary = "N units of raw memory, with the symbols that words point to",
    .example = "memory @sp 8",
    .table = {COLUMNS(MEMORY_COLUMNS), .style = STYLE_BARE},
    .run_at = run_memory,
};

#define DISASSEMBLE_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE)                                            \
    PUBLIC(address, CELL_ADDRESS, 0)                                                               \
    PUBLIC(offset, CELL_UNSIGNED, COLUMN_OPTIONAL | COLUMN_HEX)                                    \
    SECRET(code, CELL_TEXT, COLUMN_HIDDEN)                                                         \
    SECRET(instruction, CELL_TEXT, 0)                                                              \
    PUBLIC(symbol, CELL_TEXT, COLUMN_OPTIONAL | COLUMN_NAMES_MEMBER)                               \
    PUBLIC(function, CELL_TEXT, COLUMN_HEADING | COLUMN_OPTIONAL)                                  \
    PUBLIC(file, CELL_TEXT, COLUMN_HIDDEN)                                                         \
    PUBLIC(line, CELL_UNSIGNED, COLUMN_HIDDEN)                                                     \
    FOR_PEOPLE(shown_source, "source", CELL_TEXT, COLUMN_OPTIONAL | COLUMN_SHRINKS)
DEFINE_ROW(disassemble_row, DISASSEMBLE_COLUMNS);

static struct error *emit_instruction(struct call *call, const struct instruction *instruction,
                                      const uint8_t *code)
{
    AUTO_TEXT struct text bytes = {0};
    AUTO_TEXT struct text symbol = {0};
    AUTO_TEXT struct text source = {0};
    for (unsigned i = 0; i < instruction->size; i++)
        text_format(&bytes, "%02x", code[i]);
    TRY(program_append_place(call->program, instruction->target, &symbol));

    struct place place;
    struct source_chain chain = {0};
    TRY(program_place(call->program, instruction->address, &place));
    TRY(instruction_source_chain(call->program, instruction, &chain));
    const struct source_position *position = &chain.positions[0];
    if (position->file)
        text_format(&source, "%s%s:%u", chain.approximation ? "near " : "",
                    source_base_name(position->file), position->line);
    return emit(call, disassemble_row, .address = cell_address(instruction->address),
                .offset = cell_if(place.name, cell_unsigned(instruction->address - place.start)),
                .code = cell_text(bytes.data), .instruction = cell_text(instruction->text),
                .symbol = cell_text(symbol.data), .function = cell_text(place.name),
                .file = cell_text(position->file),
                .line = cell_if(position->file, cell_unsigned(position->line)),
                .shown_source = cell_text(source.data));
}

// The end stays as it is unless a function starts at the address. Managed code may have no symbol,
// and then ends where the runtime stops counting it as that method's.
static struct error *find_function_end(struct program *program, uint64_t start, uint64_t *end)
{
    enum {
        LONGEST_METHOD = 1 << 20
    };
    struct module *module = modules_at(program->modules, start);
    struct symbol function = {0};
    if (module)
        TRY(error_ignore(module_symbol_at(module, start, &function), ERROR_NOT_FOUND));
    if (function.is_function && function.address == start && function.size > 0) {
        *end = start + function.size;
        return NULL;
    }
    for (uint64_t low = 0, high = LONGEST_METHOD; low < high;) {
        struct place place;
        uint64_t middle = low + (high - low) / 2;
        TRY(program_place(program, start + middle, &place));
        if (place.is_managed && place.start == start)
            *end = start + (low = middle + 1);
        else
            high = middle;
    }
    return NULL;
}

// Where an address takes several instructions to make, only their whole function shows it. That is
// kept in `function` for the next instruction.
static struct error *complete_target(struct program *program, instructions *function,
                                     struct instruction *instruction)
{
    uint64_t address = instruction->address;
    struct module *module = modules_at(program->modules, address);
    struct function_extent extent;
    if (!module || !program->target->arch->instructions->resolve_addresses)
        return NULL;
    if (function->count == 0 || address > vector_last(function)->address) {
        function->count = 0;
        bool has_extent = !error_consume(module_function_at(module, address, &extent));
        TRY(error_keep_fatal(
            module_disassemble(module, has_extent ? extent.start : address, function)));
    }
    const struct instruction *same = vector_floor(function, address);
    if (same && same->address == address && string_equal(same->text, instruction->text))
        instruction->target = same->target;
    return NULL;
}

static struct error *run_disassemble(struct call *call, uint64_t address)
{
    struct target *target = call->program->target;
    uint64_t count = DEFAULT_INSTRUCTIONS;
    uint64_t end = UINT64_MAX;
    if (call->words.count < (call->input ? 1U : 2U))
        TRY(find_function_end(call->program, address, &end));
    if (end != UINT64_MAX)
        count = UINT64_MAX;
    TRY(read_count(call, &count));

    AUTO_DISASSEMBLER struct disassembler *disassembler = NULL;
    AUTO_VECTOR instructions function = {0};
    TRY(disassembler_create(target->arch, &disassembler));
    for (; count > 0 && address < end; count--) {
        uint8_t code[BYTES_IN_A_ROW];
        size_t size = target_read_some(target, address, target->arch->instructions->longest, code);
        if (size == 0)
            return target_read(target, address, 1, code);
        struct instruction instruction;
        if (!disassembler_decode(disassembler, (struct bytes){code, size}, address, &instruction))
            instruction = (struct instruction){
                .address = address, .size = target->arch->instructions->shortest, .text = "(bad)"};
        TRY(complete_target(call->program, &function, &instruction));
        TRY(emit_instruction(call, &instruction, code));
        address += instruction.size;
    }
    return NULL;
}

static struct error *run_disassemble_here(struct call *call)
{
    const struct registers *registers;
    TRY(call_find_registers(call, &registers));
    return run_disassemble(call, registers->values[call->program->target->arch->pc]);
}

const struct command command_disassemble = {
    .name = "disassemble",
    .operands = "[ADDR [N]]",
    .operand = OPERAND_ADDRESS,
    .most_words = 2,
    .summary = "Machine code, with symbols and source lines",
    .help = "Without N, the start of a function gives all of it. Without an address, it starts "
            "where the selected frame is.",
    .example = "disassemble @pc 5",
    .table = {COLUMNS(DISASSEMBLE_COLUMNS), .style = STYLE_BARE},
    .run = run_disassemble_here,
    .run_at = run_disassemble,
};

struct whereabouts {
    const char *kind;
    struct heap_object object;
    const char *type;
    const char *generation;
};

static struct error *look_in_heap(struct call *call, uint64_t address, struct whereabouts *where)
{
    struct heap *heap;
    TRY(program_heap(call->program, &heap));
    const struct heap_region *region = heap_region_at(heap, address);
    if (!region)
        return NULL;
    where->kind = "heap";
    where->generation = region_generation(region);
    AUTO_ERROR struct error *error = heap_locate(heap, address, &where->object, &call->partial);
    if (error) {
        partial_add(&call->partial, 0, 0, "%s", error->message);
        return error_keep_fatal(TAKE(error));
    }
    where->kind = where->object.type ? "object" : "free space";
    return where->object.type ? heap_type_name(heap, where->object.type, &where->type) : NULL;
}

static const struct thread *thread_with_stack(const struct target *target,
                                              const struct mapping *mapping)
{
    vector_each (thread, &target->threads) {
        if (mapping &&
            target_find_mapping(target, thread->registers.values[target->arch->sp]) == mapping)
            return thread;
    }
    return NULL;
}

#define WHATIS_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE)                                                 \
    PUBLIC(address, CELL_ADDRESS, 0)                                                               \
    PUBLIC(kind, CELL_TEXT, 0)                                                                     \
    PUBLIC(target, CELL_ADDRESS, COLUMN_OPTIONAL)                                                  \
    PUBLIC(type, CELL_TEXT, COLUMN_OPTIONAL)                                                       \
    PUBLIC(type_id, CELL_ADDRESS, COLUMN_HIDDEN)                                                   \
    PUBLIC(size, CELL_SIZE, COLUMN_OPTIONAL)                                                       \
    PUBLIC(generation, CELL_TEXT, COLUMN_OPTIONAL)                                                 \
    PUBLIC(symbol, CELL_TEXT, COLUMN_OPTIONAL | COLUMN_NAMES_MEMBER)                               \
    PUBLIC(offset, CELL_UNSIGNED, COLUMN_OPTIONAL | COLUMN_HEX)                                    \
    PUBLIC(module, CELL_TEXT, COLUMN_OPTIONAL)                                                     \
    PUBLIC(thread, CELL_UNSIGNED, COLUMN_OPTIONAL)                                                 \
    PUBLIC(path, CELL_TEXT, COLUMN_OPTIONAL)                                                       \
    SECRET(thread_name, CELL_TEXT, COLUMN_OPTIONAL)
DEFINE_ROW(whatis_row, WHATIS_COLUMNS);

static struct error *run_whatis(struct call *call, uint64_t address)
{
    struct program *program = call->program;
    const struct mapping *mapping = target_find_mapping(program->target, address);
    const struct thread *thread = thread_with_stack(program->target, mapping);
    struct place place;
    TRY(program_place(program, address, &place));
    struct whereabouts where = {.kind = !mapping        ? "not in the dump"
                                        : thread        ? "stack"
                                        : mapping->path ? "mapped file"
                                                        : "anonymous memory"};
    if (place.module || place.is_function)
        where.kind = place.is_function ? "code" : "module data";
    TRY(error_keep_fatal(look_in_heap(call, address, &where)));

    const char *thread_name;
    TRY(program_thread_name(program, thread ? thread->id : 0, &thread_name));
    bool is_object = where.object.type != NULL;
    uint64_t start = is_object ? where.object.address : place.name ? place.start : 0;
    return emit(call, whatis_row, .address = cell_address(address), .kind = cell_text(where.kind),
                .target = cell_if(is_object, cell_address(start)), .type = cell_text(where.type),
                .type_id = cell_if(is_object, cell_address(is_object ? where.object.type->id : 0)),
                .size = cell_if(is_object, cell_size(where.object.size)),
                .generation = cell_text(where.generation),
                .symbol = cell_if(!is_object, cell_text(place.name)),
                .offset = cell_if(start, cell_unsigned(address - start)),
                .module = cell_text(place.module_name),
                .thread = cell_if(thread, cell_unsigned(thread ? thread->id : 0)),
                .path = cell_text(mapping ? mapping->path : NULL),
                .thread_name = cell_text(thread_name));
}

const struct command command_whatis = {
    .name = "whatis",
    .operands = "ADDR",
    .operand = OPERAND_ADDRESS,
    .most_words = 1,
    .summary = "What is at an address: an object, a symbol, a stack or a mapping",
    .example = "whatis @pc",
    .table =
        {
            COLUMNS(WHATIS_COLUMNS),
            .style = STYLE_RECORD,
        },
    .pause = PAUSE_PREFER_REST,
    .also_reads = READS_HEAP_DUMP,
    .run_at = run_whatis,
};
