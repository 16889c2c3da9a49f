#include "runtimes/dotnet/coreclr/types/type_list.h"

#include "runtimes/common/list_guard.h"
#include "runtimes/dotnet/coreclr/types/rows.h"
#include "runtimes/dotnet/coreclr/types/types.h"

struct type_listing {
    struct coreclr *clr;
    name_visitor *visit;
    void *context;
    struct partial *partial;
};

// An assembly also defines the types that the program has not needed yet.
static struct error *list_defined(struct coreclr *clr, uint64_t module, void *context)
{
    const struct type_listing *listing = context;
    struct assembly *assembly;
    AUTO_TEXT struct text name = {0};
    TRY(assembly_open(clr, module, &assembly));
    if (assembly->problem)
        partial_add(listing->partial, 0, 0, "%s", assembly->problem->message);
    for (uint32_t row = 1; row <= assembly->metadata.tables[ECMA_TYPE].count; row++) {
        struct name_path path;
        if (!ecma_type_path(&assembly->metadata, (struct ecma_token){ECMA_TYPE, row}, &path))
            continue;
        text_truncate(&name, 0);
        name_path_append(&path, "", 0, &name);
        TRY(text_check(&name));
        TRY(listing->visit(listing->context, text_string(&name)));
    }
    return NULL;
}

static struct error *list_loaded(void *context, uint64_t table)
{
    const struct type_listing *listing = context;
    struct clr_type *type;
    struct error *error = clr_type_of_handle(listing->clr, table, &type);
    if (error)
        return partial_go_on_without(listing->partial, "types", error);
    return type->name && !type->is_open ? listing->visit(listing->context, type->name) : NULL;
}

struct error *clr_list_types(void *instance, name_visitor *visit, void *context,
                             struct partial *partial)
{
    struct type_listing listing = {instance, visit, context, partial};
    TRY(assemblies_each(instance, list_defined, &listing));
    return assemblies_each_type(instance, list_loaded, &listing);
}

// An interface's bare definition stands for its instantiation over the type that lists it.
static struct error *list_supertype(const struct type_listing *listing, uint64_t table,
                                    struct clr_type *owner)
{
    struct clr_type *found;
    TRY(clr_type_of_handle(listing->clr, table, &found));
    struct clr_type type = *found;
    struct clr_type *arguments[MOST_ARGUMENTS];
    if (type.is_open && type.assembly && owner->argument_count == 0) {
        for (size_t i = 0; i < type.argument_count; i++)
            arguments[i] = owner;
        type.arguments = arguments;
        TRY(clr_type_name_by_token(listing->clr, &type.assembly->metadata,
                                   (struct ecma_token){ECMA_TYPE, type.row}, &type));
    }
    return type.name ? listing->visit(listing->context, type.name) : NULL;
}

// A type's list of interfaces has the inherited ones too.
struct error *clr_list_supertypes(void *instance, const struct heap_type *type, name_visitor *visit,
                                  void *context)
{
    struct coreclr *clr = instance;
    struct type_listing listing = {.clr = clr, .visit = visit, .context = context};
    struct list_guard guard = {.items = "base classes"};
    struct clr_type *owner;
    uint64_t table;
    uint64_t count;
    uint64_t interfaces;
    TRY(clr_type_of_handle(clr, type->id, &owner));
    TRY(layout_read_word(&clr->layout, CLR_TYPE_PARENT, type->id, &table));
    while (table) {
        TRY(list_guard_step(&guard, table));
        TRY(list_supertype(&listing, table, owner));
        TRY(layout_read_word(&clr->layout, CLR_TYPE_PARENT, table, &table));
    }
    TRY(layout_read(&clr->layout, CLR_TYPE_INTERFACE_COUNT, type->id, sizeof(uint16_t), &count));
    TRY(layout_read_word(&clr->layout, CLR_TYPE_INTERFACES, type->id, &interfaces));
    for (uint64_t i = 0; i < count; i++) {
        TRY(target_read_word(clr->target, interfaces + i * sizeof(table), &table));
        TRY(list_supertype(&listing, table, owner));
    }
    return NULL;
}
