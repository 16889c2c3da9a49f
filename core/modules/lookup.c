#include "core/modules/lookup.h"

#include "core/modules/debug_data.h"

// A scope is the set of modules that a name may be in.
struct scope {
    const struct modules *modules;
    struct module *only;
    const char *name;
};

struct error *lookup_split_module(const struct modules *modules, const char *name,
                                  struct module **module, const char **rest)
{
    const char *mark = strchr(name, '!');
    *module = NULL;
    *rest = name;
    if (!mark || strstr(name, "operator!"))
        return NULL;
    *rest = mark + 1;
    AUTO_FREE char *prefix = ALLOCATED(strndup(name, (size_t)(mark - name)));
    return string_equal(prefix, "*") ? NULL : modules_find(modules, prefix, module);
}

static struct error *scope_init(struct scope *scope, const struct modules *modules,
                                const char *name)
{
    scope->modules = modules;
    return lookup_split_module(modules, name, &scope->only, &scope->name);
}

static struct module *scope_module(const struct scope *scope, size_t place)
{
    if (scope->only)
        return place == 0 ? scope->only : NULL;
    return modules_in_search_order(scope->modules, place);
}

static struct error *not_found(const struct scope *scope, const char *kind)
{
    struct module *likely = scope_module(scope, 0);
    if (likely && (!module_debug_file(likely) || likely->debug.shortfall))
        return error_wrap(module_lacks_debug_file(likely, scope->name), "no such %s", kind);
    return error_create(ERROR_NOT_FOUND, "no %s is called %s; `symbols '*%s*'` searches for names",
                        kind, scope->name, scope->name);
}

static struct error *find_symbol(const struct scope *scope, struct symbol *symbol)
{
    *symbol = (struct symbol){0};
    struct module *module;
    for (size_t i = 0; !symbol->module && (module = scope_module(scope, i)); i++)
        TRY(error_ignore(module_find_symbol(module, scope->name, symbol), ERROR_NOT_FOUND));
    return symbol->module ? NULL : not_found(scope, "symbol");
}

struct error *lookup_symbol(const struct modules *modules, const char *name, struct symbol *symbol)
{
    struct scope scope;
    TRY(scope_init(&scope, modules, name));
    return find_symbol(&scope, symbol);
}

struct error *lookup_type(const struct modules *modules, const char *name, const struct type **type)
{
    struct scope scope;
    TRY(scope_init(&scope, modules, name));
    *type = NULL;
    struct module *module;
    for (size_t i = 0; !*type && (module = scope_module(&scope, i)); i++)
        TRY(module_find_type(module, scope.name, type));
    return *type ? NULL : not_found(&scope, "type");
}

static struct error *untyped(const struct symbol *symbol, const struct type **type)
{
    static const char *const by_size[] = {
        [1] = "uint8_t", [2] = "uint16_t", [4] = "uint32_t", [8] = "uint64_t"};
    struct arena *arena = &symbol->module->owner->arena;
    if (symbol->size < ARRAY_SIZE(by_size) && by_size[symbol->size])
        *type = type_renamed(arena, type_builtin(by_size[symbol->size]), "(no type)");
    else
        *type = type_array_of(arena, type_builtin("uint8_t"), symbol->size);
    return *type ? NULL : error_no_memory();
}

struct error *symbol_value(const struct symbol *symbol, struct value *value)
{
    const struct type *type = &type_function;
    if (!symbol->is_function) {
        const struct variable *variable;
        TRY(module_find_variable(symbol->module, symbol->name, &variable));
        if (variable && variable_anchor(variable) == symbol->address)
            return variable->read(variable, value);
        TRY(untyped(symbol, &type));
    }
    *value = value_at(type, symbol->address);
    return NULL;
}

// Only the first module's debug data are searched without a symbol to point at it: a mistyped name
// should not cost the indexing of every library.
struct error *lookup_value(const struct modules *modules, const char *name, struct value *value)
{
    struct scope scope;
    TRY(scope_init(&scope, modules, name));
    struct module *first = scope_module(&scope, 0);
    const struct variable *variable = NULL;
    if (first)
        TRY(module_find_variable(first, scope.name, &variable));
    if (variable && variable_anchor(variable))
        return variable->read(variable, value);

    // A constant or an enumerator yields to a symbol of the same name.
    struct symbol symbol = {0};
    if (variable)
        TRY(error_ignore(module_find_symbol(first, scope.name, &symbol), ERROR_NOT_FOUND));
    else
        TRY(find_symbol(&scope, &symbol));
    return symbol.module || !variable ? symbol_value(&symbol, value)
                                      : variable->read(variable, value);
}
