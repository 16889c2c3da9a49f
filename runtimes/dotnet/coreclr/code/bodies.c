#include "runtimes/dotnet/coreclr/code/bodies.h"

#include "runtimes/dotnet/coreclr/code/code.h"
#include "runtimes/dotnet/coreclr/code/method_names.h"
#include "runtimes/dotnet/coreclr/types/types.h"
#include "runtimes/dotnet/coreclr/vm/image.h"

typedef VECTOR(struct managed_code) body_vector;

struct body_search {
    struct coreclr *clr;
    const char *name;
    body_vector *bodies;
};

// A later body replaces a precompiled one, and an earlier one of its own heap. Nothing tells the
// order of bodies in different heaps, so each of those is kept.
static struct error *match_body(void *context, uint64_t method, uint64_t start)
{
    const struct body_search *search = context;
    const struct function_name *named = NULL;
    struct managed_code code;
    bool is_no_entry = false;
    TRY(error_keep_fatal(clr_name_method(search->clr, method, &named)));
    if (!named || !named->name || !method_is_called(named->name, search->name))
        return NULL;
    TRY(clr_code_at(search->clr, start, &code));
    if (code.header)
        TRY(search->clr->processor->continues_a_loop(image_memory(search->clr), code.base,
                                                     code.function, &is_no_entry));
    if (is_no_entry || !code.method)
        return NULL;
    vector_each (body, search->bodies) {
        if (body->method == code.method && (!body->header || body->base == code.base)) {
            *body = code;
            return NULL;
        }
    }
    return vector_push(search->bodies, code);
}

struct error *clr_find_function(void *instance, const char *name, uint64_t *start)
{
    AUTO_VECTOR body_vector bodies = {0};
    TRY(clr_each_body(instance, match_body, &(struct body_search){instance, name, &bodies}));
    *start = 0;
    vector_each (body, &bodies) {
        if (body->method == bodies.items[0].method)
            *start = body->start;
    }
    return NULL;
}

static struct error *count_without_code(struct coreclr *clr, const body_vector *bodies,
                                        size_t *count)
{
    AUTO_MAP struct map rows = {0};
    struct clr_method method = {0};
    vector_each (body, bodies) {
        TRY(clr_method_read(clr, body->method, &method));
        TRY(map_put(&rows, method.row, clr));
    }
    if (!method.owner || !method.owner->assembly)
        return NULL;
    const struct ecma *metadata = &method.owner->assembly->metadata;
    size_t declared =
        ecma_count_overloads(metadata, method.owner->row, ecma_method_name(metadata, method.row));
    *count = declared - min_u64(declared, rows.count);
    return NULL;
}

struct error *clr_function_bodies(void *instance, const char *name, address_visitor *visit,
                                  void *context, struct text *missed)
{
    AUTO_VECTOR body_vector bodies = {0};
    size_t without_code = 0;
    TRY(clr_each_body(instance, match_body, &(struct body_search){instance, name, &bodies}));
    if (bodies.count == 0)
        return NULL;
    TRY(count_without_code(instance, &bodies, &without_code));
    text_append(missed, "it will miss ");
    if (without_code > 0)
        text_format(missed, "%zu %s not run yet, ", without_code,
                    without_code == 1 ? "overload that has" : "overloads that have");
    text_append(missed, "calls that were inlined, and all calls once the runtime compiles the "
                        "method again, which DOTNET_TieredCompilation=0 prevents");
    vector_each (body, &bodies)
        TRY(visit(context, body->start));
    return NULL;
}
