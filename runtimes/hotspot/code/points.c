#include "runtimes/hotspot/code/points.h"

#include "runtimes/hotspot/code/rows.h"
#include "runtimes/hotspot/code/stub_names.h"
#include "runtimes/hotspot/vm/flags.h"

// A sample is about this old when it is read, so checking more often would gain nothing.
#define LIFETIME_NS (50 * NS_PER_MS)

enum {
    MOST_POINTS = 1 << 17
};

struct known_blob {
    struct code_blob blob;
    uint64_t identity; // It is the number of a compilation, or the address of a stub's name.
    uint64_t serial;
    uint64_t checked_ns;
};

struct known_point {
    struct code_point point;
    struct known_blob *owner;
};

struct code_points {
    struct arena arena;
    struct map points;
    struct map blobs;
    uint64_t serials;
    struct stub_names stubs;
    struct cell has_all_places;
};

static void forget_points(struct code_points *points)
{
    map_deinit(&points->points);
    map_deinit(&points->blobs);
    arena_deinit(&points->arena);
}

void code_points_trim(struct hotspot *jvm)
{
    struct code_points *points = jvm->code_points;
    if (points && points->points.count + points->blobs.count > MOST_POINTS)
        forget_points(points);
}

void code_points_destroy(struct code_points *points)
{
    if (!points)
        return;
    forget_points(points);
    stub_names_deinit(&points->stubs);
    free(points);
}

static struct error *read_identity(struct hotspot *jvm, const struct code_blob *blob,
                                   uint64_t *identity)
{
    uint64_t number = 0;
    TRY(layout_read_word(&jvm->layout, JVM_BLOB_NAME, blob->address, identity));
    if (blob->kind == CODE_COMPILED)
        TRY(layout_read(&jvm->layout, JVM_COMPILED_ID, blob->address, sizeof(int32_t), &number));
    *identity += hash_number(number);
    return NULL;
}

// A freed blob may keep its header, so the heap's map is asked first. The result is NULL if no blob
// has the address.
static struct error *find_blob(struct hotspot *jvm, uint64_t address, struct known_blob **result)
{
    struct code_points *points = jvm->code_points;
    struct known_blob found = {.checked_ns = monotonic_ns()};
    uint64_t start;
    TRY(code_locate(jvm, address, &start));
    struct known_blob *known = *result = start ? map_get(&points->blobs, start) : NULL;
    if (known)
        TRY(read_identity(jvm, &known->blob, &found.identity));
    if (known && known->identity == found.identity)
        known->checked_ns = found.checked_ns;
    if (!start || (known && known->identity == found.identity))
        return NULL;
    TRY(code_blob_at(jvm, address, &found.blob));
    TRY(read_identity(jvm, &found.blob, &found.identity));
    found.serial = ++points->serials;
    *result = ALLOCATED(arena_copy(&points->arena, &found, 1, sizeof(found)));
    return map_put(&points->blobs, start, *result);
}

static struct error *describe_point(struct hotspot *jvm, uint64_t address, struct code_point *point)
{
    const struct code_blob *blob = point->blob;
    point->start = blob->start;
    point->follows_call = jvm->processor->follows_call(jvm, address);
    if (blob->kind != CODE_COMPILED)
        return stub_names_find(jvm, &jvm->code_points->stubs, blob, address, &point->name,
                               &point->start);
    uint64_t stubs;
    uint64_t handlers;
    TRY(layout_read(&jvm->layout, JVM_COMPILED_STUBS, blob->address, sizeof(int32_t), &stubs));
    TRY(layout_read(&jvm->layout, JVM_COMPILED_HANDLERS, blob->address, sizeof(int32_t),
                    &handlers));
    // A call of an interpreted method passes through a stub at the end of its caller's code.
    if (address >= blob->address + stubs &&
        (int32_t)(address - blob->address) < (int32_t)handlers) {
        point->name = "call of the interpreter";
        point->start = blob->address + stubs;
    }
    TRY(code_is_deoptimised(jvm, blob, address, &point->is_deoptimised));
    return code_has_place(jvm, blob, address, &point->has_place);
}

struct error *code_point_find(struct hotspot *jvm, uint64_t address,
                              const struct code_point **result)
{
    static const struct code_blob no_blob;
    static const struct code_point no_point = {.blob = &no_blob};
    if (!jvm->code_points)
        jvm->code_points = ALLOCATED(calloc(1, sizeof(*jvm->code_points)));
    struct code_points *points = jvm->code_points;
    struct known_point *known = map_get(&points->points, address);
    struct known_blob *owner = known ? known->owner : NULL;
    *result = &no_point;
    if (!known && modules_at(program_modules(jvm->program), address))
        return NULL;
    if (!owner || !jvm_is_fresh(jvm, owner->checked_ns, LIFETIME_NS))
        TRY(find_blob(jvm, address, &owner));
    if (!owner)
        return NULL;
    if (!known || known->owner != owner) {
        struct known_point found = {{.blob = &owner->blob, .serial = owner->serial}, owner};
        TRY(describe_point(jvm, address, &found.point));
        known = ALLOCATED(arena_copy(&points->arena, &found, 1, sizeof(found)));
        TRY(map_put(&points->points, address, known));
    }
    *result = &known->point;
    return NULL;
}

static struct error *match_flag(void *context, const struct named_cell *setting)
{
    if (!string_equal(setting->name, "DebugNonSafepoints"))
        return NULL;
    *(struct cell *)context = setting->cell;
    return error_stop();
}

bool code_has_all_places(struct hotspot *jvm)
{
    struct cell *flag = &jvm->code_points->has_all_places;
    if (flag->kind == CELL_UNKNOWN) {
        *flag = cell_bool(false);
        error_consume(flags_each(jvm, match_flag, flag));
    }
    return flag->bits;
}
