#include "runtimes/dotnet/coreclr/types/fields.h"

#include "runtimes/dotnet/coreclr/types/rows.h"
#include "runtimes/dotnet/coreclr/types/signatures.h"
#include "runtimes/dotnet/coreclr/vm/method_table.h"

// This is the runtime's FieldDesc. A class's instance fields come before its statics.
struct field_record {
    uint64_t owner;
    uint32_t row : 24;
    uint32_t is_static : 1;
    uint32_t per_thread : 1;
    uint32_t is_in_image : 1; // The field is a constant that the compiler stored with the code.
    uint32_t protection : 5;
    uint32_t offset : 27;
    uint32_t storage : 5;
};

static struct error *count_own_fields(struct coreclr *clr, const struct clr_table *table,
                                      uint64_t *count)
{
    struct field_counts own;
    struct field_counts inherited = {0};
    TRY(clr_table_count_fields(clr, table, &own));
    if (table->parent) {
        struct clr_table parent;
        TRY(clr_table_read(clr, table->parent, &parent));
        TRY(clr_table_count_fields(clr, &parent, &inherited));
    }
    if (inherited.instance > own.instance)
        return error_create(ERROR_CORRUPT, "a class has fewer fields than its base");
    *count = own.instance - inherited.instance + own.statics;
    return NULL;
}

static struct error *describe_field(struct coreclr *clr, const struct clr_type *owner,
                                    struct assembly *assembly, const struct field_record *record,
                                    struct clr_field *field)
{
    const char *name = ecma_field_name(&assembly->metadata, record->row);
    if (!*name)
        return error_create(ERROR_NOT_FOUND, "the fields of %s have no names", owner->name);
    *field = (struct clr_field){
        .name = ALLOCATED(managed_field_name(&clr->arena, name)),
        .storage = (enum ecma_element)record->storage,
        .offset = record->offset,
        .is_static = record->is_static,
        .per_thread = record->per_thread,
    };
    struct cursor signature = ecma_field_signature(&assembly->metadata, record->row);
    struct signature_scope scope = {.owner = owner, .assembly = assembly};
    return clr_type_of_signature(clr, &scope, &signature, &field->type);
}

struct error *clr_type_load_fields(struct coreclr *clr, struct clr_type *type)
{
    if (type->has_fields)
        return NULL;
    struct clr_type *loaded;
    TRY(clr_type_find_loaded(clr, type, &loaded));
    if (!loaded || !loaded->assembly || !type->name)
        return error_create(ERROR_NOT_FOUND, "the type's fields are unknown");

    struct clr_table table;
    uint64_t count = 0;
    uint64_t records;
    TRY(clr_table_read(clr, loaded->table, &table));
    TRY(count_own_fields(clr, &table, &count));
    TRY(layout_read_word(&clr->layout, CLR_CLASS_FIELDS, table.class, &records));
    type->fields = ALLOCATED(arena_new(&clr->arena, struct clr_field, count));
    type->field_count = 0;
    for (uint64_t i = 0; i < count; i++) {
        struct field_record record;
        TRY(target_read(clr->target, records + i * sizeof(record), sizeof(record), &record));
        if (!record.is_in_image)
            TRY(describe_field(clr, type, loaded->assembly, &record,
                               &type->fields[type->field_count++]));
    }
    type->has_fields = true;
    return NULL;
}
