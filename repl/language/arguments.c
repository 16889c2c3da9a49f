#include "repl/language/arguments.h"

#include <ctype.h>
#include <stdarg.h>
#include <strings.h>

#include "core/expr/display.h"
#include "core/modules/lookup.h"
#include "repl/language/selection.h"

struct error *call_misused(const struct call *call, const char *format, ...)
{
    char problem[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(problem, sizeof(problem), format, arguments);
    va_end(arguments);
    AUTO_TEXT struct text usage = {0};
    command_append_usage(call->command, &usage);
    return error_create(ERROR_USAGE, "%s; usage: %s", problem, text_string(&usage));
}

static const struct command_option *find_option(const struct command *command, const char *name,
                                                size_t length)
{
    array_each (option, command->options) {
        if (option->name && strlen(option->name) == length &&
            strncasecmp(option->name, name, length) == 0)
            return option;
    }
    return NULL;
}

static struct error *expand(struct call *call, struct word *word)
{
    AUTO_VECTOR words expanded = {0};
    TRY(split_words(word->raw, &call->session->variables, &call->arena, &expanded));
    vector_each (only, &expanded)
        word->text = only->text;
    return NULL;
}

// This takes the option at *position and its value, and leaves *position on the last word taken.
static struct error *take_option(struct call *call, const words *all, size_t *position)
{
    const char *name = all->items[*position].text + strlen("--");
    size_t length = strcspn(name, "=");
    const struct command_option *option = find_option(call->command, name, length);
    if (!option)
        return call_misused(call, "%s has no option --%.*s", call->command->name, (int)length,
                            name);
    const char **value = &call->option_values[option - call->command->options];
    if (name[length] == '=' && !option->argument)
        return call_misused(call, "--%s takes no value", option->name);
    if (name[length] == '=' || !option->argument) {
        *value = name + length + (name[length] == '=');
        return NULL;
    }
    if (++*position == all->count)
        return call_misused(call, "--%s needs %s", option->name, option->argument);
    TRY(expand(call, &all->items[*position]));
    *value = all->items[*position].text;
    return NULL;
}

// Whether a word is an option is decided before $NAME is expanded, so a value is never one.
struct error *call_parse(struct call *call, const char *arguments)
{
    const struct command *command = call->command;
    AUTO_VECTOR words all = {0};
    TRY(split_words(arguments, NULL, &call->arena, &all));
    for (size_t i = 0; i < all.count && !call->expression; i++) {
        struct word *word = &all.items[i];
        bool takes_any_words = command->most_words == ANY_NUMBER && !command->options[0].name;
        if (string_starts_with(word->raw, "--") && isalpha((unsigned char)word->raw[2]) &&
            !takes_any_words) {
            TRY(take_option(call, &all, &i));
            continue;
        }
        // An address is an expression, which reads $NAME itself. After `|` it comes from the rows.
        bool is_address =
            command->operand == OPERAND_ADDRESS && call->words.count == 0 && !call->previous;
        if (command->operand == OPERAND_EXPRESSION)
            call->expression = word->rest;
        else if (!is_address)
            TRY(expand(call, word));
        TRY(vector_push(&call->words, *word));
    }
    if (call->words.count < command->least_words)
        return call_misused(call, "%s needs more", command->name);
    if (call->words.count > command->most_words)
        return call_misused(call, "`%s` is one word too many (quotes keep words together)",
                            call->words.items[command->most_words].raw);
    return NULL;
}

const char *call_option(const struct call *call, const char *name)
{
    const struct command_option *option = find_option(call->command, name, strlen(name));
    return option ? call->option_values[option - call->command->options] : NULL;
}

const char *call_word(const struct call *call, size_t position)
{
    return position < call->words.count ? call->words.items[position].text : NULL;
}

static struct error *parse_whole_number(const struct call *call, const char *text, uint64_t *number)
{
    struct value value;
    if (!text)
        return NULL;
    if (error_consume(expr_parse_number(text, &value)) || !type_is_integral(value.type))
        return call_misused(call, "`%s` is not a whole number such as 10, 0x10 or 512MiB", text);
    *number = value.bits;
    return NULL;
}

struct error *call_option_number(const struct call *call, const char *name, uint64_t *number)
{
    return parse_whole_number(call, call_option(call, name), number);
}

struct error *call_word_number(const struct call *call, size_t position, uint64_t *number)
{
    return parse_whole_number(call, call_word(call, position), number);
}

const char *word_expression(const struct word *word)
{
    return word->raw[0] == '"' || word->raw[0] == '\'' ? word->text : word->raw;
}

static bool is_bare_hex(const struct call *call, const char *source)
{
    struct symbol symbol;
    if (!source[0] || source[strspn(source, "0123456789abcdefABCDEF`")])
        return false;
    return isdigit((unsigned char)source[0]) || !call->program ||
           error_consume(lookup_symbol(call->program->modules, source, &symbol));
}

struct error *call_address(struct call *call, const char *source, uint64_t *address)
{
    size_t reference = variable_reference_length(source);
    const struct session_variable *variable =
        reference ? map_get_name(&call->session->variables, source + 1) : NULL;
    if (variable && variable->cell.kind == CELL_TEXT && is_bare_hex(call, variable->text))
        source = variable->text;
    if (is_bare_hex(call, source))
        source = ALLOCATED(arena_format(&call->arena, "0x%s", source));

