// This facet says what objects and types mean to people: their fields, text and entries.
#pragma once

#include <stdio.h>

#include "core/api/heap.h"
#include "core/api/library_rules.h"
#include "core/base/cell.h"

struct string_contents {
    uint64_t address; // The text is here. The address is 0 if the object is not a string.
    uint64_t length;
    unsigned unit_size; // A unit has 1 byte in Latin-1, and 2 in UTF-16.

    // This is the size of the object that has the text, or 0 if that is the string itself.
    uint64_t array_size;
};

// An entry is one item of a collection. A list's items have no key.
struct entry {
    struct value key;
    struct value value;
};

typedef struct error *entry_visitor(void *context, const struct entry *entry);

struct static_field {
    const char *owner;
    const char *name;
    struct value value; // For a thread's own static, only `thread_statics` knows it.
    bool per_thread;
    uint64_t thread; // Only `thread_statics` sets it, to the thread's `own_id`.
};

typedef struct error *static_visitor(void *context, const struct static_field *field);

enum summary_kind {
    SUMMARY_NONE,
    SUMMARY_METHOD, // The method is in `text`.
    SUMMARY_NAME,   // The type's name is in `text`.
    SUMMARY_TARGET, // The reference is in `value`.
    SUMMARY_TEXT,   // The characters are in `pieces`.
    SUMMARY_VALUE,  // The value is in `text`, and if it is a number, in `value` too.
};

struct object_summary {
    enum summary_kind kind;
    struct text text;
    struct value value;
    VECTOR(struct string_contents) pieces;
};

// This makes a summary of the kind SUMMARY_NAME, or SUMMARY_NONE if the name is NULL.
void summary_set_name(struct object_summary *summary, const char *name);

// An origin says where the code of a type comes from. Arrays and instantiations go by their element
// or definition.
struct type_origin {
    const char *package; // This is the type's namespace or package, which may be empty.
    const char *module;  // This is its assembly, or its Java module or archive, or NULL if unknown.
    const char *loader_name;
    uint64_t loader; // This is the `address` of the type's struct loader.
    bool is_library; // The type belongs to the runtime or a library, and not to the program.
};

// A loader is a class loader or a load context.
struct loader {
    const char *name;
    uint64_t address; // This is the loader's managed object, or 0 if it has none.
    uint64_t types;
    struct cell bytes;     // Its type data take so many bytes outside the managed heap.
    struct cell unloading; // This says whether it was asked to unload, if the runtime can tell.
    uint64_t keeper; // It stays loaded while this object lives. That is 0 if it can never unload.
};

typedef struct error *loader_visitor(void *context, const struct loader *loader);

// The caller of `export_heap` sets the first two members, and zeroes the rest.
struct heap_export {
    FILE *file;   // A failure to write shows in its error indicator.
    bool redacts; // The contents of arrays of primitives, and so of strings, are written as zeros.
    uint64_t objects;
    uint64_t threads;
};

typedef struct error *count_visitor(void *context, uint64_t type_id, uint64_t count,
                                    uint64_t bytes);

struct objects_facet {
    uint32_t size; // It is sizeof(struct objects_facet), as the plugin was compiled.

    // This says what people see of a type. Without it, an object's fields are its references.
    struct error *(*shape_type)(void *instance, const struct heap_type *type,
                                struct object_shape *shape);

    // This says where a string's text is. It leaves the contents zeroed for any other object.
    struct error *(*string)(void *instance, struct heap *heap, const struct heap_object *object,
                            struct string_contents *contents);

    // This visits a collection's entries, and counts them. It leaves the count unknown for any
    // other object. `visit` is NULL when only the count is wanted.
    struct error *(*entries)(void *instance, struct heap *heap, const struct heap_object *object,
                             entry_visitor *visit, void *context, struct cell *count);

    // This leaves the summary as it is for an object whose fields say all that there is to say.
    struct error *(*summarise)(void *instance, struct heap *heap, const struct heap_object *object,
                               struct object_summary *summary);

    // This appends the method that a delegate or a lambda calls, and nothing for any other object.
    struct error *(*callback_method)(void *instance, struct heap *heap,
                                     const struct heap_object *object, struct text *method);

    // This visits the static fields of every loaded type.
    struct error *(*statics)(void *instance, static_visitor *visit, void *context,
                             struct partial *partial);

    // This visits each thread static once for every thread that has made room for it. It is called
    // only if `statics` has given one that is `per_thread`.
    struct error *(*thread_statics)(void *instance, static_visitor *visit, void *context,
                                    struct partial *partial);

    // This visits the name of each type that the program has, whether or not it has objects. A name
    // may come more than once.
    struct error *(*type_names)(void *instance, name_visitor *visit, void *context,
                                struct partial *partial);

