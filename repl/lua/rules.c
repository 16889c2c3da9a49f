// This file lets Lua add rules to `diagnose`.
#include "core/diagnosis/findings.h"
#include "repl/language/arguments.h"
#include "repl/lua/internal.h"

struct rule_use {
    struct call *call;
    const struct scripted_rule *rule;
    struct findings *findings;
};

// The string stays on the stack. It is empty if the finding at `at` lacks the field.
static const char *push_text(lua_State *lua, int at, const char *field)
{
    if (lua_getfield(lua, at, field) != LUA_TNIL && !lua_isstring(lua, -1))
        luaL_error(lua, "a finding's %s must be a string", field);
    return lua_isnil(lua, -1) ? "" : lua_tostring(lua, -1);
}

// Without `findings`, this only checks the table.
static void add_finding(lua_State *lua, int at, const char *name, struct findings *findings)
{
    if (!lua_istable(lua, at) || lua_rawlen(lua, at) > 0)
        luaL_error(lua,
                   "a rule must return a table for each finding, and not a list; use table.unpack");
    const char *word = push_text(lua, at, "severity");
    const char *summary = push_text(lua, at, "summary");
    const char *next = push_text(lua, at, "next");
    const char *evidence = push_text(lua, at, "evidence");
    enum severity severity = 0;
    while (severity < SEVERITY_COUNT && !string_equal(word, severity_name(severity)))
        severity++;
    if (severity == SEVERITY_COUNT || !*summary || !*next)
        luaL_error(
            lua,
            "a finding needs a summary, a next command, and a severity: critical, warning or note");

    struct finding *finding;
    if (findings) {
        dig_check(lua, findings_add(findings, name, severity, next, &finding));
        text_append(&finding->summary, summary);
        text_format(&finding->evidence, "%s%s", evidence,
                    !*evidence || string_ends_with(evidence, "\n") ? "" : "\n");
    }
    lua_pop(lua, 4);
}

static int run_check(lua_State *lua)
{
    const struct rule_use *use = lua_touserdata(lua, 1);
    lua_rawgeti(lua, LUA_REGISTRYINDEX, use->rule->key);
    lua_pushstring(lua, call_option(use->call, "since"));
    lua_call(lua, 1, LUA_MULTRET);
    luaL_checkstack(lua, LUA_MINSTACK, NULL);
    // All are checked first, so that a rule that fails adds none.
    for (int pass = 0, last = lua_gettop(lua); pass < 2; pass++) {
        for (int at = 2; at <= last; at++) {
            if (lua_toboolean(lua, at))
                add_finding(lua, at, use->rule->name, pass ? use->findings : NULL);
        }
    }
    return 0;
}

static int push_check(lua_State *lua, const void *context)
{
    lua_pushcfunction(lua, run_check);
    lua_pushlightuserdata(lua, (void *)context);
    return 1;
}

struct error *interpreter_run_rule(struct call *call, const struct scripted_rule *rule,
                                   struct findings *findings)
{
    return interpreter_call(call, push_check, &(struct rule_use){call, rule, findings});
}

// A rule replaces an earlier one of its name, so that a script can be run again.
static int define_rule(lua_State *lua)
{
    struct session *session = interpreter_of(lua)->session;
    const char *name = luaL_checkstring(lua, 1);
    luaL_checktype(lua, 2, LUA_TFUNCTION);
    if (!*name || name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_")])
        luaL_error(lua, "a rule needs a name, of small letters, digits and _");
    lua_settop(lua, 2);
    vector_each (rule, &session->scripts.rules) {
        if (!string_equal(rule->name, name))
            continue;
        lua_rawseti(lua, LUA_REGISTRYINDEX, rule->key);
        return 0;
    }
    struct scripted_rule rule = {arena_string(&session->arena, name),
                                 luaL_ref(lua, LUA_REGISTRYINDEX)};
    dig_check(lua, rule.name ? vector_push(&session->scripts.rules, rule) : error_no_memory());
    return 0;
}

void dig_open_rules(lua_State *lua)
{
    lua_pushcfunction(lua, define_rule);
    lua_setfield(lua, -2, "rule");
}
