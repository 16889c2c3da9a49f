#include "runtimes/hotspot/stack_maps/oop_maps.h"

#include <inttypes.h>

#include "runtimes/hotspot/code/rows.h"
#include "runtimes/hotspot/stack_maps/rows.h"
#include "runtimes/hotspot/vm/classes.h"
#include "runtimes/hotspot/vm/methods.h"

enum {
    MOST_MAPS = 1 << 20,
    MOST_ENTRIES = 1 << 14,
    MOST_CONSTANTS = 1 << 16,
    LONGEST_ENTRY = 10,

    // A scope lists its values, each as a code and up to two numbers.
    LONGEST_VALUES = 1 << 12,
    VALUE_LOCATION = 0,
    VALUE_IN_REGISTER = 0x10,
    VALUE_NUMBER_SHIFT = 5,
};

struct map_pair {
    uint32_t code_offset;
    uint32_t map_offset;
};

static struct error *has_no_map(uint64_t address)
{
    return error_create(ERROR_NOT_FOUND, "the code at 0x%" PRIx64 " has no map", address);
}

static struct error *find_mutable_map(struct hotspot *jvm, uint64_t set, uint64_t count,
                                      uint64_t wanted, uint64_t *map)
{
    uint64_t array;
    TRY(layout_read_word(&jvm->layout, JVM_MAPS_ARRAY, set, &array));
    for (uint64_t i = 0; i < count; i++) {
        uint64_t place;
        TRY(target_read_word(jvm->target, array + i * sizeof(*map), map));
        TRY(layout_read(&jvm->layout, JVM_MAP_PLACE, *map, sizeof(int32_t), &place));
        if (place == wanted)
            return NULL;
    }
    *map = 0;
    return NULL;
}

static struct error *find_map(struct hotspot *jvm, const struct code_blob *blob, uint64_t address,
                              uint64_t *map)
{
    struct layout *layout = &jvm->layout;
    uint64_t set;
    uint64_t count;
    uint64_t header;
    TRY(layout_read_word(layout, JVM_BLOB_MAPS, blob->address, &set));
    if (!set)
        return has_no_map(address);
    TRY(layout_read(layout, JVM_MAPS_COUNT, set, sizeof(int32_t), &count));
    if (count == 0 || count > MOST_MAPS)
        return has_no_map(address);
    if (jvm->traits.has_mutable_maps) {
        TRY(find_mutable_map(jvm, set, count, address - blob->start, map));
        return *map ? NULL : has_no_map(address);
    }
    TRY(layout_get(layout, JVM_MAPS_SIZE, &header));
    AUTO_WINDOW struct window window = {0};
    uint64_t size = count * sizeof(struct map_pair);
    TRY(target_span(jvm->target, set + header, size, &window));
    for (uint64_t i = 0; i < count; i++) {
        struct map_pair pair;
        memcpy(&pair, window.bytes.data + i * sizeof(pair), sizeof(pair));
        *map = set + header + size + pair.map_offset;
        if (pair.code_offset == address - blob->start)
            return NULL;
    }
    return has_no_map(address);
}

static struct error *find_entries(struct hotspot *jvm, uint64_t map, uint64_t *entries)
{
    if (jvm->traits.has_mutable_maps)
        return layout_read_word(&jvm->layout, JVM_MAP_DATA, map, entries);
    TRY(layout_get(&jvm->layout, JVM_MAP_SIZE, entries));
    *entries += map;
    return NULL;
}

static struct error *read_kind(struct hotspot *jvm, uint64_t bits, enum oop_kind *kind)
{
    static const size_t rows[] = {[OOP_WIDE] = JVM_ENTRY_WIDE,
                                  [OOP_NARROW] = JVM_ENTRY_NARROW,
                                  [OOP_SAVED_REGISTER] = JVM_ENTRY_SAVED,
                                  [OOP_DERIVED] = JVM_ENTRY_DERIVED};
    for (*kind = OOP_WIDE; *kind < OOP_OTHER; ++*kind) {
        uint64_t known;
        TRY(layout_get(&jvm->layout, rows[*kind], &known));
        if (bits == known)
            break;
    }
    return NULL;
}

