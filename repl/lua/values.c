// This file lets Lua index the target's objects, records, arrays and pointers.

#include "core/base/clock.h"
#include "core/expr/display.h"
#include "core/expr/expr.h"
#include "core/heap/objects/array_bounds.h"
#include "repl/language/arguments.h"
#include "repl/language/row_stream.h"
#include "repl/lua/internal.h"

#define VALUE_TYPE "dig.value"
#define LIST_TYPE "dig.entries"
#define LARGEST_READ GIB

// A proxy stands in Lua for a value of the target's. Its user value is the list of its entries, and
// that list's user value is a table of their positions by key. Both are made on first use.
struct proxy {
    struct loaded_value loaded;
    uint64_t moment; // This is what session_moment() gave when the value was read.
};

static struct type_memory *known_types(struct interpreter *interpreter)
{
    uint64_t moment = session_moment(interpreter->session);
    if (interpreter->types_moment != moment)
        memset(&interpreter->types, 0, sizeof(interpreter->types));
    interpreter->types_moment = moment;
    return &interpreter->types;
}

static struct program *prepare_target(lua_State *lua)
{
    struct session *session = interpreter_of(lua)->session;
    if (session->program && session->program->tracer) {
        bool is_steady = session->control.holds_process || session->program->is_at_rest;
        dig_check(lua, row_streams_make_way(session, !is_steady));
        if (!is_steady)
            dig_check(lua, live_prepare(session, PAUSE_PREFER_REST));
    }
    return session->program;
}

static struct program *require_target(lua_State *lua)
{
    struct program *program = prepare_target(lua);
    if (!program)
        dig_check(lua,
                  error_create(ERROR_USAGE,
                               "this needs a target; `open` a core dump or `attach` to a process"));
    return program;
}

// The result says whether the value became a proxy.
static bool push_value(lua_State *lua, struct value value)
{
    struct interpreter *interpreter = interpreter_of(lua);
    struct cell cell;
    bool is_plain;
    struct loaded_value loaded = {.value = value};
    dig_check(lua, value_to_plain(interpreter->session->program, known_types(interpreter), &loaded,
                                  &interpreter->buffer, &cell, &is_plain));
    if (is_plain) {
        dig_push_cell(lua, cell);
        return false;
    }
    struct proxy *proxy = lua_newuserdatauv(lua, sizeof(*proxy), 1);
    *proxy = (struct proxy){loaded, session_moment(interpreter->session)};
    lua_rawgeti(lua, LUA_REGISTRYINDEX, interpreter->value_methods_key);
    lua_setmetatable(lua, -2);
    return true;
}

static struct proxy *check_proxy(lua_State *lua, int index)
{
    luaL_argexpected(lua, dig_is_value(lua, index), index, VALUE_TYPE);
    struct proxy *proxy = lua_touserdata(lua, index);
    if (proxy->moment != session_moment(interpreter_of(lua)->session))
        dig_check(lua, error_create(ERROR_REFUSED,
                                    "this object was read before the process ran on, or from "
                                    "another target, and may have moved; look it up again"));
    return proxy;
}

static struct contents check_contents(lua_State *lua, int index)
{
    struct contents contents;
    require_target(lua);
    const struct proxy *proxy = check_proxy(lua, index);
    dig_check(lua, contents_of(interpreter_of(lua)->session->program,
                               known_types(interpreter_of(lua)), &proxy->loaded, &contents));
    return contents;
}

bool dig_is_value(lua_State *lua, int index)
{
    if (lua_type(lua, index) != LUA_TUSERDATA || !lua_getmetatable(lua, index))
        return false;
    bool is_ours = lua_topointer(lua, -1) == interpreter_of(lua)->value_methods;
    lua_pop(lua, 1);
    return is_ours;
}

uint64_t dig_check_address(lua_State *lua, int index)
{
    if (dig_is_value(lua, index))
        return check_proxy(lua, index)->loaded.value.address;
    return (uint64_t)luaL_checkinteger(lua, index);
}

static int release_list(lua_State *lua)
{
    vector_deinit(luaL_checkudata(lua, 1, LIST_TYPE));
    return 0;
}

