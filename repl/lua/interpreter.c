#include "repl/lua/interpreter.h"

#include <lualib.h>

#include "repl/language/row_stream.h"
#include "repl/lua/internal.h"
#include "repl/session/embedded.h"

#define ERROR_TYPE "dig.error"

enum {
    INSTRUCTIONS_BETWEEN_CHECKS = 10000
};

static int show_error(lua_State *lua)
{
    lua_getfield(lua, 1, "message");
    return 1;
}

void dig_raise(lua_State *lua, struct error *error)
{
    struct interpreter *interpreter = interpreter_of(lua);
    struct error copy = *error;
    text_truncate(&interpreter->buffer, 0);
    text_append(&interpreter->buffer, error->message);
    error_destroy(error);
    interpreter->session->failed_command = NULL;

    lua_createtable(lua, 0, 3);
    lua_pushstring(lua, text_string(&interpreter->buffer));
    lua_setfield(lua, -2, "message");
    lua_pushstring(lua, error_code_name(copy.code));
    lua_setfield(lua, -2, "code");
    dig_push_cell(lua, cell_if(copy.code == ERROR_FAULT, cell_address(copy.address)));
    lua_setfield(lua, -2, "address");
    luaL_setmetatable(lua, ERROR_TYPE);
    lua_error(lua);
    abort();
}

// After a cancellation, this hook raises an error at every instruction, so that no pcall can keep
// the script running.
static void check_for_interrupt(lua_State *lua, lua_Debug *place)
{
    (void)place;
    struct session *session = interpreter_of(lua)->session;
    bool ends = session->progress.cancelled || session->quitting;
    lua_sethook(lua, check_for_interrupt, LUA_MASKCOUNT, ends ? 1 : INSTRUCTIONS_BETWEEN_CHECKS);
    if (ends)
        dig_check(lua, session->progress.cancelled ? error_interrupted() : error_stop());
    if (!session->scripts.streams)
        live_obey_suspend(session);
}

// This replaces os.exit, since C's exit would leave a process with its breakpoints.
static int leave(lua_State *lua)
{
    struct session *session = interpreter_of(lua)->session;
    bool is_flag = lua_isboolean(lua, 1);
    session->scripts.chosen_status =
        is_flag ? !lua_toboolean(lua, 1) : (int)luaL_optinteger(lua, 1, 0);
    session->quitting = true;
    check_for_interrupt(lua, NULL);
    return 0;
}

static int fail_assertion(lua_State *lua)
{
    if (lua_toboolean(lua, 1))
        return lua_gettop(lua);
    dig_check(lua,
              error_create(ERROR_ASSERTION, "%s", luaL_optstring(lua, 2, "an assertion is false")));
    return 0;
}

static int refuse_target(lua_State *lua)
{
    dig_raise(lua, error_create(ERROR_UNSUPPORTED, "%s", luaL_checkstring(lua, 1)));
}

// Lua writes to the session's streams, so that its text stays in order with rows and, like them,
// waits for no reader.
static void share_stream(lua_State *lua, const char *name, const struct channel *channel)
{
    lua_getglobal(lua, "io");
    lua_getfield(lua, -1, name);
    ((luaL_Stream *)luaL_checkudata(lua, -1, LUA_FILEHANDLE))->f = channel->file;
    lua_pop(lua, 2);
}

static void load_embedded(lua_State *lua, const char *file, const char *name)
{
    struct bytes source = embedded_find(file);
    if (luaL_loadbufferx(lua, (const char *)source.data, source.size, name, "t") != LUA_OK)
        lua_error(lua);
}

// These modules hold what the views of a service share.
static void preload_modules(lua_State *lua)
{
    luaL_getsubtable(lua, LUA_REGISTRYINDEX, LUA_PRELOAD_TABLE);
    load_embedded(lua, "views.lua", "=dig.views");
    lua_setfield(lua, -2, "dig.views");
    load_embedded(lua, "work.lua", "=dig.work");
    lua_setfield(lua, -2, "dig.work");
    lua_pop(lua, 1);
}

