#include "runtimes/hotspot/code/bodies.h"

#include "runtimes/hotspot/code/code.h"
#include "runtimes/hotspot/code/rows.h"
#include "runtimes/hotspot/vm/classes.h"
#include "runtimes/hotspot/vm/methods.h"

struct body {
    uint64_t start;
    uint64_t entry; // Every call passes it, once any check of the receiver's class is done.
};

struct body_search {
    struct hotspot *jvm;
    const char *name;
    VECTOR(struct body) bodies;
    size_t interpreted;
};

static void body_search_deinit(struct body_search *search)
{
    vector_deinit(&search->bodies);
}

// JDK 17 and 21 keep a pointer to the entry where later ones keep an offset.
static struct error *read_body(struct hotspot *jvm, uint64_t code, struct body *body)
{
    struct code_blob blob;
    TRY(code_blob_at(jvm, code, &blob));
    body->start = blob.start;
    if (!error_consume(layout_get(&jvm->layout, JVM_COMPILED_ENTRY, &body->entry)))
        return layout_read_word(&jvm->layout, JVM_COMPILED_ENTRY, code, &body->entry);
    TRY(layout_read(&jvm->layout, JVM_COMPILED_ENTRY_OFFSET, code, sizeof(uint16_t), &body->entry));
    body->entry += blob.start;
    return NULL;
}

static struct error *match_method(void *context, uint64_t address)
{
    struct body_search *search = context;
    const struct java_method *method;
    struct body body;
    uint64_t code;
    TRY(method_find_record(search->jvm, address, &method));
    if (!string_equal(method->name, search->name))
        return NULL;
    TRY(layout_read_word(&search->jvm->layout, JVM_METHOD_CODE, address, &code));
    search->interpreted += code == 0;
    if (!code)
        return NULL;
    TRY(read_body(search->jvm, code, &body));
    return vector_push(&search->bodies, body);
}

// Several loaders may each have a class of the name.
static struct error *match_class(void *context, uint64_t address)
{
    struct body_search *search = context;
    struct java_class *class = NULL;
    TRY(error_keep_fatal(class_find(search->jvm, address, &class)));
    if (!class || class->layout < 0 || !string_starts_with(search->name, class->name) ||
        search->name[strlen(class->name)] != '.')
        return NULL;
    return class_each_method(search->jvm, address, match_method, search);
}

struct error *java_find_function(void *instance, const char *name, uint64_t *start)
{
    CLEANUP(body_search_deinit) struct body_search search = {.jvm = instance, .name = name};
    TRY(error_keep_fatal(classes_each(instance, match_class, &search)));
    *start = search.bodies.count > 0 ? search.bodies.items[0].start : 0;
    const char *dot = strrchr(name, '.');
    if (*start || search.interpreted == 0 || !dot)
        return NULL;
    return error_create(ERROR_NOT_FOUND,
                        "%s has no machine code of its own: it is interpreted, or compiled only "
                        "into its callers or for a running loop; with "
                        "-XX:CompileCommand=dontinline,%.*s::%s it gets some once it is hot",
                        name, (int)(dot - name), name, dot + 1);
}

struct error *java_function_bodies(void *instance, const char *name, address_visitor *visit,
                                   void *context, struct text *missed)
{
    CLEANUP(body_search_deinit) struct body_search search = {.jvm = instance, .name = name};
    TRY(classes_each(instance, match_class, &search));
    text_append(missed, "it will miss ");
    if (search.interpreted > 0)
        text_format(missed, "%zu %s interpreted, ", search.interpreted,
                    search.interpreted == 1 ? "overload that is" : "overloads that are");
    text_append(missed, "calls that were inlined, and all calls once the JVM compiles the method "
                        "again or gives up its code");
    vector_each (body, &search.bodies)
        TRY(visit(context, body->entry));
    return NULL;
}
