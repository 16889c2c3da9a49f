#include "runtimes/hotspot/frames/names.h"

#include "runtimes/hotspot/frames/links.h"
#include "runtimes/hotspot/frames/rows.h"
#include "runtimes/hotspot/vm/methods.h"

struct error *java_name_function(void *instance, uint64_t address, const struct symbol *symbol,
                                 struct function_name *function)
{
    (void)symbol;
    struct hotspot *jvm = instance;
    const struct code_point *point;
    const struct java_method *method;
    TRY(code_point_find(jvm, address, &point));
    if (point->blob->kind != CODE_COMPILED || point->name) {
        *function = (struct function_name){
            .is_stub = point->name != NULL, .name = point->name, .start = point->start};
        return NULL;
    }
    if (address < point->blob->start || address >= point->blob->end)
        return NULL;
    TRY(method_find_record(jvm, point->blob->method, &method));
    *function = (struct function_name){.is_managed = true,
                                       .name = method->name,
                                       .start = point->start,
                                       .is_library = method->is_library};
    return NULL;
}

// A sample lands after the instruction that took the time, as a return address does after its call.
// So in both cases the place that counts is the first that is not before the address.
static struct error *read_compiled(struct hotspot *jvm, const struct code_point *point,
                                   const struct physical_frame *frame, struct source_chain *chain)
{
    const struct code_blob *blob = point->blob;
    uint64_t address = frame->address;
    struct code_scopes scopes;
    if (point->is_deoptimised && frame->is_parked)
        address = frame->place;
    else if (!point->has_place &&
             (address <= blob->frame_complete || jvm->processor->is_in_epilogue(jvm, address)))
        return NULL;
    TRY(code_scopes_near(jvm, blob, address, &scopes));
    if (!scopes.is_exact && !code_has_all_places(jvm))
        chain->approximation = "Inlined methods and lines are exact only with "
                               "-XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints.";
    for (; chain->count < scopes.count; chain->count++) {
        const struct code_scope *scope = &scopes.items[chain->count];
        TRY(method_source(jvm, scope->method, scope->position, &chain->positions[chain->count]));
    }
    return NULL;
}

static struct error *read_interpreted(struct hotspot *jvm, const struct code_point *point,
                                      const struct physical_frame *frame,
                                      struct source_chain *chain)
{
    struct frame_link link = {.method = frame->registers.values[PARKED_METHOD],
                              .bytecode = frame->place};
    const struct java_method *method;
    if (!frame->is_parked)
        TRY(link_find(jvm, point, frame, &link));
    if (!link.method)
        return NULL;
    TRY(method_find_record(jvm, link.method, &method));
    // A running frame has its place in a register, unless it needs that for a call.
    uint64_t running = frame->registers.values[jvm->processor->instruction_register];
    if (!frame->is_return_address && running >= method->bytecode.start &&
        running < method->bytecode.end)
        link.bytecode = running;
    chain->count = 1;
    return method_source(jvm, link.method,
                         link.bytecode ? link.bytecode - method->bytecode.start : 0,
                         chain->positions);
}

struct error *java_frame_sources(void *instance, const struct physical_frame *frame,
                                 struct source_chain *chain)
{
    struct hotspot *jvm = instance;
    const struct code_point *point;
    TRY(code_point_find(jvm, frame->address, &point));
    // The stub to which a resumed virtual thread returns stands for the method that entered it.
    if (frame->has_mounted && point->blob->kind == CODE_STUB) {
        uint64_t entry;
        TRY(layout_read_word(&jvm->layout, JVM_CONTINUATION_RETURN, 0, &entry));
        TRY(code_point_find(jvm, entry, &point));
        chain->count = 1;
        return method_source(jvm, point->blob->method, 0, chain->positions);
    }
    if (point->blob->kind == CODE_COMPILED)
        return read_compiled(jvm, point, frame, chain);
    return point->blob->kind == CODE_INTERPRETER ? read_interpreted(jvm, point, frame, chain)
                                                 : NULL;
}