static int open_libraries(lua_State *lua)
{
    lua_pushboolean(lua, true);
    lua_setfield(lua, LUA_REGISTRYINDEX, "LUA_NOENV");
    luaL_openlibs(lua);
    const struct readers *readers = &interpreter_of(lua)->session->readers;
    share_stream(lua, "stdout", &readers->standard_output);
    share_stream(lua, "stderr", &readers->standard_error);
    luaL_newmetatable(lua, ERROR_TYPE);
    lua_pushcfunction(lua, show_error);
    lua_setfield(lua, -2, "__tostring");
    lua_getglobal(lua, "os");
    lua_pushcfunction(lua, leave);
    lua_setfield(lua, -2, "exit");

    preload_modules(lua);
    load_embedded(lua, "prelude.lua", "=dig");
    lua_newtable(lua);
    lua_pushcfunction(lua, fail_assertion);
    lua_setfield(lua, -2, "assert");
    lua_pushcfunction(lua, refuse_target);
    lua_setfield(lua, -2, "refuse");
    dig_open_rows(lua);
    dig_open_values(lua);
    dig_open_commands(lua);
    dig_open_rules(lua);
    lua_call(lua, 1, 0);
    return 0;
}

static void interpreter_destroy(struct interpreter *interpreter)
{
    if (!interpreter)
        return;
    if (interpreter->state)
        lua_close(interpreter->state);
    vector_each (arena, &interpreter->kept)
        arena_deinit(arena);
    vector_deinit(&interpreter->kept);
    text_deinit(&interpreter->buffer);
    arena_deinit(&interpreter->pool.arena);
    free(interpreter);
}

static struct error *create(struct session *session)
{
    struct interpreter *interpreter = ALLOCATED(calloc(1, sizeof(*interpreter)));
    lua_State *lua = lua_newstate(pool_reallocate, &interpreter->pool);
    interpreter->state = lua;
    interpreter->session = session;
    if (lua) {
        *(struct interpreter **)lua_getextraspace(lua) = interpreter;
        // Most of what a loop over rows makes dies at once.
        lua_gc(lua, LUA_GCGEN, 0, 0);
        lua_pushcfunction(lua, open_libraries);
    }
    if (!lua || lua_pcall(lua, 0, 0, 0) != LUA_OK) {
        interpreter_destroy(interpreter);
        return error_no_memory();
    }
    lua_sethook(lua, check_for_interrupt, LUA_MASKCOUNT, INSTRUCTIONS_BETWEEN_CHECKS);
    session->scripts.interpreter = interpreter;
    return NULL;
}

static enum error_code code_named(const char *name)
{
    for (enum error_code code = 0; name && code <= ERROR_STOP; code++) {
        if (string_equal(name, error_code_name(code)))
            return code;
    }
    return ERROR_SCRIPT;
}

// This pushes the file and line of the innermost frame that is a script's own.
static void push_place(lua_State *lua)
{
    lua_Debug frame;
    for (int level = 1; lua_getstack(lua, level, &frame); level++) {
        lua_getinfo(lua, "Sl", &frame);
        if (frame.currentline > 0 && frame.source[0] == '@') {
            lua_pushfstring(lua, "%s:%d: ", frame.source + 1, frame.currentline);
            return;
        }
    }
    lua_pushliteral(lua, "");
}

// This message handler runs where the error was raised, and stores the error where its one upvalue
// points.
static int describe_failure(lua_State *lua)
{
    struct error **error = lua_touserdata(lua, lua_upvalueindex(1));
    struct text *traceback = &interpreter_of(lua)->session->scripts.traceback;
    bool is_ours = lua_istable(lua, 1) && luaL_getmetafield(lua, 1, "__name") == LUA_TSTRING &&
                   string_equal(lua_tostring(lua, -1), ERROR_TYPE);
    enum error_code code = ERROR_SCRIPT;
    uint64_t address = 0;
    const char *place = "";
    if (is_ours) {
        lua_getfield(lua, 1, "code");
        code = code_named(lua_tostring(lua, -1));
        lua_getfield(lua, 1, "address");
        address = (uint64_t)lua_tointeger(lua, -1);
        push_place(lua);
        place = lua_tostring(lua, -1);
    }
    const char *message = luaL_tolstring(lua, 1, NULL);
    luaL_traceback(lua, lua, NULL, 1);
    if (traceback->length == 0 && code != ERROR_STOP && code != ERROR_ASSERTION &&
        code != ERROR_INTERRUPTED && code != ERROR_UNSUPPORTED)
        text_append(traceback, lua_tostring(lua, -1));
    error_destroy(*error);
    *error = code == ERROR_STOP ? error_stop() : error_create(code, "%s%s", place, message);
    if (!(*error)->is_static)
        (*error)->address = address;
    return 0;
}

