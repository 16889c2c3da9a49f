#include "runtimes/dotnet/nativeaot/types/shapes.h"

#include "runtimes/common/field_path.h"
#include "runtimes/dotnet/library/summaries.h"
#include "runtimes/dotnet/library/values.h"
#include "runtimes/dotnet/metadata/name_path.h"
#include "runtimes/dotnet/nativeaot/types/type_names.h"
#include "runtimes/dotnet/nativeaot/types/unmangle.h"
#include "runtimes/dotnet/nativeaot/vm/method_table.h"

enum {
    DEEPEST_CANONICAL_NAME = 4 // Each level multiplies the length of a name.
};

// These names are in the order of dotnet_primitives.
static const char *const dwarf_names[DOTNET_PRIMITIVE_COUNT] = {
    "bool", "char16_t", "sbyte", "byte", "short", "ushort", "int",
    "uint", "long",     "ulong", "nint", "nuint", "float",  "double",
};

struct managed_record {
    struct record record; // It comes first, so that a record can be cast to its managed_record.
    struct nativeaot *aot;
    const struct type *native;
};

// DWARF has the first of these names, and a PDB the second.
static bool is_type_pointer(const struct member *member)
{
    return member->name &&
           (string_equal(member->name, "m_pEEType") || string_equal(member->name, "__vfptr"));
}

static struct error *load_fields(struct record *record)
{
    const struct managed_record *source = (const struct managed_record *)record;
    struct nativeaot *aot = source->aot;
    struct member_list native;
    TRY(type_members(source->native, &native));
    struct member *fields = ALLOCATED(arena_new(&aot->arena, struct member, native.count));
    size_t count = 0;
    vector_each (member, &native) {
        if (member->is_static || is_type_pointer(member))
            continue;
        struct member *field = &fields[count++];
        *field = *member;
        if (member->name)
            field->name = ALLOCATED(managed_field_name(&aot->arena, member->name));
        TRY(managed_type(aot, member->type, &field->type));
    }
    record->members = (struct member_list){fields, count};
    return NULL;
}

// .NET 8 calls IntPtr and UIntPtr by their full names. A primitive whose name is unknown is told by
// its form.
static const struct type *find_primitive(const struct type *native)
{
    for (size_t i = 0; i < DOTNET_PRIMITIVE_COUNT; i++) {
        bool is_named = string_equal(dwarf_names[i], native->name) ||
                        string_equal(dotnet_primitives[i].name, native->name);
        if (is_named && dotnet_primitives[i].size == native->size)
            return &dotnet_primitives[i];
    }
    array_each (type, dotnet_primitives) {
        if (type->kind == native->kind && type->size == native->size &&
            type->is_signed == native->is_signed)
            return type;
    }
    return native;
}

static struct error *convert(struct nativeaot *aot, const struct type *native,
                             const struct type **result)
{
    bool is_reference = native->kind == TYPE_POINTER && string_ends_with(native->name, "&") &&
                        native->element->kind == TYPE_RECORD;
    if (native->kind == TYPE_POINTER && !is_reference) {
        *result = ALLOCATED(type_pointer_to(&aot->arena, &type_void, "*"));
        return NULL;
    }
    if (!is_reference && native->kind != TYPE_RECORD && native->kind != TYPE_ENUM) {
        *result = find_primitive(native);
        return NULL;
    }

    const char *name;
    TRY(unmangle_type(aot, is_reference ? native->element->name : native->name, &name));
    struct type *type =
        ALLOCATED(type_renamed(&aot->arena, is_reference ? &type_object : native, name));
    type->is_managed = true;
    if (type->kind == TYPE_RECORD) {
        struct managed_record *record = ALLOCATED(arena_new(&aot->arena, struct managed_record, 1));
        *record = (struct managed_record){.record.load = load_fields, .aot = aot, .native = native};
        type->record = &record->record;
        type->presentation = dotnet_presentation(name, type->size);
    }
    *result = type;
    return NULL;
}

struct error *managed_type(struct nativeaot *aot, const struct type *native,
                           const struct type **result)
{
    uint64_t key = (uint64_t)(uintptr_t)native;
    *result = map_get(&aot->shapes, key);
    if (*result)
        return NULL;
    TRY(convert(aot, native, result));
    return map_put(&aot->shapes, key, (void *)*result);
}

