#include "core/stack/thread_label.h"

struct error *program_thread_name(struct program *program, uint64_t id, const char **name)
{
    const struct thread *thread = target_find_thread(program->target, id);
    struct managed_thread managed = {0};
    if (thread && program_offers(program, threads.describe_thread))
        TRY(error_keep_fatal(
            program->runtime.threads.describe_thread(program->instance, thread->own_id, &managed)));
    *name = managed.name || !thread ? managed.name : thread->name;
    return NULL;
}

void text_append_thread_name(struct text *text, const char *name)
{
    if (!name || !*name)
        return;
    text_append(text, " \"");
    // A name must not be able to end its own quotes, or its line.
    for (; *name; name++)
        text_append_char(text, (char)(*name == '"' ? '\'' : *name == '\n' ? ' ' : *name));
    text_append_char(text, '"');
}

void text_append_thread(struct text *text, uint64_t id, const char *name)
{
    text_append_decimal(text, id);
    text_append_thread_name(text, name);
}

struct error *thread_append_label(struct program *program, uint64_t id, struct text *text)
{
    const char *name;
    TRY(program_thread_name(program, id, &name));
    text_append(text, "thread ");
    text_append_thread(text, id, name);
    return text_check(text);
}

void text_append_cut_name(struct text *text, const char *name, size_t length, size_t most)
{
    size_t kept = min_u64(length, most);
    while (kept > 0 && kept < length && ((uint8_t)name[kept] & 0xc0) == 0x80)
        kept--;
    text_append_bytes(text, name, kept);
}

void text_append_cutting_thread_names(struct text *text, const char *labelled, size_t most)
{
    static const char word[] = "thread ";
    for (const char *label; (label = strstr(labelled, word));) {
        text_append_bytes(text, labelled, (size_t)(label - labelled));
        bool keeps_some = most > 0 && !string_ends_with(text_string(text), "virtual ");
        const char *id = label + strlen(word);
        const char *rest = id + strspn(id, "0123456789");
        text_append_bytes(text, label, (size_t)(rest - label));
        const char *quote =
            rest > id && string_starts_with(rest, " \"") ? strchr(rest + 2, '"') : NULL;
        if (quote && keeps_some) {
            text_append(text, " \"");
            text_append_cut_name(text, rest + 2, (size_t)(quote - rest - 2), most);
            text_append_char(text, '"');
        }
        labelled = quote ? quote + 1 : rest;
    }
    text_append(text, labelled);
}

void text_append_without_thread_names(struct text *text, const char *labelled)
{
    text_append_cutting_thread_names(text, labelled, 0);
}
