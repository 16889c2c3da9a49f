#include "runtimes/dotnet/recording/method_map.h"

#include "runtimes/dotnet/hangs/rules.h"
#include "runtimes/dotnet/metadata/name_path.h"
#include "runtimes/dotnet/recording/spelling.h"

#define MOST_BYTES GIB

enum {
    MOST_REMEMBERED = 1 << 20,
    MOST_OVERLAPS = 4096, // Only so many methods are tried for one address.
};

// All the code of one name shares this.
struct named_code {
    struct event_frame frame;
    uint64_t number;
    bool is_judged;
    bool is_incidental;
    const struct lock_rule *lock_rule;
    const char *wait;
};

void method_map_deinit(struct method_map *map)
{
    vector_deinit(&map->methods);
    map_deinit(&map->names);
    map_deinit(&map->addresses);
    arena_deinit(&map->arena);
}

void named_stack_deinit(struct named_stack *named)
{
    vector_deinit(&named->frames);
}

static struct error *find_code(struct method_map *map, const struct text *name,
                               struct named_code **code)
{
    if ((*code = map_get_name(&map->names, text_string(name))))
        return NULL;
    const char *kept = ALLOCATED(text_keep(name, &map->arena));
    bool is_library = is_library_method(kept) || string_starts_with(kept, "DynamicClass.IL_STUB_");
    *code = ALLOCATED(arena_new(&map->arena, struct named_code, 1));
    **code = (struct named_code){
        .frame = {.source = {.function = kept, .is_library = is_library}, .is_managed = true},
        .number = map->names.count + 1};
    map->bytes += sizeof(**code) + name->length;
    return map_put_name(&map->names, kept, *code);
}

struct error *method_map_add(struct method_map *map, struct mapped_method added, const char *owner,
                             const char *method)
{
    if (!owner || !method || added.end <= added.start)
        return NULL;
    map->bytes += 2 * sizeof(added);
    if (map->bytes > MOST_BYTES)
        return error_create(ERROR_REFUSED, "its methods take more than 1 GiB, which is the limit");
    AUTO_TEXT struct text name = {0};
    text_append_recorded_type(&name, string_equal(owner, "dynamicClass") ? "DynamicClass" : owner);
    text_format(&name, "%s%s", *owner ? "." : "", method);
    TRY(find_code(map, &name, &added.code));
    return vector_push(&map->methods, added);
}

void method_map_finish(struct method_map *map)
{
    vector_sort_by_key(&map->methods);
    uint64_t reach = 0;
    vector_each (method, &map->methods)
        method->reach = reach = max_u64(reach, method->end);
}

// Of the methods that have had an address, the first to be unloaded after a time had it then. Where
// that does not tell them apart, the last to be loaded before it had.
static bool is_likelier(const struct mapped_method *method, const struct mapped_method *other,
                        uint64_t time_ns)
{
    if (method->unloaded_ns < time_ns || !other)
        return method->unloaded_ns >= time_ns;
    if (method->unloaded_ns != other->unloaded_ns)
        return method->unloaded_ns < other->unloaded_ns;
    return time_ns - method->told_ns < time_ns - other->told_ns;
}

static struct named_code *search(const struct method_map *map, uint64_t address, uint64_t time_ns,
                                 bool *is_only)
{
    const struct mapped_method *best = NULL;
    const struct mapped_method *methods = map->methods.items;
    size_t place = vector_count_keys_up_to(methods, map->methods.count, sizeof(*methods), address);
    const struct named_code *seen = NULL;
    *is_only = true;
    for (size_t tried = 0; place-- > 0 && methods[place].reach > address && tried < MOST_OVERLAPS;
         tried++) {
        const struct mapped_method *method = &methods[place];
        if (method->end <= address)
            continue;
        *is_only &= (!seen || seen == method->code) && method->unloaded_ns >= NEVER_UNLOADED;
        seen = method->code;
        if (is_likelier(method, best, time_ns))
            best = method;
    }
    return best ? best->code : NULL;
}

static struct error *find_address(struct method_map *map, uint64_t address, uint64_t time_ns,
                                  struct named_code **code)
{
    bool is_only;
    if ((*code = map_get(&map->addresses, address)))
        return NULL;
    *code = search(map, address, time_ns, &is_only);
    return *code && is_only && map->addresses.count < MOST_REMEMBERED
               ? map_put(&map->addresses, address, *code)
               : NULL;
}

static void judge(struct named_code *code)
{
    const char *function = code->frame.source.function;
    code->is_judged = true;
    code->is_incidental =
        is_dispatcher_method(function) || glob_match("System.Threading.Thread.*PollGC*", function);
    for (const struct lock_rule *rule = dotnet_lock_rules; rule->function; rule++) {
        if (!code->lock_rule && glob_match(rule->function, function))
            code->lock_rule = rule;
    }
    for (const struct wait_rule *rule = dotnet_wait_rules; rule->function; rule++) {
        if (glob_match(rule->function, function))
            code->wait = rule->kind == LOCK_SLEEP ? "sleep" : "I/O";
    }
}

// As in a live profile, the outermost rule within the program's own innermost frame decides.
static void take_rules(struct named_stack *named, struct named_code *code, size_t place)
{
    if (!code->is_judged)
        judge(code);
    named->incidental_frames += code->is_incidental && place == named->incidental_frames;
    if (code->lock_rule) {
        named->lock = code->lock_rule->kind;
        named->lock_frames = named->lock ? place + 1 : 0;
    }
    named->wait = code->wait ?: named->wait;
}

struct error *method_map_name(struct method_map *map, struct bytes addresses, uint64_t time_ns,
                              struct named_stack *named)
{
    size_t count = addresses.size / sizeof(uint64_t);
    uint64_t hash = count;
    bool is_in_library = true;
    named->lock = named->wait = NULL;
    named->lock_frames = named->incidental_frames = 0;
    TRY(vector_reserve(&named->frames, count));
    for (size_t i = 0; i < count; i++) {
        // A call may be a method's last instruction, and a sample may be of its first.
        uint64_t address = load_u64(addresses.data + i * sizeof(uint64_t));
        struct named_code *code;
        TRY(find_address(map, address - (i > 0), time_ns, &code));
        if (!code)
            TRY(find_address(map, address - (i == 0), time_ns, &code));
        named->frames.items[i] =
            code ? code->frame : (struct event_frame){.source.function = "[unknown]"};
        named->unnamed += !code;
        hash = hash_number(hash ^ hash >> 29 ^ (code ? code->number : 0)) + 1;
        is_in_library &= !code || code->frame.source.is_library;
        if (code && is_in_library)
            take_rules(named, code, i);
    }
    named->stack = (struct event_stack){hash, named->frames.items, count,
                                        .is_truncated = count == NETTRACE_DEEPEST_STACK};
    return NULL;
}