struct request {
    argument_pusher *prepare;
    const void *context;
};

static int serve(lua_State *lua)
{
    const struct request *request = lua_touserdata(lua, 1);
    lua_call(lua, request->prepare(lua, request->context), 0);
    return 0;
}

// A pipeline that waits may have a command of Lua's in it, so each call has a Lua stack of its own.
static int make_thread(lua_State *lua)
{
    lua_State *thread = lua_newthread(lua);
    lua_pushvalue(lua, 1);
    lua_pushcclosure(lua, describe_failure, 1);
    lua_xmove(lua, thread, 1);
    lua_rawsetp(lua, LUA_REGISTRYINDEX, thread);
    lua_pushlightuserdata(lua, thread);
    return 1;
}

struct error *interpreter_call(struct call *call, argument_pusher *prepare, const void *context)
{
    struct session *session = call->session;
    struct interpreter *interpreter = session->scripts.interpreter;
    lua_State *lua = interpreter->state;
    struct error *error = NULL;
    lua_pushcfunction(lua, make_thread);
    lua_pushlightuserdata(lua, &error);
    lua_State *thread = lua_pcall(lua, 1, 1, 0) == LUA_OK ? lua_touserdata(lua, -1) : NULL;
    lua_pop(lua, 1);
    if (!thread)
        return error_no_memory();

    uint64_t since = session->scripts.streams_opened;
    struct call *outer = interpreter->call;
    interpreter->call = call;
    text_truncate(&session->scripts.traceback, 0);
    session->nesting++;
    session->target_users += call->next != NULL;
    lua_pushcfunction(thread, serve);
    lua_pushlightuserdata(thread, &(struct request){prepare, context});
    int status = lua_pcall(thread, 1, 0, 1);
    row_streams_stop(session, since);
    session->target_users -= call->next != NULL;
    session->nesting--;
    interpreter->call = outer;
    lua_pushnil(lua);
    lua_rawsetp(lua, LUA_REGISTRYINDEX, thread);
    return status == LUA_OK || error ? error : error_no_memory();
}

struct chunk {
    const char *name;
    struct bytes source;
};

// The folder comes last, so that no file in it can stand in for a module of the system's.
static void add_module_folder(lua_State *lua, const char *path)
{
    size_t length = (size_t)(path_basename(path) - path);
    lua_getglobal(lua, "package");
    lua_getfield(lua, -1, "path");
    lua_pushliteral(lua, ";");
    lua_pushlstring(lua, path, length);
    lua_pushliteral(lua, "?.lua");
    lua_concat(lua, 4);
    lua_setfield(lua, -2, "path");
    lua_pop(lua, 1);
}

static int push_chunk(lua_State *lua, const void *context)
{
    const struct chunk *chunk = context;
    const char *source = (const char *)chunk->source.data;
    size_t size = chunk->source.size;
    if (size > 0 && source[0] == '#') {
        const char *end = memchr(source, '\n', size);
        size = end ? size - (size_t)(end - source) : 0;
        source = end;
    }
    if (string_ends_with(chunk->name, ".lua"))
        add_module_folder(lua, chunk->name);
    if (luaL_loadbufferx(lua, source, size, lua_pushfstring(lua, "@%s", chunk->name), "t") !=
        LUA_OK)
        lua_error(lua);
    return 0;
}

static struct error *interpreter_run(struct call *call, const char *name, struct bytes source)
{
    if (!call->session->scripts.interpreter)
        TRY(create(call->session));
    const char *file = path_basename(name);
    call->table.name = ALLOCATED(arena_substring(&call->arena, file, strcspn(file, ".")));
    return interpreter_call(call, push_chunk, &(struct chunk){name, source});
}

const struct script_engine lua_engine = {
    .run = interpreter_run, .run_rule = interpreter_run_rule, .destroy = interpreter_destroy};
