// This file lets Lua emit rows and define commands.

#include <ctype.h>

#include "repl/language/arguments.h"
#include "repl/lua/internal.h"

struct lua_command {
    struct command command; // This member comes first, so that a pointer to it is one to the whole.
    int definition;         // This is the key of the command's table in Lua's registry.
};

static const char *keep(lua_State *lua, struct arena *arena, const char *text, size_t length)
{
    const char *kept = arena_substring(arena, text, length);
    dig_check(lua, kept ? NULL : error_no_memory());
    return kept;
}

// The text is "NAME" or "NAME:KIND". A column without a kind takes that of its first row.
static struct column read_column(lua_State *lua, struct arena *arena, const char *text)
{
    static const struct {
        const char *name;
        enum cell_kind kind;
    } kinds[] = {{"", CELL_UNKNOWN},     {":text", CELL_TEXT},       {":lines", CELL_LINES},
                 {":bool", CELL_BOOL},   {":address", CELL_ADDRESS}, {":size", CELL_SIZE},
                 {":count", CELL_COUNT}, {":integer", CELL_INTEGER}, {":unsigned", CELL_UNSIGNED},
                 {":real", CELL_REAL}};
    size_t length = strcspn(text, ":");
    struct column column = {keep(lua, arena, text, length), CELL_UNKNOWN, 0};
    if (string_equal(column.name, "type"))
        column.flags = COLUMN_NAMES_TYPE;
    else if (string_equal(column.name, "function") || string_equal(column.name, "callback"))
        column.flags = COLUMN_NAMES_MEMBER;
    if (length == 0 || string_equal(column.name, "table"))
        luaL_error(lua, "`%s` cannot name a column", text);
    array_each (kind, kinds) {
        column.kind = string_equal(text, "address") ? CELL_ADDRESS : kind->kind;
        if (string_equal(text + length, kind->name))
            return column;
    }
    luaL_error(lua,
               "the kind in `%s` must be text, lines, bool, address, size, count, integer, "
               "unsigned or real",
               text);
    return column;
}

// The columns are read from the list on top of the stack.
static void read_columns(lua_State *lua, struct arena *arena, struct table *table)
{
    size_t count = lua_istable(lua, -1) ? lua_rawlen(lua, -1) : 0;
    if (count == 0 || count > MOST_COLUMNS)
        luaL_error(lua, "columns must be a list of 1 to %d names", MOST_COLUMNS);
    struct column *columns = arena_new(arena, struct column, count);
    if (!columns)
        dig_raise(lua, error_no_memory());
    for (size_t i = 0; i < count; i++) {
        if (lua_rawgeti(lua, -1, (lua_Integer)i + 1) != LUA_TSTRING)
            luaL_error(lua, "a column's name must be a string");
        columns[i] = read_column(lua, arena, lua_tostring(lua, -1));
        lua_pop(lua, 1);
    }
    table->columns = columns;
    table->column_count = count;
    table->lists_objects = table_find_column(table, "address") >= 0;
}

static struct call *running_call(lua_State *lua)
{
    struct call *call = interpreter_of(lua)->call;
    if (!call)
        luaL_error(lua, "no script is running");
    return call;
}

// This gives the number of columns, after setting them if a list is given.
static int set_columns(lua_State *lua)
{
    struct call *call = running_call(lua);
    if (!lua_isnoneornil(lua, 1)) {
        if (call->has_emitted)
            luaL_error(lua, "the columns cannot change once a row has been emitted");
        static const char *const styles[] = {
            [STYLE_COLUMNS] = "columns", [STYLE_BARE] = "bare", [STYLE_RECORD] = "record", NULL};
        call->table.style = (enum table_style)luaL_checkoption(lua, 2, "columns", styles);
        lua_settop(lua, 1);
        read_columns(lua, &call->arena, &call->table);
    }
    lua_pushinteger(lua, (lua_Integer)call->table.column_count);
    return 1;
}