static struct error *read_entries(struct hotspot *jvm, struct arena *arena, uint64_t address,
                                  struct oop_map *map)
{
    uint64_t count;
    uint64_t entries;
    uint64_t kind_bits;
    uint64_t first_slot;
    TRY(layout_read(&jvm->layout, JVM_MAP_COUNT, address, sizeof(int32_t), &count));
    TRY(find_entries(jvm, address, &entries));
    TRY(layout_get(&jvm->layout, JVM_ENTRY_KIND_BITS, &kind_bits));
    TRY(layout_read_word(&jvm->layout, JVM_FIRST_SLOT, 0, &first_slot));
    if (count > MOST_ENTRIES || kind_bits > CHAR_BIT)
        return has_no_map(address);
    AUTO_WINDOW struct window window = {0};
    TRY(window_reserve(&window, (count + 1) * LONGEST_ENTRY));
    size_t size = target_read_some(jvm->target, entries, count * LONGEST_ENTRY, window.buffer);
    struct cursor stream = cursor_at((struct bytes){window.buffer, size}, 0);
    map->entries = ALLOCATED(arena_new(arena, struct oop_entry, count + 1));
    for (; map->count < count; map->count++) {
        struct oop_entry *entry = &map->entries[map->count];
        // The JVM writes a short, so the farthest slots come with their sign extended.
        uint16_t bits = (uint16_t)unsigned5_take(jvm, &stream);
        uint32_t number = (uint32_t)bits >> kind_bits;
        TRY(read_kind(jvm, zero_extend(bits, (unsigned)kind_bits), &entry->kind));
        entry->location = number < first_slot
                              ? (struct oop_location){number, true}
                              : (struct oop_location){number - (uint32_t)first_slot, false};
        if (entry->kind == OOP_SAVED_REGISTER || entry->kind == OOP_DERIVED)
            entry->saved_register = unsigned5_take(jvm, &stream);
    }
    return stream.overrun ? has_no_map(address) : NULL;
}

// This names the entries that are in one of a scope's lists of values. An unknown code ends the
// list.
static void name_entries(struct hotspot *jvm, uint64_t values, const char *method,
                         struct oop_map *map)
{
    // The codes are for a location, an int, an object, a long, a double, and in sixth place the id
    // of an object that was never allocated.
    static const uint8_t numbers_by_code[] = {1, 1, 1, 2, 2, 0, 1};
    uint8_t bytes[LONGEST_VALUES];
    size_t size = values ? target_read_some(jvm->target, values, sizeof(bytes), bytes) : 0;
    struct cursor stream = cursor_at((struct bytes){bytes, size}, 0);
    for (uint32_t left = unsigned5_take(jvm, &stream); left > 0; left--) {
        uint32_t code = unsigned5_take(jvm, &stream);
        if (stream.overrun || code >= ARRAY_SIZE(numbers_by_code) || !numbers_by_code[code])
            return;
        uint32_t bits = 0;
        for (unsigned i = 0; i < numbers_by_code[code]; i++)
            bits = unsigned5_take(jvm, &stream);
        for (size_t i = 0; code == VALUE_LOCATION && bits && i < map->count; i++) {
            struct oop_location location = map->entries[i].location;
            if (location.number == bits >> VALUE_NUMBER_SHIFT &&
                location.is_register == ((bits & VALUE_IN_REGISTER) != 0))
                map->entries[i].method = method;
        }
    }
}

// A value that several of the inlined methods have goes by the outermost.
static struct error *name_methods(struct hotspot *jvm, const struct code_blob *blob,
                                  uint64_t address, struct oop_map *map)
{
    struct code_scopes scopes;
    const struct java_method *method;
    TRY(method_find_record(jvm, blob->method, &method));
    for (size_t i = 0; i < map->count; i++)
        map->entries[i].method = method->name;
    TRY(code_scopes_at(jvm, blob, address, &scopes));
    for (size_t i = 0; i < scopes.count; i++) {
        TRY(method_find_record(jvm, scopes.items[i].method, &method));
        name_entries(jvm, scopes.items[i].operands, method->name, map);
        name_entries(jvm, scopes.items[i].locals, method->name, map);
    }
    return NULL;
}

struct error *class_can_unload(struct hotspot *jvm, uint64_t class, bool *can_unload)
{
    uint64_t loader;
    uint64_t keeper;
    TRY(layout_read_word(&jvm->layout, JVM_CLASS_LOADER, class, &loader));
    TRY(loader_keeper(jvm, loader, &keeper));
    *can_unload = keeper != 0;
    return NULL;
}

