#include "runtimes/dotnet/nativeaot/vm/symbols.h"

struct error *symbol_class(struct nativeaot *aot, struct symbol_form form, const char *raw_name,
                           const char **mangled)
{
    *mangled = NULL;
    if (!string_starts_with(raw_name, form.prefix))
        return NULL;
    const char *rest = raw_name + strlen(form.prefix);
    if (!*form.suffix)
        *mangled = rest;
    else if (string_ends_with(rest, form.suffix))
        *mangled =
            ALLOCATED(arena_substring(&aot->arena, rest, strlen(rest) - strlen(form.suffix)));
    return NULL;
}

struct symbol_search {
    struct nativeaot *aot;
    struct symbol_form form;
    class_symbol_visitor *visit;
    void *context;
};

static struct error *consider_symbol(void *context, const struct symbol *symbol)
{
    const struct symbol_search *search = context;
    const char *mangled;
    TRY(symbol_class(search->aot, search->form, symbol->raw_name, &mangled));
    // What a holder is first filled with has a symbol that begins like the holder's own.
    return mangled && !string_ends_with(mangled, "__PreInitData")
               ? search->visit(search->context, mangled, symbol->address)
               : NULL;
}

struct error *class_symbols_each(struct nativeaot *aot, struct symbol_form form,
                                 class_symbol_visitor *visit, void *context)
{
    AUTO_TEXT struct text pattern = {0};
    text_format(&pattern, "%s*", form.prefix);
    TRY(text_check(&pattern));
    return module_match_symbols(aot->module, text_string(&pattern), consider_symbol,
                                &(struct symbol_search){aot, form, visit, context});
}

struct error *class_static_members(struct nativeaot *aot, const char *kind, const char *mangled,
                                   struct member_list *members)
{
    AUTO_TEXT struct text name = {0};
    const struct type *structure;
    *members = (struct member_list){0};
    text_format(&name, "__type__%s%s", kind, mangled);
    TRY(text_check(&name));
    TRY(module_find_type(aot->module, text_string(&name), &structure));
    return structure && structure->kind == TYPE_RECORD ? type_members(structure, members) : NULL;
}
