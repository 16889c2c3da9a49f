// These commands set, list and delete breakpoints.

#include <inttypes.h>

#include "repl/commands/commands.h"

static bool is_keyword(const struct word *word)
{
    return string_equal(word->raw, "if") || string_equal(word->raw, "do") ||
           string_equal(word->raw, "--log");
}

// The phrase is the words from *position up to the next keyword, as one text.
static struct error *take_phrase(struct call *call, const words *all, size_t *position, size_t most,
                                 const char **phrase)
{
    size_t first = *position;
    while (*position < all->count && *position - first < most &&
           !is_keyword(&all->items[*position]))
        ++*position;
    if (*position == first)
        return call_misused(call, "something is missing %s",
                            first > 0 ? "after a keyword" : "before `if` or `do`");
    const struct word *last = &all->items[*position - 1];
    const char *start = all->items[first].rest;
    size_t length = (size_t)(last->rest - start) + strlen(last->raw);
    *phrase = ALLOCATED(arena_substring(&call->session->arena, start,
                                        length - (length > 1 && start[length - 1] == ',')));
    return NULL;
}

static struct error *parse_clauses(struct call *call, struct breakpoint *breakpoint)
{
    AUTO_VECTOR words all = {0};
    TRY(split_words(call->expression, NULL, &call->arena, &all));
    size_t position = 0;
    breakpoint->logs = call_option(call, "log");
    TRY(take_phrase(call, &all, &position, breakpoint->logs ? 1 : SIZE_MAX, &breakpoint->location));
    while (position < all.count) {
        const char *keyword = is_keyword(&all.items[position]) ? all.items[position++].raw : "";
        if (string_equal(keyword, "if")) {
            TRY(take_phrase(call, &all, &position, SIZE_MAX, &breakpoint->condition));
        } else if (string_equal(keyword, "do")) {
            if (position == all.count)
                return call_misused(call, "`do` needs a command, or several in { }");
            const struct word *first = &all.items[position];
            bool quoted = position + 1 == all.count && word_expression(first) == first->text;
            breakpoint->commands =
                ALLOCATED(arena_string(&call->session->arena, quoted ? first->text : first->rest));
            break;
        } else if (string_equal(keyword, "--log")) {
            breakpoint->logs = true;
        } else if (breakpoint->logged_count < MOST_LOGGED) {
            TRY(take_phrase(call, &all, &position, 1,
                            &breakpoint->logged[breakpoint->logged_count++]));
        } else {
            return call_misused(call, "at most %d expressions can be logged", MOST_LOGGED);
        }
    }
    return breakpoint->logs && breakpoint->commands
               ? call_misused(call, "give --log or `do`, not both")
               : NULL;
}

#define BREAKPOINT_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE)                                             \
    PUBLIC(id, CELL_UNSIGNED, 0)                                                                   \
    PUBLIC(kind, CELL_TEXT, 0)                                                                     \
    PUBLIC(address, CELL_ADDRESS, 0)                                                               \
    PUBLIC(size, CELL_SIZE, COLUMN_OPTIONAL)                                                       \
    PUBLIC(symbol, CELL_TEXT, COLUMN_OPTIONAL | COLUMN_NAMES_MEMBER)                               \
    PUBLIC(hits, CELL_COUNT, 0)                                                                    \
    SECRET(condition, CELL_TEXT, COLUMN_OPTIONAL)                                                  \
    SECRET(action, CELL_TEXT, 0)
DEFINE_ROW(breakpoint_row, BREAKPOINT_COLUMNS);

