#include "core/heap/suspects/own_code.h"

#include "core/types/lasting_name.h"

static struct error *matches_any(const char *globs, const char *name, const char *module,
                                 bool *matches)
{
    AUTO_FREE char *copy = ALLOCATED(strdup(globs ? globs : ""));
    *matches = false;
    for (char *rest = copy, *glob; (glob = strsep(&rest, ","));) {
        glob += strspn(glob, " ");
        *matches |= *glob && (glob_match(glob, name) || (module && glob_match(glob, module)));
    }
    return NULL;
}

// The stem of "Shop.Order" is "Shop". That of "com.shop.Order" is "com.shop", since all the world
// shares the first part.
static size_t stem_length(const char *name)
{
    enum {
        LONGEST_DOMAIN = 3
    };
    size_t outer = strcspn(name, "<+$[");
    size_t first = strcspn(name, ".");
    if (first >= outer)
        return 0;
    size_t second = first + 1 + strcspn(name + first + 1, ".");
    return first <= LONGEST_DOMAIN && second < outer ? second : first;
}

bool own_code_has_name(const struct own_code *code, const char *name)
{
    return map_get_prefix(&code->stems, name, stem_length(name)) != NULL;
}

bool own_code_has_member(const struct own_code *code, const char *name)
{
    const char *last_dot = strrchr(name, '.');
    AUTO_FREE char *type = strndup(name, last_dot ? (size_t)(last_dot - name) : 0);
    return type && own_code_has_name(code, type);
}

static struct error *judge_origin(const struct retention *retention, const struct heap_type *type,
                                  const struct code_choice *choice, struct type_facts *facts)
{
    struct program *program = retention->heap->program;
    struct type_origin origin = {.is_library = true};
    bool is_chosen;
    bool is_excluded;
    if (program_offers(program, objects.type_origin) && !type->is_free && !type->is_anonymous)
        TRY(error_keep_fatal(
            program->runtime.objects.type_origin(program->instance, type, &origin)));
    TRY(matches_any(choice->own, type->name, origin.module, &is_chosen));
    TRY(matches_any(choice->library, type->name, origin.module, &is_excluded));
    facts->is_own = (is_chosen || (!origin.is_library && !is_excluded)) && type->element_size == 0;
    facts->loader = origin.loader;
    return NULL;
}

static struct error *find_group(struct own_code *code, struct map *groups, const char *name,
                                struct type_facts *facts)
{
    AUTO_TEXT struct text lasting = {0};
    text_append_lasting_name(&lasting, name);
    const struct type_facts *first = map_get_name(groups, text_string(&lasting));
    facts->group = (uint32_t)((first ? first : facts) - code->types);
    return first ? NULL : map_put_name(groups, ALLOCATED(text_keep(&lasting, &code->arena)), facts);
}

struct error *own_code_init(struct own_code *code, const struct retention *retention,
                            const struct code_choice *choice)
{
    static const struct library_rule no_rule = {0};
    AUTO_MAP struct map groups = {0};
    code->retention = retention;
    code->type_count = retention->graph->type_count;
    code->types = ALLOCATED(arena_new(&code->arena, struct type_facts, code->type_count + 1));
    code->types[code->type_count] =
        (struct type_facts){.rule = &no_rule, .group = (uint32_t)code->type_count};
    for (size_t index = 0; index < code->type_count; index++) {
        const struct heap_type *type = retention->heap->types.items[index];
        struct type_facts *facts = &code->types[index];
        facts->rule = retention->graph->rules[index];
        facts->is_internal = type->elements.count > 0 || has_role(facts, LIBRARY_INTERNAL);
        TRY(judge_origin(retention, type, choice, facts));
        TRY(find_group(code, &groups, type->name, facts));
        if (!facts->is_own || own_code_has_name(code, type->name))
            continue;
        char *stem = ALLOCATED(arena_substring(&code->arena, type->name, stem_length(type->name)));
        TRY(map_put_name(&code->stems, stem, stem));
    }
    vector_each (total, &retention->by_type) {
        if (total->type->index < code->type_count)
            code->types[code->types[total->type->index].group].live_count += total->count;
    }
    return NULL;
}

void own_code_deinit(struct own_code *code)
{
    map_deinit(&code->stems);
    arena_deinit(&code->arena);
}
