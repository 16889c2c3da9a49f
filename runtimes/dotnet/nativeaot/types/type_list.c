#include "runtimes/dotnet/nativeaot/types/type_list.h"

#include "runtimes/common/list_guard.h"
#include "runtimes/dotnet/nativeaot/types/type_names.h"
#include "runtimes/dotnet/nativeaot/vm/method_table.h"

struct type_listing {
    struct nativeaot *aot;
    name_visitor *visit;
    void *context;
};

static struct error *list_type(void *context, struct handle type)
{
    const struct type_listing *listing = context;
    struct name_path path = {0};
    AUTO_TEXT struct text name = {0};
    if (!metadata_type_path(listing->aot->metadata, type, &path))
        return NULL;
    name_path_append(&path, "", 0, &name);
    TRY(text_check(&name));
    return listing->visit(listing->context, text_string(&name));
}

struct error *aot_list_types(void *instance, name_visitor *visit, void *context,
                             struct partial *partial)
{
    (void)partial;
    return type_map_each(instance, list_type, &(struct type_listing){instance, visit, context});
}

static struct error *list_supertype(const struct type_listing *listing, uint64_t table)
{
    const char *name = NULL;
    TRY(error_ignore(type_name_of(listing->aot, table, &name), ERROR_NOT_FOUND));
    return name ? listing->visit(listing->context, name) : NULL;
}

// An array has its element's type where a class has its base.
static struct error *list_bases(const struct type_listing *listing, struct method_table table)
{
    struct list_guard guard = {.items = "base classes"};
    if (method_table_is_array(&table)) {
        TRY(listing->visit(listing->context, "System.Array"));
        return listing->visit(listing->context, "System.Object");
    }
    while (table.related) {
        TRY(list_guard_step(&guard, table.related));
        TRY(list_supertype(listing, table.related));
        TRY(method_table_read(listing->aot, table.related, &table));
    }
    return NULL;
}

// The interfaces follow the virtual methods, and include the inherited ones.
struct error *aot_list_supertypes(void *instance, const struct heap_type *type, name_visitor *visit,
                                  void *context)
{
    struct nativeaot *aot = instance;
    struct type_listing listing = {aot, visit, context};
    struct method_table table;
    uint64_t methods;
    uint64_t count;
    TRY(method_table_read(aot, type->id, &table));
    TRY(list_bases(&listing, table));
    if (table.is_bare)
        return NULL;
    TRY(layout_read(&aot->layout, AOT_TYPE_VTABLE_SLOTS, type->id, sizeof(uint16_t), &methods));
    TRY(layout_read(&aot->layout, AOT_TYPE_INTERFACES, type->id, sizeof(uint16_t), &count));
    for (uint64_t i = methods; i < methods + count; i++) {
        uint64_t interface;
        TRY(layout_read_word(&aot->layout, AOT_TYPE_VTABLE, type->id + i * sizeof(interface),
                             &interface));
        TRY(list_supertype(&listing, interface));
    }
    return NULL;
}
