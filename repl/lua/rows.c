// This file lets Lua run commands, read their rows, and use the session's variables.

#include "repl/language/row_stream.h"
#include "repl/language/script.h"
#include "repl/lua/internal.h"
#include "repl/render/renderer.h"

#define STREAM_TYPE "dig.rows"

static void push_address(lua_State *lua, uint64_t address)
{
    char digits[sizeof("0x") + 2 * sizeof(address)];
    char *at = digits + sizeof(digits);
    do {
        *--at = "0123456789abcdef"[address % 16];
        address /= 16;
    } while (address);
    *--at = 'x';
    *--at = '0';
    lua_pushlstring(lua, at, (size_t)(digits + sizeof(digits) - at));
}

static void push_lines(lua_State *lua, const char *lines)
{
    lua_newtable(lua);
    for (lua_Integer number = 1; *lines; number++) {
        size_t length = strcspn(lines, "\n");
        lua_pushlstring(lua, lines, length);
        lua_rawseti(lua, -2, number);
        lines += length + (lines[length] == '\n');
    }
}

void dig_push_cell(lua_State *lua, struct cell cell)
{
    if (cell.kind == CELL_UNKNOWN)
        lua_pushnil(lua);
    else if (cell.kind == CELL_TEXT)
        lua_pushstring(lua, cell.text);
    else if (cell.kind == CELL_LINES)
        push_lines(lua, cell.text);
    else if (cell.kind == CELL_BOOL)
        lua_pushboolean(lua, cell.bits != 0);
    else if (cell.kind == CELL_ADDRESS)
        push_address(lua, cell.bits);
    else if (cell.kind == CELL_REAL)
        lua_pushnumber(lua, cell.real);
    else
        lua_pushinteger(lua, cell.integer);
}

struct cell dig_to_cell(lua_State *lua, int index)
{
    if (lua_isnoneornil(lua, index))
        return cell_unknown();
    if (lua_isboolean(lua, index))
        return cell_bool(lua_toboolean(lua, index));
    if (lua_isinteger(lua, index))
        return cell_integer(lua_tointeger(lua, index));
    if (lua_type(lua, index) == LUA_TNUMBER)
        return cell_real(lua_tonumber(lua, index));
    if (dig_is_value(lua, index))
        return cell_address(dig_check_address(lua, index));
    if (lua_type(lua, index) != LUA_TSTRING)
        luaL_error(lua, "a %s cannot be the value of a cell or a variable",
                   luaL_typename(lua, index));
    return cell_text(lua_tostring(lua, index));
}

// A pipeline may run commands of Lua's, and wait in the middle of one, so the running call is
// restored before the error is checked.
static void check_and_return(lua_State *lua, struct call *running, struct error *error)
{
    interpreter_of(lua)->call = running;
    dig_check(lua, error);
}

// The iterator's upvalues are the stream and, once there has been a row, the name of each column.
static int next_row(lua_State *lua)
{
    struct row_stream **stream = lua_touserdata(lua, lua_upvalueindex(1));
    struct call *running = interpreter_of(lua)->call;
    const struct table *table;
    const struct cell *row;
    check_and_return(lua, running, row_stream_next(*stream, &table, &row));
    if (!row)
        return 0;
    bool has_names = !lua_isnil(lua, lua_upvalueindex(2));
    for (size_t i = 0; !has_names && i < table->column_count; i++) {
        lua_pushstring(lua, table->columns[i].name);
        lua_replace(lua, lua_upvalueindex(2 + (int)i));
    }
    int known = 0;
    for (size_t i = 0; i < table->column_count; i++)
        known += row[i].kind != CELL_UNKNOWN;
    lua_createtable(lua, 0, known);
    for (size_t i = 0; i < table->column_count; i++) {
        if (row[i].kind == CELL_UNKNOWN || (table->columns[i].flags & COLUMN_FOR_PEOPLE))
            continue;
        lua_pushvalue(lua, lua_upvalueindex(2 + (int)i));
        dig_push_cell(lua, row[i]);
        lua_rawset(lua, -3);
    }
    return 1;
}

// Rows without an address are passed over, as in a pipeline.
static int next_object(lua_State *lua)
{
    struct row_stream **stream = lua_touserdata(lua, lua_upvalueindex(1));
    struct call *running = interpreter_of(lua)->call;
    for (;;) {
        const struct table *table;
        const struct cell *row;
        check_and_return(lua, running, row_stream_next(*stream, &table, &row));
        if (!row)
            return 0;
        if (row->kind == CELL_ADDRESS && row->bits) {
            dig_push_object(lua, row->bits);
            return 1;
        }
    }
}

