#include "runtimes/hotspot/stack_maps/frame_roots.h"

#include <inttypes.h>

#include "runtimes/hotspot/concurrent/z_references.h"
#include "runtimes/hotspot/stack_maps/instructions.h"
#include "runtimes/hotspot/stack_maps/interpreter_maps.h"
#include "runtimes/hotspot/stack_maps/rows.h"
#include "runtimes/hotspot/vm/classes.h"
#include "runtimes/hotspot/vm/methods.h"

enum {
    MOST_FRAME_WORDS = 1 << 18,
};

struct interpreted_site {
    uint64_t method;
    const char *name;
    bool can_unload;
    uint64_t mirror; // It is read only where the frame has none.
    bool has_map;
    struct interpreter_map map;
};

struct stack_maps {
    struct arena arena;
    struct map code_sites;
    struct map interpreted_sites; // They go by their instruction's address.
};

void stack_maps_forget(struct hotspot *jvm)
{
    if (!jvm->stack_maps)
        return;
    map_deinit(&jvm->stack_maps->code_sites);
    map_deinit(&jvm->stack_maps->interpreted_sites);
    arena_deinit(&jvm->stack_maps->arena);
    free(jvm->stack_maps);
    jvm->stack_maps = NULL;
}

static struct error *has_no_map(const struct java_frame *frame)
{
    return error_create(ERROR_NOT_FOUND, "the frame at 0x%" PRIx64 " has no map",
                        frame->stack_pointer);
}

struct error *code_site_find(struct hotspot *jvm, uint64_t address, const struct code_site **result)
{
    if (!jvm->stack_maps)
        jvm->stack_maps = ALLOCATED(calloc(1, sizeof(*jvm->stack_maps)));
    struct stack_maps *maps = jvm->stack_maps;
    *result = map_get(&maps->code_sites, address);
    if (*result)
        return NULL;
    struct code_site *site = ALLOCATED(arena_new(&maps->arena, struct code_site, 1));
    TRY(code_blob_at(jvm, address, &site->blob));
    if (site->blob.kind == CODE_COMPILED)
        TRY(code_is_deoptimised(jvm, &site->blob, address, &site->is_deoptimised));
    if (site->blob.kind == CODE_COMPILED || site->blob.kind == CODE_STUB) {
        struct error *error = oop_map_read(jvm, &maps->arena, &site->blob, address, &site->map);
        site->has_map = !error;
        TRY(error_keep_fatal(error));
    }
    *result = site;
    return map_put(&maps->code_sites, address, site);
}

static struct error *find_interpreted_site(struct hotspot *jvm, uint64_t method,
                                           uint64_t instruction,
                                           const struct interpreted_site **result)
{
    struct stack_maps *maps = jvm->stack_maps;
    uint64_t key = instruction ? instruction : method;
    *result = map_get(&maps->interpreted_sites, key);
    if (*result && (*result)->method == method)
        return NULL;
    const struct java_method *record;
    TRY(method_find_record(jvm, method, &record));
    struct interpreted_site *site = ALLOCATED(arena_new(&maps->arena, struct interpreted_site, 1));
    *site = (struct interpreted_site){.method = method, .name = record->name};
    TRY(class_can_unload(jvm, record->holder, &site->can_unload));
    if (site->can_unload && jvm->traits.frames_lack_mirror)
        TRY(class_follow(jvm, record->holder, LINK_MIRROR, &site->mirror));
    struct error *error =
        interpreter_map_compute(jvm, &maps->arena, method, instruction, &site->map);
    site->has_map = !error;
    TRY(error_keep_fatal(error));
    *result = site;
    return map_put(&maps->interpreted_sites, key, site);
}

static struct error *read_bits(const struct frame_reader *reader, uint64_t address, size_t size,
                               uint64_t *bits)
{
    const uint8_t *bytes = reader->window ? window_at(reader->window, address, size) : NULL;
    if (!bytes)
        return target_read_unsigned(reader->jvm->target, address, size, bits);
    *bits = size == sizeof(uint32_t) ? load_u32(bytes) : load_u64(bytes);
    return NULL;
}

struct error *frame_read_word(const struct frame_reader *reader, uint64_t address, uint64_t *word)
{
    return read_bits(reader, address, sizeof(*word), word);
}

static uint64_t word_at(uint64_t base, int64_t index)
{
    return base + (uint64_t)index * sizeof(uint64_t);
}

// In a chunk, and version by version on the stack too, these are counts of words from the frame
// pointer. No address is as small as those.
struct error *frame_read_address(const struct frame_reader *reader, uint64_t frame_pointer,
                                 enum frame_part which, uint64_t *address)
{
    TRY(frame_read_word(reader, frame_slot(reader->jvm, frame_pointer, which), address));
    int64_t words = (int64_t)*address;
    if (words && words > -MOST_FRAME_WORDS && words < MOST_FRAME_WORDS)
        *address = word_at(frame_pointer, words);
    return NULL;
}

static uint64_t decode(const struct frame_reader *reader, uint64_t bits, bool is_narrow)
{
    return is_narrow ? reference_decode(reader->jvm->format.references, (uint32_t)bits) : bits;
}

static struct error *visit_slot(const struct frame_reader *reader, uint64_t slot, bool is_narrow,
                                const char *method)
{
    uint64_t bits;
    is_narrow |= reader->is_compressed;
    TRY(read_bits(reader, slot, is_narrow ? sizeof(uint32_t) : sizeof(uint64_t), &bits));
    return reader->visit(reader->context, decode(reader, bits, is_narrow), slot, method);
}

