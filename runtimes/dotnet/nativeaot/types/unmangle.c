#include "runtimes/dotnet/nativeaot/types/unmangle.h"

#include <ctype.h>
#include <stdio.h>

#include "runtimes/dotnet/nativeaot/types/method_names.h"

#define PRIVATE_ASSEMBLY "System.Private."
#define SEPARATOR "__" // It separates type arguments, and a type from its method.

// A known name is the first `depth` parts of a type's path.
struct known_name {
    struct handle type;
    size_t depth;
};

struct unmangler {
    struct metadata *metadata; // It is NULL if the metadata cannot be read.
    struct map known;
    struct arena arena;
};

// A slice is a piece of a mangled name.
struct slice {
    const char *start;
    size_t length;
};

// These are the compiler's own names for types of the namespace System.
static const struct {
    const char *mangled;
    const char *name;
} renamed_types[] = {
    {"UInt8", "Byte"},
    {"Int8", "SByte"},
    {"Bool", "Boolean"},
    {"System___Canon", "__Canon"},
};

static const char *const unqualified_types[] = {
    "Boolean", "Char",   "SByte",   "Int16",  "UInt16", "Int32",  "UInt32", "Int64",
    "UInt64",  "IntPtr", "UIntPtr", "Single", "Double", "Object", "String", "Void",
};

void unmangler_destroy(struct unmangler *unmangler)
{
    if (!unmangler)
        return;
    map_deinit(&unmangler->known);
    arena_deinit(&unmangler->arena);
    free(unmangler);
}

static void append_mangled(struct text *text, const struct name_part *part)
{
    AUTO_FREE char *copy =
        strndup(part->name.size ? (const char *)part->name.data : "", part->name.size);
    const char *name = copy ? copy : "";
    if (part->kind == PART_ASSEMBLY && string_starts_with(name, PRIVATE_ASSEMBLY)) {
        text_append(text, "S_P_");
        name += strlen(PRIVATE_ASSEMBLY);
    }
    while (*name) {
        uint32_t character;
        utf8_next(&name, &character);
        text_append_char(text,
                         (char)(character < 0x80 && isalnum((int)character) ? character : '_'));
    }
}

static struct error *learn_type(void *context, struct handle type)
{
    struct unmangler *unmangler = context;
    struct name_path path;
    if (!metadata_type_path(unmangler->metadata, type, &path))
        return NULL;
    AUTO_TEXT struct text mangled = {0};
    for (size_t depth = 1; depth <= path.count; depth++) {
        text_append(&mangled, depth > 1 ? "_" : "");
        append_mangled(&mangled, &path.parts[depth - 1]);
        if (map_get_name(&unmangler->known, text_string(&mangled)))
            continue;
        struct known_name name = {type, depth};
        struct known_name *kept = ALLOCATED(arena_copy(&unmangler->arena, &name, 1, sizeof(name)));
        TRY(map_put_name(&unmangler->known, ALLOCATED(text_keep(&mangled, &unmangler->arena)),
                         kept));
    }
    return NULL;
}

static struct error *open_unmangler(struct nativeaot *aot, struct unmangler **result)
{
    *result = aot->unmangler;
    if (*result)
        return NULL;
    struct unmangler *unmangler = *result = aot->unmangler =
        ALLOCATED(calloc(1, sizeof(*unmangler)));
    TRY(error_keep_fatal(metadata_open(aot, &unmangler->metadata)));
    if (!unmangler->metadata)
        return NULL;
    TRY(type_map_each(aot, learn_type, unmangler));
    return method_owners_each(aot, learn_type, unmangler);
}

static bool slice_is(struct slice slice, const char *word)
{
    return slice.length == strlen(word) && strncmp(slice.start, word, slice.length) == 0;
}

// This finds the longest known name that the slice begins with, up to an underscore. The rest
// becomes the name of one more type. The result says whether the whole slice was known.
static bool find_path(const struct unmangler *unmangler, struct slice name, struct name_path *path)
{
    size_t length = name.length;
    const struct known_name *known = NULL;
    for (; length > 0; length--) {
        if (length == name.length || name.start[length] == '_')
            known = map_get_prefix(&unmangler->known, name.start, length);
        if (known && metadata_type_path(unmangler->metadata, known->type, path))
            break;
    }
    path->count = length > 0 ? min_u64(known->depth, MOST_NAME_PARTS - 1) : 0;
    size_t used = length > 0 ? length + strlen("_") : 0;
    if (used < name.length)
        path->parts[path->count++] =
            (struct name_part){{(const uint8_t *)name.start + used, name.length - used}, PART_TYPE};
    return length == name.length;
}

// The result is NULL unless the name is that of a type of the namespace System that the compiler
// writes without its assembly.
static const char *built_in_name(struct slice mangled)
{
    array_each (known, renamed_types) {
        if (slice_is(mangled, known->mangled))
            return known->name;
    }
    array_each (known, unqualified_types) {
        if (slice_is(mangled, *known))
            return *known;
    }
    return NULL;
}