// Instantiations over classes share their layout with the one over __Canon, which stands in for
// those that were built at run time or are nested too deeply to have DWARF of their own.
static struct error *append_canonical_name(struct nativeaot *aot, const struct method_table *table,
                                           unsigned depth, struct text *text)
{
    const char *name = NULL;
    struct instantiation instantiation = {.definition = table->address};
    if (table->is_generic && depth < DEEPEST_CANONICAL_NAME)
        TRY(method_table_instantiation(aot, table, &instantiation));
    TRY(mangled_name_of(aot, instantiation.definition, &name));
    text_append(text, name ? name : "?");
    for (size_t i = 0; i < instantiation.count; i++) {
        struct method_table argument;
        TRY(method_table_read(aot, instantiation.arguments[i], &argument));
        text_append(text, i == 0 ? "<" : "__");
        if (argument.element_type >= ELEMENT_CLASS)
            text_append(text, "System___Canon");
        else
            TRY(append_canonical_name(aot, &argument, depth + 1, text));
    }
    text_append(text, instantiation.count ? ">" : "");
    return text_check(text);
}

// The result is NULL if DWARF does not describe the type.
static struct error *described_type(struct nativeaot *aot, const struct method_table *table,
                                    const struct type **result)
{
    const char *mangled;
    const struct type *native = NULL;
    *result = NULL;
    TRY(mangled_name_of(aot, table->address, &mangled));
    if (mangled)
        TRY(module_find_type(aot->module, mangled, &native));
    if (!native && table->is_generic) {
        AUTO_TEXT struct text canonical = {0};
        TRY(append_canonical_name(aot, table, 0, &canonical));
        TRY(module_find_type(aot->module, text_string(&canonical), &native));
    }
    return native ? managed_type(aot, native, result) : NULL;
}

// This tells how a value of the type is stored in a field or an element. The result is NULL if that
// is not known.
static struct error *stored_type(struct nativeaot *aot, uint64_t address,
                                 const struct type **result)
{
    struct method_table table;
    const char *name;
    TRY(method_table_read(aot, address, &table));
    TRY(type_name_of(aot, address, &name));
    const struct type *model = &type_object;
    if (table.element_type >= ELEMENT_BYREF) {
        model = ALLOCATED(type_pointer_to(&aot->arena, &type_void, "*"));
    } else if (table.element_type >= ELEMENT_BOOLEAN && table.element_type <= ELEMENT_DOUBLE) {
        model = &dotnet_primitives[table.element_type - ELEMENT_BOOLEAN];
        const struct type *enumeration = NULL;
        if (!string_equal(model->name, name))
            TRY(described_type(aot, &table, &enumeration));
        if (enumeration && enumeration->kind == TYPE_ENUM)
            model = enumeration;
    } else if (table.element_type < ELEMENT_CLASS) {
        TRY(described_type(aot, &table, &model));
    }
    *result = model ? ALLOCATED(type_renamed(&aot->arena, model, name)) : NULL;
    return NULL;
}

struct error *shape_of_type(void *instance, const struct heap_type *type,
                            struct object_shape *shape)
{
    struct nativeaot *aot = instance;
    struct method_table table;
    TRY(method_table_read(aot, type->id, &table));
    if (type->is_free || table.is_bare)
        return NULL;
    if (method_table_is_array(&table)) {
        const struct type *element = NULL;
        TRY(error_keep_fatal(stored_type(aot, table.related, &element)));
        return dotnet_shape_array(&aot->arena, type, method_table_rank(&table), element, shape);
    }
    if (table.element_type < ELEMENT_CLASS) {
        shape->contents_offset = DOTNET_FIRST_FIELD;
        return error_keep_fatal(stored_type(aot, type->id, &shape->boxed));
    }
    return error_keep_fatal(described_type(aot, &table, &shape->fields));
}

struct error *string_of_object(void *instance, struct heap *heap, const struct heap_object *object,
                               struct string_contents *contents)
{
    (void)heap;
    struct nativeaot *aot = instance;
    struct method_table table;
    if (object->type->element_size != sizeof(uint16_t))
        return NULL;
    TRY(method_table_read(aot, object->type->id, &table));
    return method_table_is_string(&table) ? dotnet_read_string(aot->target, object, contents)
                                          : NULL;
}

// From .NET 9 on a Type begins with its MethodTable. Before that each kind has a class of its own.
struct error *aot_summarise(void *instance, struct heap *heap, const struct heap_object *object,
                            struct object_summary *summary)
{
    struct nativeaot *aot = instance;
    const char *name;
    uint64_t table;
    TRY(heap_type_name(heap, object->type, &name));
    if (string_equal(name, "System.RuntimeType"))
        TRY(layout_read_word(&aot->layout, AOT_RUNTIME_TYPE_TABLE, object->address, &table));
    else if (glob_match("System.Reflection.Runtime.TypeInfos.*TypeInfo", name))
        TRY(path_bits(heap, reference_to(object->address),
                      "_typeHandle._value|_key.TypeHandle._value", &table));
    else
        return dotnet_summarise(heap, object, name, summary);
    TRY(type_name_of(aot, table, &name));
    summary_set_name(summary, name);
    return NULL;
}