// This lists the entries of the proxy at index 1, and leaves the list on the stack.
static const entry_list *list_entries(lua_State *lua, const struct contents *contents)
{
    if (lua_getiuservalue(lua, 1, 1) == LUA_TUSERDATA)
        return lua_touserdata(lua, -1);
    entry_list *entries = lua_newuserdatauv(lua, sizeof(*entries), 1);
    *entries = (entry_list){0};
    luaL_setmetatable(lua, LIST_TYPE);
    dig_check(lua,
              contents_list(require_target(lua), &check_proxy(lua, 1)->loaded, contents, entries));
    lua_pushvalue(lua, -1);
    lua_setiuservalue(lua, 1, 1);
    return entries;
}

// Two proxies of one object are the same key.
static void make_key(lua_State *lua)
{
    if (!dig_is_value(lua, -1))
        return;
    uintptr_t address = dig_check_address(lua, -1);
    lua_pop(lua, 1);
    lua_pushlightuserdata(lua, (void *)address); // NOLINT(performance-no-int-to-ptr)
}

// This looks for the key at index 2 in the list on top of the stack, and gives its position or -1.
static lua_Integer find_key(lua_State *lua, const entry_list *entries)
{
    int list = lua_gettop(lua);
    if (lua_getiuservalue(lua, list, 1) != LUA_TTABLE) {
        lua_newtable(lua);
        for (size_t i = 0; i < entries->count; i++) {
            push_value(lua, entries->items[i].key);
            make_key(lua);
            lua_pushinteger(lua, (lua_Integer)i);
            // Neither null nor NaN can be a table's key.
            if (lua_isnil(lua, -2) || !lua_rawequal(lua, -2, -2))
                lua_pop(lua, 2);
            else
                lua_rawset(lua, -3);
        }
        lua_pushvalue(lua, -1);
        lua_setiuservalue(lua, list, 1);
    }
    lua_pushvalue(lua, 2);
    make_key(lua);
    return lua_rawget(lua, -2) == LUA_TNUMBER ? lua_tointeger(lua, -1) : -1;
}

static lua_Integer check_position(lua_State *lua)
{
    if (!lua_isinteger(lua, 2))
        luaL_error(lua, "an array or a list takes a whole number; # gives its length, and "
                        "dig.fields its fields");
    return lua_tointeger(lua, 2);
}

static int index_entries(lua_State *lua, const struct contents *contents)
{
    const entry_list *entries = list_entries(lua, contents);
    if (entries->count == 0)
        return 0;
    uint64_t position =
        (uint64_t)(entries->items->key.type ? find_key(lua, entries) : check_position(lua));
    if (position >= entries->count)
        return 0;
    push_value(lua, entries->items[position].value);
    return 1;
}

// Only an array of the runtime's can have several dimensions, or start elsewhere than at 0.
static void read_bounds(lua_State *lua, const struct contents *contents,
                        struct array_bounds *bounds)
{
    const struct loaded_value *loaded = &check_proxy(lua, 1)->loaded;
    bounds->rank = 1;
    bounds->lengths[0] = contents->count;
    bounds->firsts[0] = 0;
    if (loaded->value.type->kind == TYPE_REFERENCE)
        dig_check(lua, object_array_bounds(require_target(lua)->heap, &loaded->object,
                                           &contents->array, bounds));
}

// Several dimensions take a string of indices, as "1,2", or else a position among all elements.
static uint64_t find_element(lua_State *lua, const struct contents *contents)
{
    struct array_bounds bounds;
    read_bounds(lua, contents, &bounds);
    if (bounds.rank == 1)
        return (uint64_t)check_position(lua) - (uint64_t)bounds.firsts[0];
    if (lua_isinteger(lua, 2))
        return (uint64_t)lua_tointeger(lua, 2);
    int64_t indices[MOST_ARRAY_DIMENSIONS];
    const char *at = lua_type(lua, 2) == LUA_TSTRING ? lua_tostring(lua, 2) : "";
    for (unsigned dimension = 0; dimension < bounds.rank; dimension++) {
        char *end;
        indices[dimension] = strtoll(at, &end, 10);
        if (end == at || *end != (dimension + 1 < bounds.rank ? ',' : '\0'))
            luaL_error(lua,
                       "an array of %d dimensions takes as many indices in a string, as \"1,2\"",
                       (int)bounds.rank);
        at = end + 1;
    }
    uint64_t position;
    return error_consume(bounds_find_position(&bounds, indices, &position)) ? UINT64_MAX : position;
}

