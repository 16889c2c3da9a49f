// This file declares what the parts of the module `dig` share. Lua raises errors by longjmp, past
// any cleanup, so work is done by functions that return errors, and no visitor calls Lua.
#pragma once

#include <lauxlib.h>
#include <lua.h>

#include "repl/language/command.h"
#include "repl/lua/contents.h"
#include "repl/lua/pool.h"

struct interpreter {
    lua_State *state;
    struct session *session;
    VECTOR(struct arena) kept; // These arenas hold the types of the values that expressions gave.
    struct call *call; // The call of the running script or command takes the rows that are emitted.
    struct text buffer; // The buffer holds text on its way to Lua.
    struct pool pool;
    const void *value_methods; // This is the metatable of the target's values.
    int value_methods_key;     // This is that metatable's key in the registry.
    struct type_memory types;
    uint64_t types_moment;
};

static inline struct interpreter *interpreter_of(lua_State *lua)
{
    return *(struct interpreter **)lua_getextraspace(lua);
}

// interpreter.c

// This raises the error in Lua, and consumes it.
__attribute__((noreturn)) void dig_raise(lua_State *lua, struct error *error);

static inline void dig_check(lua_State *lua, struct error *error)
{
    if (error)
        dig_raise(lua, error);
}

// `prepare` pushes a function and its arguments, and gives the number of arguments.
typedef int argument_pusher(lua_State *lua, const void *context);
struct error *interpreter_call(struct call *call, argument_pusher *prepare, const void *context)
    MUST_CHECK;

// Each of these adds its functions to the table on top of the stack.
void dig_open_rows(lua_State *lua);
void dig_open_values(lua_State *lua);
void dig_open_commands(lua_State *lua);
void dig_open_rules(lua_State *lua);

// rules.c

struct error *interpreter_run_rule(struct call *call, const struct scripted_rule *rule,
                                   struct findings *findings) MUST_CHECK;

// rows.c

// An address is a string, as in JSON: a command would take a decimal number for hex.
void dig_push_cell(lua_State *lua, struct cell cell);

// The cell borrows a string's text.
struct cell dig_to_cell(lua_State *lua, int index);

// values.c

// The address is read from an integer, a string of hex, or a value of the target's.
uint64_t dig_check_address(lua_State *lua, int index);
void dig_push_object(lua_State *lua, uint64_t address);
bool dig_is_value(lua_State *lua, int index);
