#include "runtimes/dotnet/metadata/name_path.h"

#include <ctype.h>

#define BACKING_SUFFIX ">k__BackingField"

enum {
    MOST_ARGUMENTS = 1024
};

// This cuts "`2" off a name and returns the 2.
static size_t take_arity(struct bytes *name)
{
    const uint8_t *mark = name->size ? memrchr(name->data, '`', name->size) : NULL;
    if (!mark)
        return 0;
    size_t arity = 0;
    for (const uint8_t *digit = mark + 1; digit < name->data + name->size; digit++) {
        if (!isdigit(*digit) || arity > MOST_ARGUMENTS)
            return 0;
        arity = arity * 10 + (size_t)(*digit - '0');
    }
    if (arity > 0)
        name->size = (size_t)(mark - name->data);
    return arity;
}

void name_path_append(const struct name_path *path, const char *arguments, size_t count,
                      struct text *text)
{
    const char *separator = "";
    for (const struct name_part *part = path->parts; part < path->parts + path->count; part++) {
        if (part->kind == PART_ASSEMBLY)
            continue;
        struct bytes name = part->name;
        size_t arity = part->kind == PART_TYPE ? take_arity(&name) : 0;
        // A compiler's own types, such as state machines, do not count their arguments in their
        // names.
        if (part + 1 == path->parts + path->count)
            arity = max_u64(arity, count);
        text_append(text, separator);
        text_append_bytes(text, name.data, name.size);
        for (size_t i = 0; i < arity; i++) {
            text_append(text, i == 0 ? "<" : ", ");
            if (count > 0) {
                text_append(text, arguments);
                arguments += strlen(arguments) + 1;
                count--;
            } else {
                text_format(text, arity == 1 ? "T" : "T%zu", i + 1);
            }
        }
        text_append(text, arity > 0 ? ">" : "");
        separator = part->kind == PART_TYPE ? "+" : ".";
    }
}

const char *managed_field_name(struct arena *arena, const char *name)
{
    if (name[0] != '<' || !string_ends_with(name, BACKING_SUFFIX))
        return name;
    return arena_substring(arena, name + 1, strlen(name) - strlen("<" BACKING_SUFFIX));
}

bool is_library_method(const char *name)
{
    return string_starts_with(name, "System.") || string_starts_with(name, "Internal.") ||
           string_starts_with(name, "Interop+");
}

// A bracket that follows a dot or a plus begins a name that the compiler made, and not a list of
// type arguments.
bool method_is_called(const char *name, const char *wanted)
{
    if (string_equal(name, wanted))
        return true;
    unsigned depth = 0;
    for (const char *at = name; *at; at++) {
        if (*at == '<' && (depth > 0 || (at > name && !strchr(".+<", at[-1]))))
            depth++;
        else if (depth > 0)
            depth -= *at == '>';
        else if (*at != *wanted++)
            return false;
    }
    return !*wanted;
}

bool is_dispatcher_method(const char *name)
{
    return string_starts_with(name, "System.Runtime.EH.") ||
           string_starts_with(name, "System.RuntimeExceptionHelpers.");
}