static void push_element_key(lua_State *lua, const struct contents *contents, uint64_t position)
{
    struct array_bounds bounds;
    read_bounds(lua, contents, &bounds);
    if (bounds.rank == 1) {
        lua_pushinteger(lua, bounds.firsts[0] + (lua_Integer)position);
        return;
    }
    AUTO_TEXT struct text indices = {0};
    bounds_append_indices(&bounds, position, &indices);
    lua_pushstring(lua, text_string(&indices));
}

// What is no field may still be a member in expressions, as a delegate's Method is. Lua's errors do
// not unwind, so no text of coredig's is left to free when a value is pushed.
static int index_field(lua_State *lua, struct value record)
{
    struct program *program = require_target(lua);
    const char *name = luaL_checkstring(lua, 2);
    struct value field;
    struct error *error =
        contents_find_field(program, known_types(interpreter_of(lua)), record, name, &field);
    if (error && error->code == ERROR_NOT_FOUND && record.type->is_managed) {
        struct arena arena = {0};
        struct expr_scope scope = {.program = program, .arena = &arena};
        error_destroy(error);
        error = expr_member(&scope, check_proxy(lua, 1)->loaded.value, name, &field);
        if (!error && field.type->kind == TYPE_TEXT)
            field.text = lua_pushstring(lua, field.text);
        arena_deinit(&arena);
    }
    dig_check(lua, error);
    push_value(lua, field);
    return 1;
}

static int index_value(lua_State *lua)
{
    struct contents contents = check_contents(lua, 1);
    struct value value = contents.record;
    if (contents.kind == CONTENTS_ENTRIES)
        return index_entries(lua, &contents);
    if (contents.kind == CONTENTS_ELEMENTS) {
        uint64_t position = find_element(lua, &contents);
        if (position >= contents.count)
            return 0;
        value = array_element(&contents.array, position);
    } else if (lua_isinteger(lua, 2) &&
               check_proxy(lua, 1)->loaded.value.type->kind == TYPE_POINTER) {
        value.address += (uint64_t)lua_tointeger(lua, 2) * value.type->size;
    } else {
        return index_field(lua, value);
    }
    push_value(lua, value);
    return 1;
}

static int measure_value(lua_State *lua)
{
    struct contents contents = check_contents(lua, 1);
    if (contents.kind == CONTENTS_FIELDS)
        luaL_error(lua, "a %s is no array or collection, and has no length",
                   contents.record.type->name);
    lua_pushinteger(lua, (lua_Integer)contents.count);
    return 1;
}

// The iterator's upvalue is the next position. A null key, which would end the loop, is given as
// false.
static int next_part(lua_State *lua)
{
    struct contents contents = check_contents(lua, 1);
    lua_Integer position = lua_tointeger(lua, lua_upvalueindex(1));
    const entry_list *entries =
        contents.kind == CONTENTS_ELEMENTS ? NULL : list_entries(lua, &contents);
    if ((uint64_t)position >= (entries ? entries->count : contents.count))
        return 0;
    struct entry entry =
        entries ? entries->items[position]
                : (struct entry){.value = array_element(&contents.array, (uint64_t)position)};
    lua_pushinteger(lua, position + 1);
    lua_replace(lua, lua_upvalueindex(1));
    if (entries)
        push_value(lua, entry.key.type ? entry.key : value_of_bits(&type_long, (uint64_t)position));
    else
        push_element_key(lua, &contents, (uint64_t)position);
    if (lua_isnil(lua, -1))
        lua_pushboolean(lua, false);
    push_value(lua, entry.value);
    return 2;
}

static int iterate_value(lua_State *lua)
{
    lua_pushinteger(lua, 0);
    lua_pushcclosure(lua, next_part, 1);
    lua_pushvalue(lua, 1);
    return 2;
}

static int show_address(lua_State *lua)
{
    dig_push_cell(lua, cell_address(dig_check_address(lua, 1)));
    return 1;
}

static int compare_values(lua_State *lua)
{
    lua_pushboolean(lua, dig_is_value(lua, 1) && dig_is_value(lua, 2) &&
                             dig_check_address(lua, 1) == dig_check_address(lua, 2));
    return 1;
}

static int join_texts(lua_State *lua)
{
    luaL_tolstring(lua, 1, NULL);
    luaL_tolstring(lua, 2, NULL);
    lua_concat(lua, 2);
    return 1;
}