static struct error *visit_operands(const struct frame_reader *reader,
                                    const struct interpreted_site *site,
                                    const struct java_frame *frame, uint64_t base)
{
    const struct interpreter_map *map = &site->map;
    uint32_t count = map->operands - (frame->calls_java ? map->arguments : 0);
    for (uint32_t i = 0; i < count; i++) {
        // The instruction may have popped some already, and an exception empties the stack.
        uint64_t slot = word_at(base, -1 - (int64_t)i);
        if (slot >= frame->stack_pointer && map->slots[map->locals + i] == SLOT_REFERENCE)
            TRY(visit_slot(reader, slot, false, site->name));
    }
    return NULL;
}

static struct error *visit_monitors(const struct frame_reader *reader, uint64_t start, uint64_t end,
                                    const char *method)
{
    uint64_t size;
    uint64_t object;
    TRY(layout_get(&reader->jvm->layout, JVM_FRAME_MONITOR_SIZE, &size));
    TRY(layout_get(&reader->jvm->layout, JVM_FRAME_MONITOR_OBJECT, &object));
    for (uint64_t offset = 0; offset < end - start; offset += max_u64(size, 1))
        TRY(visit_slot(reader, start + offset + object, false, method));
    return NULL;
}

static struct error *visit_interpreted(const struct frame_reader *reader,
                                       const struct java_frame *frame)
{
    uint64_t base = frame->frame_pointer;
    uint64_t method;
    uint64_t instruction;
    uint64_t locals;
    uint64_t monitors;
    const struct interpreted_site *site;
    TRY(frame_read_word(reader, frame_slot(reader->jvm, base, FRAME_METHOD), &method));
    TRY(frame_read_word(reader, frame_slot(reader->jvm, base, FRAME_INSTRUCTION), &instruction));
    TRY(frame_read_address(reader, base, FRAME_FIRST_LOCAL, &locals));
    TRY(frame_read_address(reader, base, FRAME_LAST_MONITOR, &monitors));
    TRY(find_interpreted_site(reader->jvm, method, instruction, &site));
    uint64_t monitors_end = frame_slot(reader->jvm, base, FRAME_LAST_MONITOR);
    if (!site->has_map || monitors_end - monitors > MOST_FRAME_WORDS ||
        locals - base > MOST_FRAME_WORDS * sizeof(uint64_t))
        return has_no_map(frame);

    for (uint32_t i = 0; i < site->map.locals; i++) {
        if (site->map.slots[i] == SLOT_REFERENCE)
            TRY(visit_slot(reader, word_at(locals, -(int64_t)i), false, site->name));
    }
    TRY(visit_monitors(reader, monitors, monitors_end, site->name));
    if (site->map.is_native) {
        uint64_t words;
        TRY(layout_get(&reader->jvm->layout, JVM_NATIVE_RESULT, &words));
        TRY(visit_slot(reader, word_at(base, (int64_t)words), false, site->name));
    }
    if (site->mirror)
        TRY(reader->visit(reader->context, site->mirror, 0, site->name));
    else if (site->can_unload)
        TRY(visit_slot(reader, frame_slot(reader->jvm, base, FRAME_MIRROR), false, site->name));
    return visit_operands(reader, site, frame, monitors);
}

// A call preserves the frame pointer alone, unless it goes to a stub that saves the others.
static struct error *visit_register(const struct frame_reader *reader,
                                    const struct java_frame *frame, const struct oop_entry *entry)
{
    bool is_narrow = entry->kind == OOP_NARROW;
    if (entry->location.number == reader->jvm->processor->frame_pointer_location)
        return reader->visit(
            reader->context,
            decode(reader, frame->frame_pointer, is_narrow || reader->is_compressed),
            frame->frame_pointer_slot, entry->method);
    for (size_t i = 0; frame->stub_map && i < frame->stub_map->count; i++) {
        const struct oop_entry *saved = &frame->stub_map->entries[i];
        uint64_t offset = (uint64_t)saved->location.number * LOCATION_SIZE;
        if (saved->kind == OOP_SAVED_REGISTER && !saved->location.is_register &&
            saved->saved_register == entry->location.number)
            return visit_slot(reader, frame->stub_stack_pointer + offset, is_narrow, entry->method);
    }
    return has_no_map(frame);
}

static struct error *visit_compiled(const struct frame_reader *reader, const struct oop_map *map,
                                    const struct java_frame *frame)
{
    for (size_t i = 0; i < map->count; i++) {
        const struct oop_entry *entry = &map->entries[i];
        uint64_t slot = frame->stack_pointer + (uint64_t)entry->location.number * LOCATION_SIZE;
        if (entry->kind != OOP_WIDE && entry->kind != OOP_NARROW)
            continue;
        if (entry->location.is_register)
            TRY(visit_register(reader, frame, entry));
        else
            TRY(visit_slot(reader, slot, entry->kind == OOP_NARROW, entry->method));
    }
    for (size_t i = 0; i < map->keeper_count; i++)
        TRY(reader->visit(reader->context, z_make_current(reader->jvm, map->keepers[i]), 0, NULL));
    return NULL;
}

struct error *frame_each_reference(const struct frame_reader *reader, const struct code_site *site,
                                   const struct java_frame *frame)
{
    if (site->blob.kind == CODE_INTERPRETER)
        return visit_interpreted(reader, frame);
    if (site->is_deoptimised) {
        uint64_t address;
        TRY(code_original_address(reader->jvm, &site->blob, frame->stack_pointer, &address));
        TRY(code_site_find(reader->jvm, address, &site));
    }
    return site->has_map ? visit_compiled(reader, &site->map, frame) : has_no_map(frame);
}