static int stop_stream(lua_State *lua)
{
    struct row_stream **stream = luaL_checkudata(lua, 1, STREAM_TYPE);
    struct call *running = interpreter_of(lua)->call;
    check_and_return(lua, running, row_stream_stop(*stream));
    return 0;
}

static int release_stream(lua_State *lua)
{
    struct row_stream **stream = luaL_checkudata(lua, 1, STREAM_TYPE);
    row_stream_release(TAKE(*stream));
    return 0;
}

// Lua closes the fourth result when the loop ends, in whatever way.
static int open_stream(lua_State *lua, lua_CFunction next, const char *column)
{
    const char *source = luaL_checkstring(lua, 1);
    struct interpreter *interpreter = interpreter_of(lua);
    struct call *running = interpreter->call;
    struct row_stream **stream = lua_newuserdatauv(lua, sizeof(struct row_stream *), 0);
    int holder = lua_gettop(lua);
    *stream = NULL;
    luaL_setmetatable(lua, STREAM_TYPE);
    check_and_return(lua, running, row_stream_open(interpreter->session, source, column, stream));
    lua_pushvalue(lua, holder);
    luaL_checkstack(lua, MOST_COLUMNS, NULL);
    lua_settop(lua, holder + 1 + MOST_COLUMNS);
    lua_pushcclosure(lua, next, 1 + MOST_COLUMNS);
    lua_pushnil(lua);
    lua_pushnil(lua);
    lua_pushvalue(lua, holder);
    return 4;
}

static int open_rows(lua_State *lua)
{
    return open_stream(lua, next_row, NULL);
}

static int open_objects(lua_State *lua)
{
    return open_stream(lua, next_object, "address");
}

static int run_commands(lua_State *lua)
{
    const char *source = luaL_checkstring(lua, 1);
    struct call *running = interpreter_of(lua)->call;
    check_and_return(lua, running, script_run_text(interpreter_of(lua)->session, source));
    return 0;
}

// The line is rendered as a row of `echo`, so that a dump's text stays inert and JSON stays whole.
static int print_line(lua_State *lua)
{
    static const struct column column = {"text", CELL_TEXT, 0};
    static const struct table echo = {
        .name = "echo", .columns = &column, .column_count = 1, .style = STYLE_BARE};
    struct cell text = cell_text(luaL_checkstring(lua, 1));
    struct output *output = &interpreter_of(lua)->session->output;
    dig_check(lua, render_single(output, &echo, &text));
    dig_check(lua, output_flush(output));
    return 0;
}

static int mark_partial(lua_State *lua)
{
    struct call *call = interpreter_of(lua)->call;
    const char *cause = luaL_checkstring(lua, 1);
    if (call)
        partial_add(&call->partial, 0, 0, "%s", cause);
    return 0;
}

static int get_variable(lua_State *lua)
{
    const struct session_variable *variable =
        map_get_name(&interpreter_of(lua)->session->variables, luaL_checkstring(lua, 2));
    dig_push_cell(lua, variable ? variable->cell : cell_unknown());
    return 1;
}

static int set_variable(lua_State *lua)
{
    dig_check(lua, session_set(interpreter_of(lua)->session, luaL_checkstring(lua, 2),
                               dig_to_cell(lua, 3)));
    return 0;
}

static int get_state(lua_State *lua)
{
    lua_pushstring(lua, live_state(interpreter_of(lua)->session));
    return 1;
}

void dig_open_rows(lua_State *lua)
{
    static const luaL_Reg functions[] = {{"rows", open_rows},
                                         {"objects", open_objects},
                                         {"run", run_commands},
                                         {"echo", print_line},
                                         {"state", get_state},
                                         {"partial", mark_partial},
                                         {0}};
    static const luaL_Reg stream[] = {{"__close", stop_stream}, {"__gc", release_stream}, {0}};
    static const luaL_Reg variables[] = {
        {"__index", get_variable}, {"__newindex", set_variable}, {0}};
    luaL_setfuncs(lua, functions, 0);
    luaL_newmetatable(lua, STREAM_TYPE);
    luaL_setfuncs(lua, stream, 0);
    lua_pop(lua, 1);
    lua_newtable(lua);
    lua_newtable(lua);
    luaL_setfuncs(lua, variables, 0);
    lua_setmetatable(lua, -2);
    lua_setfield(lua, -2, "vars");
}