static struct cell join_lines(lua_State *lua)
{
    int list = lua_gettop(lua);
    luaL_Buffer buffer;
    luaL_buffinit(lua, &buffer);
    for (lua_Integer i = 1; i <= luaL_len(lua, list); i++) {
        lua_geti(lua, list, i);
        luaL_tolstring(lua, -1, NULL);
        lua_remove(lua, -2);
        luaL_addvalue(&buffer);
        luaL_addchar(&buffer, '\n');
    }
    luaL_pushresult(&buffer);
    return cell_lines(lua_tostring(lua, -1));
}

// The cell is read from the value on top of the stack, and its text stays on the stack.
static struct cell read_cell(lua_State *lua, const struct column *column)
{
    struct cell cell = lua_istable(lua, -1) ? join_lines(lua) : dig_to_cell(lua, -1);
    enum cell_kind kind = column->kind;
    if (cell.kind == CELL_UNKNOWN || kind == CELL_UNKNOWN || kind == cell.kind)
        return cell;
    if (kind == CELL_TEXT)
        return cell_text(luaL_tolstring(lua, -1, NULL));
    if (kind == CELL_REAL && lua_isnumber(lua, -1))
        return cell_real(lua_tonumber(lua, -1));
    int is_whole;
    cell = (struct cell){.kind = kind, .integer = lua_tointegerx(lua, -1, &is_whole)};
    if (!is_whole || kind == CELL_BOOL || kind == CELL_LINES)
        luaL_error(lua, "%s does not suit the column %s", luaL_tolstring(lua, -1, NULL),
                   column->name);
    return cell;
}

// Kinds that were left open are settled by the first row.
static void settle_kinds(lua_State *lua, struct call *call, const struct cell *cells)
{
    struct table *table = &call->table;
    struct column *columns =
        arena_copy(&call->arena, table->columns, table->column_count, sizeof(*columns));
    if (!columns)
        dig_raise(lua, error_no_memory());
    for (size_t i = 0; i < table->column_count; i++) {
        if (columns[i].kind == CELL_UNKNOWN)
            columns[i].kind = cells[i].kind == CELL_UNKNOWN ? CELL_TEXT : cells[i].kind;
    }
    table->columns = columns;
}

static int emit_table(lua_State *lua)
{
    struct call *call = running_call(lua);
    struct cell cells[MOST_COLUMNS] = {0};
    luaL_checktype(lua, 1, LUA_TTABLE);
    luaL_checkstack(lua, 4 * MOST_COLUMNS, NULL);
    for (size_t i = 0; i < call->table.column_count; i++) {
        lua_getfield(lua, 1, call->table.columns[i].name);
        cells[i] = read_cell(lua, &call->table.columns[i]);
    }
    if (!call->has_emitted)
        settle_kinds(lua, call, cells);
    struct error *error = emit_row(call, cells);
    interpreter_of(lua)->call = call;
    dig_check(lua, error);
    return 0;
}

struct use {
    struct call *call;
    const uint64_t *address; // The address is NULL for a command's `run` function.
};

static int push_use(lua_State *lua, const void *context)
{
    const struct use *use = context;
    const struct call *call = use->call;
    lua_rawgeti(lua, LUA_REGISTRYINDEX, ((const struct lua_command *)call->command)->definition);
    lua_getfield(lua, -1, use->address ? "each" : "run");
    if (use->address)
        dig_push_cell(lua, cell_address(*use->address));
    lua_newtable(lua);
    for (size_t i = 0; i < call->words.count; i++) {
        lua_pushstring(lua, call_word(call, i));
        lua_rawseti(lua, -2, (lua_Integer)i + 1);
    }
    for (size_t i = 0; i < MOST_OPTIONS && call->command->options[i].name; i++) {
        const char *value = call->option_values[i];
        dig_push_cell(lua,
                      call->command->options[i].argument ? cell_text(value) : cell_bool(value));
        lua_setfield(lua, -2, call->command->options[i].name);
    }
    return use->address ? 2 : 1;
}

static struct error *run_defined(struct call *call)
{
    return interpreter_call(call, push_use, &(struct use){call, NULL});
}

