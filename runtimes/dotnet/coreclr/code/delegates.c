#include "runtimes/dotnet/coreclr/code/delegates.h"

#include "runtimes/common/field_path.h"
#include "runtimes/dotnet/coreclr/code/code.h"
#include "runtimes/dotnet/coreclr/code/method_names.h"
#include "runtimes/dotnet/library/collections.h"

enum {
    MOST_WRAPPERS = 8,
    CALLS_NATIVE_CODE = -1,
};

// A static or open delegate runs a thunk that shuffles the arguments, and has its method apart.
static struct error *find_by_code(struct coreclr *clr, struct heap *heap,
                                  const struct heap_object *delegate, uint64_t *method)
{
    uint64_t address;
    struct managed_code code;
    TRY(object_field_bits(heap, delegate, "_methodPtrAux", &address));
    if (!address)
        TRY(object_field_bits(heap, delegate, "_methodPtr", &address));
    TRY(clr_code_at(clr, address, &code));
    *method = code.method;
    return *method || !address ? NULL : clr->processor->read_precode(clr, address, method);
}

// These fields tell a delegate that has several methods, or an unusual one.
static const char *list_field(const struct coreclr *clr)
{
    return clr_is_before_11(clr) ? "_invocationList" : "_helperObject";
}

static const char *count_field(const struct coreclr *clr)
{
    return clr_is_before_11(clr) ? "_invocationCount" : "_extraData";
}

// The method stays 0 if the object is no delegate, or if it calls native code.
static struct error *find_method(struct coreclr *clr, struct heap *heap, struct heap_object object,
                                 uint64_t *method)
{
    for (unsigned depth = 0; depth < MOST_WRAPPERS && object_is_a(heap, &object, "System.Delegate");
         depth++) {
        uint64_t count;
        struct heap_object list;
        struct array_contents array;
        TRY(object_field_bits(heap, &object, count_field(clr), &count));
        if (count == 0)
            return find_by_code(clr, heap, &object, method);
        if ((int64_t)count == CALLS_NATIVE_CODE)
            return NULL;
        TRY(object_follow(heap, &object, list_field(clr), &list));
        TRY(object_array(heap, &list, &array));
        if (array.length > 0) {
            uint64_t first;
            TRY(target_read_word(clr->target, array.address, &first));
            TRY(heap_read_object(heap, first, &object));
        } else if (object_is_a(heap, &list, "System.Delegate")) {
            object = list;
        } else {
            // An open virtual delegate has its MethodDesc in the place of a count.
            *method = count;
            break;
        }
    }
    return NULL;
}

struct error *clr_callback_method(void *instance, struct heap *heap,
                                  const struct heap_object *object, struct text *method)
{
    uint64_t address = 0;
    const struct function_name *named = NULL;
    TRY(error_keep_fatal(find_method(instance, heap, *object, &address)));
    if (address)
        TRY(error_keep_fatal(clr_name_method(instance, address, &named)));
    if (named && named->name)
        text_append(method, named->name);
    return text_check(method);
}

struct error *clr_entries(void *instance, struct heap *heap, const struct heap_object *object,
                          entry_visitor *visit, void *context, struct cell *count)
{
    if (!object_is_a(heap, object, "System.MulticastDelegate"))
        return dotnet_entries(instance, heap, object, visit, context, count);
    struct array_contents list;
    uint64_t used;
    TRY(path_array(heap, reference_to(object->address), list_field(instance), &list));
    TRY(object_field_bits(heap, object, count_field(instance), &used));
    return list.element ? dotnet_list_delegates(&list, used, visit, context, count) : NULL;
}