static struct error *emit_breakpoint(struct call *call, const struct breakpoint *breakpoint)
{
    static const char *const kinds[] = {
        [PROBE_EXECUTE] = "break", [PROBE_WRITE] = "write", [PROBE_ACCESS] = "access"};
    AUTO_TEXT struct text symbol = {0};
    AUTO_TEXT struct text action = {0};
    TRY(program_append_place(call->program, breakpoint->probe.address, &symbol));
    text_append(&action, breakpoint->logs       ? "log"
                         : breakpoint->commands ? breakpoint->commands
                                                : "stop");
    for (size_t i = 0; i < breakpoint->logged_count; i++)
        text_format(&action, " %s", breakpoint->logged[i]);
    const struct probe *probe = &breakpoint->probe;
    return emit(call, breakpoint_row, .id = cell_unsigned(breakpoint->id),
                .kind = cell_text(kinds[probe->kind]), .address = cell_address(probe->address),
                .size = cell_if(probe->size, cell_size(probe->size)),
                .symbol = cell_text(symbol.data), .hits = cell_count(breakpoint->hits),
                .condition = cell_text(breakpoint->condition), .action = cell_text(action.data));
}

static struct error *add_breakpoint(struct call *call, struct breakpoint *breakpoint)
{
    struct breakpoints *all = &call->session->control.breakpoints;
    enum probe_mechanism mechanism;
    struct compiled_breakpoint trial;
    TRY(probe_check(call->program->target, &breakpoint->probe));
    TRY(breakpoint_compile(breakpoint, call->program, &call->arena, &trial));
    TRY(process_choose_mechanism(call->session->control.unsafe_breakpoints, &mechanism));
    live_drop_stale_breakpoints(call->session);
    TRY(breakpoints_add(all, breakpoint));
    return emit_breakpoint(call, breakpoint);
}

typedef VECTOR(uint64_t) body_vector;

static struct error *add_body(void *context, uint64_t start)
{
    return vector_push((body_vector *)context, start);
}

// Each body of a method's code takes a breakpoint slot of its own, and is listed and deleted like
// any other breakpoint.
static struct error *break_on_bodies(struct call *call, struct breakpoint *breakpoint,
                                     const body_vector *bodies)
{
    for (size_t i = 0; i < bodies->count; i++) {
        if (i > 0 && call->session->control.breakpoints.count == BREAKPOINT_SLOTS) {
            partial_add(&call->partial, 0, 0,
                        "%s has %zu bodies of code, but the processor had breakpoint slots for "
                        "only %zu; calls to the others, the first at 0x%" PRIx64 ", will be missed",
                        breakpoint->location, bodies->count, i, bodies->items[i]);
            break;
        }
        breakpoint->probe.address = bodies->items[i];
        TRY(add_breakpoint(call, breakpoint));
    }
    return NULL;
}

static struct error *run_break(struct call *call)
{
    struct breakpoint breakpoint = {.probe.kind = PROBE_EXECUTE};
    TRY(live_require(call->session, call->command->name));
    TRY(parse_clauses(call, &breakpoint));
    struct program *program = call->program;
    AUTO_VECTOR body_vector bodies = {0};
    AUTO_TEXT struct text missed = {0};
    if (program_offers(program, code.function_bodies) && strchr(breakpoint.location, '.'))
        TRY(error_keep_fatal(program->runtime.code.function_bodies(
            program->instance, breakpoint.location, add_body, &bodies, &missed)));
    if (bodies.count > 0) {
        TRY(break_on_bodies(call, &breakpoint, &bodies));
        if (missed.length > 0)
            session_warn(call->session, "break %s: %s", breakpoint.location, missed.data);
        return NULL;
    }
    TRY(call_address(call, breakpoint.location, &breakpoint.probe.address));
    const struct mapping *mapping =
        target_find_mapping(call->program->target, breakpoint.probe.address);
    if (!mapping || !(mapping->permissions & MAY_EXECUTE))
        return error_create(ERROR_USAGE, "%s is not code; `watch` stops on changes to data",
                            breakpoint.location);
    return add_breakpoint(call, &breakpoint);
}