static struct error *is_keeper(struct hotspot *jvm, uint64_t object, bool *is)
{
    uint64_t class;
    *is = false;
    TRY(target_read_word(jvm->target, object + jvm->format.class_offset, &class));
    class = decode_class(&jvm->format, class);
    if (class == jvm->mirror_class) {
        TRY(mirror_read_class(jvm, object, JVM_MIRROR_CLASS_OFFSET, &class));
        return class ? class_can_unload(jvm, class, is) : NULL;
    }
    for (unsigned depth = 0; class && !*is && depth < DEEPEST_TYPE; depth++) {
        struct java_class *record;
        TRY(class_find(jvm, class, &record));
        if (loader_class_is_built_in(record->descriptor))
            break;
        *is = string_equal(record->name, "java.lang.ClassLoader");
        TRY(class_follow(jvm, class, LINK_PARENT, &class));
    }
    return NULL;
}

// The code's other constants come from static fields and constant pools, which hold them anyway,
// and are no method's locals.
static struct error *read_keepers(struct hotspot *jvm, struct arena *arena,
                                  const struct code_blob *blob, struct oop_map *map)
{
    struct layout *layout = &jvm->layout;
    uint64_t start;
    uint64_t end;
    bool is_last = error_consume(layout_get(layout, JVM_COMPILED_OBJECTS, &start));
    TRY(layout_read(layout, is_last ? JVM_BLOB_DATA : JVM_COMPILED_OBJECTS, blob->address,
                    sizeof(int32_t), &start));
    TRY(layout_read(layout, is_last ? JVM_BLOB_SIZE : JVM_COMPILED_METADATA, blob->address,
                    sizeof(int32_t), &end));
    uint64_t count = (end - start) / sizeof(uint64_t);
    if (count > MOST_CONSTANTS)
        return has_no_map(blob->start);
    uint64_t *objects = ALLOCATED(arena_new(arena, uint64_t, count + 1));
    TRY(target_read(jvm->target, blob->address + start, count * sizeof(*objects), objects));
    map->keepers = objects;
    for (uint64_t i = 0; i < count; i++) {
        bool is = false;
        objects[i] = objects[i] == UINT64_MAX ? 0 : jvm_resolve(jvm, objects[i]);
        if (objects[i])
            TRY(is_keeper(jvm, objects[i], &is));
        if (is)
            objects[map->keeper_count++] = objects[i];
    }
    return NULL;
}

// Generational ZGC leaves no sign of how old the addresses among a sleeping frame's constants are,
// so the classes of the frame's methods stand for them.
static struct error *keep_own_classes(struct hotspot *jvm, struct arena *arena,
                                      const struct code_blob *blob, uint64_t address,
                                      struct oop_map *map)
{
    struct code_scopes scopes = {0};
    TRY(error_keep_fatal(code_scopes_at(jvm, blob, address, &scopes)));
    uint64_t *objects = ALLOCATED(arena_new(arena, uint64_t, scopes.count + 1));
    map->keepers = objects;
    for (size_t i = 0; i <= scopes.count; i++) {
        const struct java_method *method;
        bool can_unload;
        TRY(method_find_record(jvm, i < scopes.count ? scopes.items[i].method : blob->method,
                               &method));
        TRY(class_can_unload(jvm, method->holder, &can_unload));
        if (can_unload)
            TRY(class_follow(jvm, method->holder, LINK_MIRROR, &objects[map->keeper_count++]));
    }
    return NULL;
}

struct error *oop_map_read(struct hotspot *jvm, struct arena *arena, const struct code_blob *blob,
                           uint64_t address, struct oop_map *map)
{
    uint64_t found = 0;
    *map = (struct oop_map){0};
    TRY(find_map(jvm, blob, address, &found));
    TRY(read_entries(jvm, arena, found, map));
    if (blob->kind != CODE_COMPILED)
        return NULL;
    TRY(error_keep_fatal(name_methods(jvm, blob, address, map)));
    return jvm_has_plain_frames(jvm) ? keep_own_classes(jvm, arena, blob, address, map)
                                     : read_keepers(jvm, arena, blob, map);
}