    // This visits the names of a type's base classes and interfaces, in any order.
    struct error *(*supertypes)(void *instance, const struct heap_type *type, name_visitor *visit,
                                void *context);

    // This says where a type's code comes from. Without it, `leaks` takes no type for the program's
    // own but those that `--own` names.
    struct error *(*type_origin)(void *instance, const struct heap_type *type,
                                 struct type_origin *origin);

    // This visits each class loader or load context. The addresses are those of `type_origin`.
    struct error *(*loaders)(void *instance, struct heap *heap, loader_visitor *visit,
                             void *context, struct partial *partial);

    // This writes the heap in the format of the runtime's own tools, and counts what it has
    // written.
    struct error *(*export_heap)(void *instance, struct heap *heap, struct heap_export *job,
                                 struct partial *partial);

    const struct library_rule *library_rules;

    // This gives a trace the references of an object that its type cannot list, and that `roots`
    // gives as dependent ones. One that may be stale is weak.
    struct error *(*unlisted_references)(void *instance, struct heap *heap,
                                         const struct heap_object *object, reference_visitor *visit,
                                         void *context);

    // This visits each type that has objects, with their sums. A heap whose source is
    // OBJECTS_INDEXED must have it.
    struct error *(*count_objects)(void *instance, count_visitor *visit, void *context);
};

// The rest of this header reads objects by way of those hooks, with core's checks.

// Where the runtime has no names, the shape's fields are its references, named by their offsets.
struct error *object_shape(struct heap *heap, const struct heap_object *object,
                           const struct object_shape **shape) MUST_CHECK;

// This gives the object's fields, as a record in memory.
struct error *object_fields(struct heap *heap, const struct heap_object *object,
                            struct value *record) MUST_CHECK;

// This says whether the object's class has this name, or inherits from one that has. That is
// unknown, and so false, where fields have no names. The object's type may be NULL.
bool object_is_a(struct heap *heap, const struct heap_object *object, const char *class);

// This reads a field that this class declares, though a subclass may hide it. It fails with
// ERROR_NOT_FOUND if the object has no such class, or the class no such field.
struct error *object_inherited_field(struct heap *heap, const struct heap_object *object,
                                     const char *class, const char *name, uint64_t *bits)
    MUST_CHECK;

// These fail with ERROR_NOT_FOUND if there is no such field. A property's name finds its backing
// field.
struct error *object_field(struct heap *heap, const struct heap_object *object, const char *name,
                           struct value *value) MUST_CHECK;

struct error *object_field_bits(struct heap *heap, const struct heap_object *object,
                                const char *name, uint64_t *bits) MUST_CHECK;

// This reads the object that a field refers to. Its type is NULL if the field is null.
struct error *object_follow(struct heap *heap, const struct heap_object *object, const char *name,
                            struct heap_object *referenced) MUST_CHECK;

struct array_contents {
    const struct type *element; // It is NULL if the object is not an array.
    uint64_t address;
    uint64_t stride;
    uint64_t length; // The length counts the elements of all dimensions.
};

struct error *object_array(struct heap *heap, const struct heap_object *object,
                           struct array_contents *array) MUST_CHECK;

static inline struct value array_element(const struct array_contents *array, uint64_t index)
{
    return value_at(array->element, array->address + index * array->stride);
}

// The address of the contents is 0 if the object is not a string.
struct error *object_string(struct heap *heap, const struct heap_object *object,
                            struct string_contents *contents) MUST_CHECK;

// This appends up to `limit` units as UTF-8: escaped for `quote`, or as they are if that is 0.
struct error *string_append(struct heap *heap, const struct string_contents *contents,
                            uint64_t limit, char quote, struct text *text) MUST_CHECK;

// This does the same, without quotes, for the string at an address.
struct error *string_append_at(struct heap *heap, uint64_t address, uint64_t limit,
                               struct text *text) MUST_CHECK;

// The count is unknown if the object is not a collection that the runtime can show by content.
struct error *object_entries(struct heap *heap, const struct heap_object *object,
                             entry_visitor *visit, void *context, struct cell *count) MUST_CHECK;

// This offset stands for a link that is in no slot, where the object is the key of a dependent
// root.
#define DEPENDENT_LINK UINT64_MAX

// This appends the name of the slot at the offset: "Customer", "[7]" or "[7].value".
struct error *object_append_link(struct heap *heap, const struct heap_object *object,
                                 uint64_t offset, struct text *text) MUST_CHECK;

// This appends ".member" for each structure down to the reference at the offset. `found` is false,
// and nothing is appended, if the type has no reference there.
struct error *type_append_reference_path(const struct type *type, uint64_t offset,
                                         struct text *text, bool *found) MUST_CHECK;

// This finds the first static field of that owner and name. The value is unknown if there is none.
struct error *program_find_static(struct program *program, const char *owner, const char *name,
                                  struct value *value) MUST_CHECK;