// A separator is ambiguous with the underscores that stand for "+<>" in a compiler's own types, so
// it counts only if an assembly or a built-in type follows.
static bool begins_type(const struct unmangler *unmangler, struct slice rest)
{
    if (string_starts_with(rest.start, "__Array<") ||
        string_starts_with(rest.start, "__MDArray<") ||
        string_starts_with(rest.start, "System___Canon"))
        return true;
    for (size_t length = 1; length <= rest.length; length++) {
        if (length < rest.length && rest.start[length] != '_')
            continue;
        if (built_in_name((struct slice){rest.start, length}) ||
            map_get_prefix(&unmangler->known, rest.start, length))
            return true;
    }
    return false;
}

static size_t first_argument_length(const struct unmangler *unmangler, struct slice list)
{
    unsigned depth = 0;
    for (size_t i = 0; i + strlen(SEPARATOR) < list.length; i++) {
        depth += list.start[i] == '<';
        depth -= list.start[i] == '>';
        struct slice rest = {list.start + i + strlen(SEPARATOR),
                             list.length - i - strlen(SEPARATOR)};
        if (i > 0 && depth == 0 && string_starts_with(list.start + i, SEPARATOR) &&
            begins_type(unmangler, rest))
            return i;
    }
    return list.length;
}

// Mangling turns Nullable`1 into Nullable_1.
static void drop_mangled_arity(struct bytes *name, size_t arity)
{
    char suffix[sizeof("_") + 3 * sizeof(arity)];
    size_t length = (size_t)snprintf(suffix, sizeof(suffix), "_%zu", arity);
    if (arity > 0 && name->size > length &&
        memcmp(name->data + name->size - length, suffix, length) == 0)
        name->size -= length;
}

static void append_type(const struct unmangler *unmangler, struct slice mangled, unsigned depth,
                        struct text *text)
{
    const char *open = memchr(mangled.start, '<', mangled.length);
    if (depth > DEEPEST_TYPE || (open && mangled.start[mangled.length - 1] != '>')) {
        text_append_bytes(text, mangled.start, mangled.length);
        return;
    }
    struct slice name = {mangled.start, open ? (size_t)(open - mangled.start) : mangled.length};
    struct slice list = {open ? open + 1 : NULL,
                         open ? mangled.length - name.length - strlen("<>") : 0};
    if (open && (slice_is(name, "__Array") || slice_is(name, "__MDArray"))) {
        const char *comma =
            slice_is(name, "__MDArray") ? memrchr(list.start, ',', list.length) : NULL;
        append_type(unmangler,
                    (struct slice){list.start, comma ? (size_t)(comma - list.start) : list.length},
                    depth + 1, text);
        text_append_char(text, '[');
        text_repeat(text, ',', comma ? min_u64(strtoul(comma + 1, NULL, 10) - 1, DEEPEST_TYPE) : 0);
        text_append_char(text, ']');
        return;
    }
    const char *built_in = open ? NULL : built_in_name(name);
    if (built_in) {
        text_format(text, "System.%s", built_in);
        return;
    }

    AUTO_TEXT struct text arguments = {0};
    size_t count = 0;
    for (; list.length > 0; count++) {
        size_t length = first_argument_length(unmangler, list);
        append_type(unmangler, (struct slice){list.start, length}, depth + 1, &arguments);
        text_append_char(&arguments, '\0');
        length = min_u64(length + strlen(SEPARATOR), list.length);
        list = (struct slice){list.start + length, list.length - length};
    }
    struct name_path path;
    if (!find_path(unmangler, name, &path) && path.count > 0)
        drop_mangled_arity(&path.parts[path.count - 1].name, count);
    name_path_append(&path, text_string(&arguments), arguments.exhausted ? 0 : count, text);
}

struct error *unmangle_type(struct nativeaot *aot, const char *mangled, const char **name)
{
    struct unmangler *unmangler;
    TRY(open_unmangler(aot, &unmangler));
    AUTO_TEXT struct text text = {0};
    append_type(unmangler, (struct slice){mangled, strlen(mangled)}, 0, &text);
    *name = ALLOCATED(text_keep(&text, &aot->arena));
    return NULL;
}

// The owner ends at the last separator up to which it is a known type, or else at the first.
static size_t owner_length(const struct unmangler *unmangler, const char *mangled)
{
    size_t best = 0;
    size_t stem = strcspn(mangled, "<");
    unsigned depth = 0;
    for (size_t i = 1; mangled[i - 1] && mangled[i]; i++) {
        depth += mangled[i] == '<';
        depth -= mangled[i] == '>';
        if (depth > 0 || !string_starts_with(mangled + i, SEPARATOR) ||
            (i > stem && mangled[i - 1] != '>'))
            continue;
        struct name_path path;
        if (find_path(unmangler, (struct slice){mangled, min_u64(i, stem)}, &path) || best == 0)
            best = i;
    }
    return best;
}

struct error *unmangle_method(struct nativeaot *aot, const char *mangled, struct text *text)
{
    struct unmangler *unmangler;
    TRY(open_unmangler(aot, &unmangler));
    size_t length = string_starts_with(mangled, SEPARATOR) ? 0 : owner_length(unmangler, mangled);
    if (length > 0) {
        append_type(unmangler, (struct slice){mangled, length}, 0, text);
        text_append_char(text, '.');
        mangled += length + strlen(SEPARATOR);
    }
    text_append(text, mangled);
    return NULL;
}
