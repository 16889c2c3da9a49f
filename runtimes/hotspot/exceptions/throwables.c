#include "runtimes/hotspot/exceptions/throwables.h"

#include "runtimes/hotspot/exceptions/backtrace.h"
#include "runtimes/hotspot/exceptions/shortage.h"
#include "runtimes/hotspot/stack_maps/rows.h"
#include "runtimes/hotspot/vm/fields.h"

#define THROWABLE "java.lang.Throwable"

enum {
    MOST_EXCEPTIONS = 256 // They are counted over one chain.
};

struct chain {
    struct hotspot *jvm;
    struct heap *heap;
    fatal_error_visitor *visit;
    void *context;
    struct map visited; // Causes may form a cycle, and one that has none refers to itself.
};

struct throwable {
    struct heap_object object;
    const char *type;
    struct text message;
    position_vector frames;
    uint64_t cause;
    uint64_t suppressed; // It is a List.
};

static void throwable_deinit(struct throwable *throwable)
{
    text_deinit(&throwable->message);
    vector_deinit(&throwable->frames);
}

// The result is 0 unless the class is Throwable, or inherits from it.
static struct error *find_throwable_class(struct hotspot *jvm, uint64_t address, uint64_t *result)
{
    *result = 0;
    for (unsigned depth = 0; address && !*result && depth < DEEPEST_TYPE; depth++) {
        struct java_class *class;
        TRY(class_find(jvm, address, &class));
        *result = string_equal(class->name, THROWABLE) ? address : 0;
        TRY(class_follow(jvm, address, LINK_PARENT, &address));
    }
    return NULL;
}

struct error *java_is_exception(void *instance, const struct heap_type *type, bool *is_exception)
{
    uint64_t class = 0;
    TRY(error_keep_fatal(find_throwable_class(instance, type->id, &class)));
    *is_exception = class != 0;
    return NULL;
}

// One empty array stands for a stack that nobody has asked for yet. Any other was set on purpose.
static struct error *find_unassigned_stack(struct hotspot *jvm, uint64_t subclass, uint64_t *array)
{
    struct java_class *class;
    uint64_t address;
    uint64_t mirror;
    TRY(find_throwable_class(jvm, subclass, &address));
    TRY(class_find_statics(jvm, address, &class, &mirror));
    for (size_t i = 0; mirror && i < class->field_count; i++) {
        const struct java_field *field = &class->fields[i];
        if (field->is_static && string_equal(field->name, "UNASSIGNED_STACK"))
            return value_bits(jvm->target, value_at(field->type, mirror + field->offset), array);
    }
    return NULL;
}

static struct error *read_frames(const struct chain *chain, struct throwable *throwable)
{
    const struct heap_object *object = &throwable->object;
    uint64_t elements;
    uint64_t backtrace;
    uint64_t unassigned = 0;
    TRY(object_inherited_field(chain->heap, object, THROWABLE, "stackTrace", &elements));
    TRY(object_inherited_field(chain->heap, object, THROWABLE, "backtrace", &backtrace));
    TRY(find_unassigned_stack(chain->jvm, object->type->id, &unassigned));
    return elements && elements != unassigned
               ? stack_trace_read(chain->jvm, chain->heap, elements, &throwable->frames)
               : backtrace_read(chain->jvm, chain->heap, backtrace, &throwable->frames);
}

static struct error *read_throwable(const struct chain *chain, uint64_t address,
                                    struct throwable *throwable)
{
    struct heap *heap = chain->heap;
    struct heap_object *object = &throwable->object;
    uint64_t message;
    TRY(heap_read_object(heap, address, object));
    TRY(heap_type_name(heap, object->type, &throwable->type));
    TRY(object_inherited_field(heap, object, THROWABLE, "cause", &throwable->cause));
    TRY(object_inherited_field(heap, object, THROWABLE, "suppressedExceptions",
                               &throwable->suppressed));
    TRY(object_inherited_field(heap, object, THROWABLE, "detailMessage", &message));
    // The JVM words this message only when the program asks for it.
    if (!message && string_equal(throwable->type, "java.lang.NullPointerException"))
        TRY(error_ignore(object_field_bits(heap, object, "extendedMessage", &message),
                         ERROR_NOT_FOUND));
    TRY(java_append_string(heap, message, &throwable->message));
    return read_frames(chain, throwable);
}

// The JVM runs no constructor for the exceptions that it makes in advance, so their list of
// suppressed ones is null. Only a subclass of the program's can ask for that otherwise.
static bool is_preallocated(const struct throwable *throwable)
{
    return throwable->frames.count == 0 && !throwable->suppressed && !throwable->cause &&
           string_starts_with(throwable->type, "java.lang.");
}

static struct error *visit_throwable(struct chain *chain, struct fatal_error place);

struct suppression {
    struct chain *chain;
    unsigned depth;
};

static struct error *visit_suppressed(void *context, const struct entry *entry)
{
    const struct suppression *suppression = context;
    struct fatal_error place = {.depth = suppression->depth, .is_suppressed = true};
    TRY(value_bits(suppression->chain->jvm->target, entry->value, &place.address));
    return visit_throwable(suppression->chain, place);
}

// The order is that of printStackTrace. `place` has the address, and how the exception was reached.
static struct error *visit_throwable(struct chain *chain, struct fatal_error place)
{
    if (!place.address || map_get(&chain->visited, place.address) ||
        chain->visited.count >= MOST_EXCEPTIONS)
        return NULL;
    TRY(map_put(&chain->visited, place.address, chain));
    CLEANUP(throwable_deinit) struct throwable throwable = {0};
    AUTO_ERROR struct error *problem = read_throwable(chain, place.address, &throwable);
    if (error_is_fatal(problem))
        return TAKE(problem);
    place.type = throwable.type;
    place.message = throwable.message.data;
    place.positions = throwable.frames.items;
    place.frame_count = throwable.frames.count;
    place.problem = problem ? problem->message : NULL;
    place.is_preallocated = !problem && is_preallocated(&throwable);
    // A library may make such an error in advance, and it has a stack from then on. So only one
    // with the JVM's own words counts.
    if (place.type && string_equal(place.type, OUT_OF_MEMORY_ERROR) &&
        java_find_shortage(place.message).name)
        place.shortage = java_find_shortage(place.message);
    TRY(chain->visit(chain->context, &place));

    struct heap_object list;
    struct cell count;
    if (throwable.suppressed) {
        TRY(heap_read_object(chain->heap, throwable.suppressed, &list));
        TRY(object_entries(chain->heap, &list, visit_suppressed,
                           &(struct suppression){chain, place.depth + 1}, &count));
    }
    return visit_throwable(
        chain, (struct fatal_error){.address = throwable.cause, .depth = place.depth + 1});
}

struct error *java_exception_chain(void *instance, struct heap *heap, uint64_t address,
                                   fatal_error_visitor *visit, void *context)
{
    struct chain chain = {.jvm = instance, .heap = heap, .visit = visit, .context = context};
    struct error *error = visit_throwable(&chain, (struct fatal_error){.address = address});
    map_deinit(&chain.visited);
    return error;
}