void dig_push_object(lua_State *lua, uint64_t address)
{
    require_target(lua);
    push_value(lua, value_of_bits(&type_object, address));
}

static int get_object(lua_State *lua)
{
    dig_push_object(lua, dig_check_address(lua, 1));
    return 1;
}

static int get_fields(lua_State *lua)
{
    struct value record = check_contents(lua, 1).record;
    push_value(lua, record);
    return 1;
}

static void set_cell(lua_State *lua, const char *name, struct cell cell)
{
    dig_push_cell(lua, cell);
    lua_setfield(lua, -2, name);
}

static int describe_value(lua_State *lua)
{
    struct contents contents = check_contents(lua, 1);
    const struct loaded_value *loaded = &check_proxy(lua, 1)->loaded;
    struct display display;
    dig_check(lua, display_value(require_target(lua), loaded->value, DISPLAY_BRIEF,
                                 &interpreter_of(lua)->buffer, &display));
    lua_newtable(lua);
    set_cell(lua, "address", cell_address(loaded->value.address));
    set_cell(lua, "type", cell_text(display.type));
    set_cell(lua, "value", display.value);
    set_cell(lua, "size",
             cell_size(loaded->object.type ? loaded->object.size : loaded->value.type->size));
    set_cell(lua, "length", cell_if(contents.kind != CONTENTS_FIELDS, cell_count(contents.count)));
    return 1;
}

// The arena is the interpreter's from the start, since pushing the value may raise an error.
static int evaluate(lua_State *lua)
{
    struct interpreter *interpreter = interpreter_of(lua);
    const char *source = luaL_checkstring(lua, 1);
    struct call call = {.session = interpreter->session, .program = prepare_target(lua)};
    struct value value;
    dig_check(lua, vector_reserve(&interpreter->kept, interpreter->kept.count + 1));
    struct error *error = call_evaluate(&call, source, &value);
    size_t place = interpreter->kept.count++;
    interpreter->kept.items[place] = call.arena;
    bool is_needed = !error && push_value(lua, value);
    if (!is_needed && place + 1 == interpreter->kept.count)
        arena_deinit(&interpreter->kept.items[--interpreter->kept.count]);
    dig_check(lua, error);
    return 1;
}

static int read_memory(lua_State *lua)
{
    struct program *program = require_target(lua);
    uint64_t address = dig_check_address(lua, 1);
    uint64_t size = (uint64_t)luaL_checkinteger(lua, 2);
    luaL_argcheck(lua, size <= LARGEST_READ, 2, "it must be from 0 to 1 GiB");
    luaL_Buffer buffer;
    dig_check(lua,
              target_read(program->target, address, size, luaL_buffinitsize(lua, &buffer, size)));
    luaL_pushresultsize(&buffer, size);
    return 1;
}

static int read_clocks(lua_State *lua)
{
    struct target_clocks clocks = require_target(lua)->target->clocks;
    dig_push_cell(lua, cell_if(clocks.wall, cell_real((double)clocks.wall / NS_PER_SECOND)));
    dig_push_cell(lua,
                  cell_if(clocks.monotonic, cell_real((double)clocks.monotonic / NS_PER_SECOND)));
    return 2;
}

void dig_open_values(lua_State *lua)
{
    static const luaL_Reg functions[] = {{"object", get_object},       {"fields", get_fields},
                                         {"describe", describe_value}, {"eval", evaluate},
                                         {"read", read_memory},        {"hex", show_address},
                                         {"clocks", read_clocks},      {0}};
    static const luaL_Reg methods[] = {{"__index", index_value},
                                       {"__len", measure_value},
                                       {"__pairs", iterate_value},
                                       {"__tostring", show_address},
                                       {"__eq", compare_values},
                                       {"__concat", join_texts},
                                       {0}};
    luaL_setfuncs(lua, functions, 0);
    luaL_newmetatable(lua, VALUE_TYPE);
    luaL_setfuncs(lua, methods, 0);
    interpreter_of(lua)->value_methods = lua_topointer(lua, -1);
    interpreter_of(lua)->value_methods_key = luaL_ref(lua, LUA_REGISTRYINDEX);
    luaL_newmetatable(lua, LIST_TYPE);
    lua_pushcfunction(lua, release_list);
    lua_setfield(lua, -2, "__gc");
    lua_pop(lua, 1);
}