const struct command command_break = {
    .name = "break",
    .operands = "SYMBOL|ADDR [if EXPR] [--log EXPR... | do COMMANDS]",
    .operand = OPERAND_EXPRESSION,
    .least_words = 1,
    .most_words = 1,
    .options = {{"log", NULL, "show the expressions and go on, stopping only the one thread",
                 OPERAND_NONE}},
    .summary = "Stop when any thread reaches a function or an address",
    .help = "It is a hardware breakpoint, armed while `continue` runs. Put several commands in { "
            "}; a `continue` among them lets the process go on. A managed method takes one of the "
            "processor's four slots for each overload, at the code that runs now, and a warning "
            "says which calls will be missed.",
    .example = "break WKS::gc_heap::gc1 --log WKS::gc_heap::settings.reason",
    .table = {COLUMNS(BREAKPOINT_COLUMNS)},
    .run = run_break,
};

// A variable is watched itself, even if it holds a pointer.
static struct error *locate_watched(struct call *call, struct breakpoint *breakpoint,
                                    uint64_t *size)
{
    struct value value = {0};
    TRY(error_keep_fatal(call_evaluate(call, breakpoint->location, &value)));
    if (value.storage != VALUE_IN_MEMORY)
        return call_address(call, breakpoint->location, &breakpoint->probe.address);
    breakpoint->probe.address = value.address;
    *size = value.type->size;
    return NULL;
}

static struct error *run_watch(struct call *call)
{
    struct breakpoint breakpoint = {.probe.kind =
                                        call_option(call, "access") ? PROBE_ACCESS : PROBE_WRITE};
    uint64_t size = sizeof(uint64_t);
    TRY(live_require(call->session, call->command->name));
    TRY(parse_clauses(call, &breakpoint));
    TRY(locate_watched(call, &breakpoint, &size));
    TRY(call_option_number(call, "size", &size));
    uint64_t address = breakpoint.probe.address;
    TRY(breakpoint_check_watchable(address, size));
    uint64_t now;
    TRY(target_read_unsigned(call->program->target, address, size, &now));
    breakpoint.probe.size = (unsigned)size;
    return add_breakpoint(call, &breakpoint);
}

const struct command command_watch = {
    .name = "watch",
    .operands = "VARIABLE|ADDR [if EXPR] [--log EXPR... | do COMMANDS]",
    .operand = OPERAND_EXPRESSION,
    .least_words = 1,
    .most_words = 1,
    .options =
        {
            {"size", "BYTES", "1, 2, 4 or 8 (the variable's size, or 8)", OPERAND_WORD},
            {"access", NULL, "stop on reads too", OPERAND_NONE},
            {"log", NULL, "show the expressions and go on", OPERAND_NONE},
        },
    .summary = "Stop after any thread writes to a variable or an address",
    .help = "It watches the address, so it does not follow an object that the collector moves.",
    .example = "watch WKS::gc_heap::settings.gc_index",
    .table = {COLUMNS(BREAKPOINT_COLUMNS)},
    .run = run_watch,
};

static struct error *run_breakpoints(struct call *call)
{
    vector_each (breakpoint, &call->session->control.breakpoints)
        TRY(emit_breakpoint(call, breakpoint));
    return NULL;
}

const struct command command_breakpoints = {
    .name = "breakpoints",
    .summary = "List the breakpoints",
    .example = "breakpoints",
    .table = {COLUMNS(BREAKPOINT_COLUMNS), .if_empty = "No breakpoints."},
    .pause = PAUSE_NEVER,
    .run = run_breakpoints,
};

static struct error *run_delete(struct call *call)
{
    struct breakpoints *all = &call->session->control.breakpoints;
    if (call->words.count == 0 || string_equal(call_word(call, 0), "*")) {
        all->count = 0;
        return NULL;
    }
    for (size_t i = 0; i < call->words.count; i++) {
        uint64_t id = 0;
        TRY(call_word_number(call, i, &id));
        TRY(breakpoints_delete(all, id));
    }
    return NULL;
}

const struct command command_delete = {
    .name = "delete",
    .operands = "[ID...]",
    .operand = OPERAND_WORD,
    .most_words = BREAKPOINT_SLOTS,
    .summary = "Delete these breakpoints, or all",
    .example = "delete",
    .pause = PAUSE_NEVER,
    .run = run_delete,
};
