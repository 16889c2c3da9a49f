#include "runtimes/dotnet/nativeaot/types/delegates.h"

#include "runtimes/dotnet/library/collections.h"
#include "runtimes/dotnet/nativeaot/types/type_names.h"
#include "runtimes/dotnet/nativeaot/vm/method_table.h"
#include "runtimes/dotnet/nativeaot/vm/processor.h"

enum {
    IS_FAT = 2, // This tag marks a pointer to a pair of shared generic code and its argument.
    DEEPEST_CLASS = 4,
};

// These are the fields of System.Delegate.
struct delegate {
    uint64_t type;
    uint64_t first_parameter;
    uint64_t helper;
    uint64_t extra;
    uint64_t code;
};

// .NET 11 has the same fields in another order.
static struct error *read_fields(struct nativeaot *aot, uint64_t address, struct delegate *delegate)
{
    struct delegate stored;
    TRY(target_read(aot->target, address, sizeof(stored), &stored));
    *delegate = aot->version < 11 ? stored
                                  : (struct delegate){.type = stored.type,
                                                      .first_parameter = stored.helper,
                                                      .helper = stored.first_parameter,
                                                      .extra = stored.code,
                                                      .code = stored.extra};
    return NULL;
}

// An open instance delegate has an OpenMethodResolver in the place of code.
struct resolver {
    uint64_t kind;
    uint64_t reader;
    uint32_t token;
    uint64_t slot;
    uint64_t code; // It is 0 for a virtual method.
    uint64_t owner;
};

static struct error *is_delegate(struct nativeaot *aot, uint64_t type, bool *is)
{
    for (unsigned depth = 0; type && !*is && depth < DEEPEST_CLASS; depth++) {
        struct method_table table;
        const char *name;
        TRY(method_table_read(aot, type, &table));
        if (table.element_type != ELEMENT_CLASS || table.is_bare)
            break;
        TRY(type_name_of(aot, type, &name));
        *is = name && string_equal(name, "System.MulticastDelegate");
        type = table.related;
    }
    return NULL;
}

static struct error *append_code(struct nativeaot *aot, uint64_t address, struct text *method)
{
    struct place place;
    TRY(aot->processor->skip_unboxing(aot, &address));
    TRY(program_place(aot->program, address, &place));
    if (place.is_managed && place.name)
        text_append(method, place.name);
    return NULL;
}

static struct error *append_resolved(struct nativeaot *aot, uint64_t address, struct text *method)
{
    struct resolver resolver;
    struct metadata *metadata;
    const char *owner;
    TRY(target_read(aot->target, address, sizeof(resolver), &resolver));
    if (resolver.code)
        return append_code(aot, resolver.code, method);
    TRY(type_name_of(aot, resolver.owner, &owner));
    TRY(metadata_open(aot, &metadata));
    uint32_t record = metadata_token(metadata, resolver.token).offset;
    struct bytes name = metadata_string(metadata, metadata_method(metadata, record).name);
    if (owner && record && name.size > 0)
        text_format(method, "%s.%.*s", owner, (int)name.size, (const char *)name.data);
    return NULL;
}

// The delegate stays zeroed if the object is not a delegate. A multicast one has its list as its
// helper, and a count in the place of its method; for any other the list stays empty.
static struct error *read_delegate(struct nativeaot *aot, struct heap *heap,
                                   const struct heap_object *object, struct delegate *delegate,
                                   struct array_contents *list)
{
    bool is = false;
    struct heap_object helper;
    TRY(is_delegate(aot, object->type->id, &is));
    if (is)
        TRY(read_fields(aot, object->address, delegate));
    if (!delegate->helper || delegate->first_parameter != object->address)
        return NULL;
    TRY(heap_read_object(heap, delegate->helper, &helper));
    return delegate->extra <= helper.size ? object_array(heap, &helper, list) : NULL;
}

static struct error *append_method(struct nativeaot *aot, struct heap *heap,
                                   const struct heap_object *object, struct text *method)
{
    struct delegate delegate = {0};
    struct array_contents list = {0};
    TRY(read_delegate(aot, heap, object, &delegate, &list));
    if (!delegate.type)
        return NULL;
    if (list.length > 0) {
        uint64_t first;
        TRY(target_read_word(aot->target, list.address, &first));
        TRY(read_fields(aot, first, &delegate));
    }
    // A delegate that runs a thunk keeps its real method in the extra field.
    uint64_t code = delegate.extra ? delegate.extra : delegate.code;
    if (code & IS_FAT)
        TRY(target_read_word(aot->target, code - IS_FAT, &code));
    return modules_at(program_modules(aot->program), code) ? append_code(aot, code, method)
                                                           : append_resolved(aot, code, method);
}

struct error *aot_callback_method(void *instance, struct heap *heap,
                                  const struct heap_object *object, struct text *method)
{
    TRY(error_keep_fatal(append_method(instance, heap, object, method)));
    return text_check(method);
}

struct error *aot_entries(void *instance, struct heap *heap, const struct heap_object *object,
                          entry_visitor *visit, void *context, struct cell *count)
{
    struct delegate delegate = {0};
    struct array_contents list = {0};
    TRY(error_keep_fatal(read_delegate(instance, heap, object, &delegate, &list)));
    return list.length > 0 ? dotnet_list_delegates(&list, delegate.extra, visit, context, count)
                           : dotnet_entries(instance, heap, object, visit, context, count);
}