// A stage before this command is in the middle of reading the target, which must stay as it is.
static struct error *run_defined_at(struct call *call, uint64_t address)
{
    call->session->target_readers += call->previous != NULL;
    struct error *error = interpreter_call(call, push_use, &(struct use){call, &address});
    call->session->target_readers -= call->previous != NULL;
    return error;
}

// This copies a field of the table on top of the stack. The result is NULL if the table has none.
static const char *keep_field(lua_State *lua, const char *name)
{
    size_t length;
    lua_getfield(lua, -1, name);
    const char *text = lua_tolstring(lua, -1, &length);
    text = text ? keep(lua, &interpreter_of(lua)->session->arena, text, length) : NULL;
    lua_pop(lua, 1);
    return text;
}

static bool has_function(lua_State *lua, const char *name)
{
    bool has = lua_getfield(lua, 1, name) == LUA_TFUNCTION;
    lua_pop(lua, 1);
    return has;
}

static void read_options(lua_State *lua, struct command *command)
{
    size_t count = lua_getfield(lua, 1, "options") == LUA_TTABLE ? lua_rawlen(lua, -1) : 0;
    if (count > MOST_OPTIONS)
        luaL_error(lua, "a command may have %d options", MOST_OPTIONS);
    for (size_t i = 0; i < count; i++) {
        struct command_option *option = &command->options[i];
        if (lua_rawgeti(lua, -1, (lua_Integer)i + 1) == LUA_TTABLE)
            *option = (struct command_option){keep_field(lua, "name"), keep_field(lua, "argument"),
                                              keep_field(lua, "help"), OPERAND_WORD};
        if (!option->name || !option->help)
            luaL_error(lua, "an option is a table with a name and help");
        lua_pop(lua, 1);
    }
    lua_pop(lua, 1);
}

static int define_command(lua_State *lua)
{
    struct session *session = interpreter_of(lua)->session;
    luaL_checktype(lua, 1, LUA_TTABLE);
    lua_settop(lua, 1);
    struct lua_command defined = {.command = {
                                      .name = keep_field(lua, "name"),
                                      .operands = keep_field(lua, "operands"),
                                      .summary = keep_field(lua, "summary"),
                                      .help = keep_field(lua, "help"),
                                      .example = keep_field(lua, "example"),
                                      .run = has_function(lua, "run") ? run_defined : NULL,
                                      .run_at = has_function(lua, "each") ? run_defined_at : NULL,
                                  }};
    struct command *command = &defined.command;
    if (!command->name || !isalpha((unsigned char)command->name[0]) ||
        command->name[strspn(command->name, "abcdefghijklmnopqrstuvwxyz0123456789-_")])
        luaL_error(lua, "a command needs a name, of small letters, digits, - and _");
    if (!command->summary || !command->run == !command->run_at)
        luaL_error(lua, "a command needs a summary, and one function: run or each");
    command->example = command->example ? command->example : command->name;
    command->operand = command->run ? OPERAND_WORD : OPERAND_ADDRESS;
    command->most_words = command->run ? ANY_NUMBER - 1 : 1;
    command->works_without_target = command->run;
    command->pause = command->run ? PAUSE_NEVER : PAUSE_PREFER_REST;
    read_options(lua, command);
    if (lua_getfield(lua, 1, "columns") != LUA_TNIL)
        read_columns(lua, &session->arena, &command->table);
    lua_settop(lua, 1);
    defined.definition = luaL_ref(lua, LUA_REGISTRYINDEX);
    const struct command *kept = arena_copy(&session->arena, &defined, 1, sizeof(defined));
    dig_check(lua, kept ? vector_push(&session->scripts.commands, kept) : error_no_memory());
    return 0;
}

void dig_open_commands(lua_State *lua)
{
    static const luaL_Reg functions[] = {
        {"columns", set_columns}, {"emit", emit_table}, {"command", define_command}, {0}};
    luaL_setfuncs(lua, functions, 0);
}