    struct value value;
    TRY(call_evaluate(call, source, &value));
    if (value.storage == VALUE_IN_MEMORY && !type_is_address(value.type)) {
        *address = value.address;
        return NULL;
    }
    return error_wrap(value_bits(call->program ? call->program->target : NULL, value, address),
                      "%s", source);
}

struct error *call_input_column(const struct call *call, const char *name, size_t *position)
{
    int found = table_find_column(call->input, name);
    *position = (size_t)found;
    if (found >= 0)
        return NULL;
    AUTO_TEXT struct text names = {0};
    table_append_column_names(call->input, &names);
    return error_create(ERROR_USAGE, "%s has no column %s; it has %s", call->input->name, name,
                        names.length ? names.data : "none");
}

static struct error *find_variable(void *context, const char *name, struct value *value)
{
    const struct call *call = context;
    const struct session_variable *variable = map_get_name(&call->session->variables, name);
    if (variable)
        *value = value_from_cell(variable->cell);
    return NULL;
}

struct expr_scope call_scope(struct call *call)
{
    const struct thread *thread = call->program ? session_thread(call->session) : NULL;
    return (struct expr_scope){
        .program = call->program,
        .arena = &call->arena,
        .find_variable = find_variable,
        .find_local = thread ? call_find_local : NULL,
        .find_registers = thread ? call_find_registers : NULL,
        .context = call,
        .thread = thread,
    };
}

struct error *call_evaluate(struct call *call, const char *source, struct value *value)
{
    struct expr *expr;
    struct expr_scope scope = call_scope(call);
    TRY(expr_parse(source, call->program, &call->arena, &expr));
    return expr_evaluate(expr, &scope, value);
}

bool call_outlives_process(const struct call *call, const char *source)
{
    const char *state = live_state(call->session);
    if (!state || !string_equal(state, "ended"))
        return false;
    struct call alone = {.session = call->session, .command = call->command};
    struct value value;
    bool needs_nothing = !error_consume(call_evaluate(&alone, source, &value)) &&
                         value.storage != VALUE_IN_MEMORY && !type_is_address(value.type);
    arena_deinit(&alone.arena);
    return needs_nothing;
}

struct error *call_thread(const struct call *call, const struct thread **thread)
{
    *thread = session_thread(call->session);
    if (call->session->focus.parked_thread)
        return error_create(ERROR_UNSUPPORTED,
                            "the selected thread is a virtual one that is not mounted, so it has "
                            "no registers; `stack` shows it, and `thread N` selects another");
    return *thread ? NULL
                   : error_create(ERROR_NOT_FOUND,
                                  "the dump records no threads; its notes are missing or damaged");
}
