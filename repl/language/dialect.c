#include "repl/language/dialect.h"

#include <ctype.h>
#include <strings.h>

struct translation {
    struct session *session;
    const char *name;
    const char *rest;
    words words;
    struct text result; // The result begins as the alias's meaning.
};

static void translation_deinit(struct translation *translation)
{
    vector_deinit(&translation->words);
    text_deinit(&translation->result);
}

static bool is(const struct word *word, const char *text)
{
    return strcasecmp(word->raw, text) == 0;
}

static void replace_meaning(struct translation *translation, const char *meaning)
{
    text_truncate(&translation->result, 0);
    text_append(&translation->result, meaning);
}

static struct error *not_translated(const struct translation *translation, const char *word)
{
    int length = (int)strcspn(text_string(&translation->result), " ");
    return error_create(ERROR_USAGE, "%s does not take `%s` here; see `help %.*s`",
                        translation->name, word, length, text_string(&translation->result));
}

// This drops switches such as -v, which ask for what coredig shows anyway.
static struct error *drop_switches(struct translation *translation)
{
    vector_each (word, &translation->words) {
        if (word->raw[0] != '-' || word->raw[1] == '-')
            text_format(&translation->result, " %s", word->raw);
    }
    return NULL;
}

static struct error *translate_gcroot(struct translation *translation)
{
    vector_each (word, &translation->words) {
        if (is(word, "-nostacks") || is(word, "--nostacks"))
            text_append(&translation->result, " --no-stacks");
        else if (word->raw[0] != '-' || word->raw[1] == '-')
            text_format(&translation->result, " %s", word->raw);
        else if (!is(word, "-all"))
            return not_translated(translation, word->raw);
    }
    return NULL;
}

static struct error *translate_lm(struct translation *translation)
{
    for (size_t i = 0; i + 1 < translation->words.count; i++) {
        const char *option = translation->words.items[i].raw;
        if (tolower((unsigned char)option[strlen(option) - 1]) == 'm')
            text_format(&translation->result, " %s", translation->words.items[i + 1].raw);
    }
    return NULL;
}

static struct error *translate_stack(struct translation *translation)
{
    vector_each (word, &translation->words) {
        if (is(word, "-all"))
            text_append(&translation->result, " --all");
        else if (!is(word, "full") && (word->raw[0] != '-' || word->raw[1] == '-'))
            text_format(&translation->result, " %s", word->raw);
    }
    return NULL;
}

static struct error *translate_clrstack(struct translation *translation)
{
    static const struct {
        const char *theirs;
        const char *ours;
    } switches[] = {{"-all", "--all"},
                    {"-a", "--arguments --locals"},
                    {"-p", "--arguments"},
                    {"-l", "--locals"},
                    {"-f", ""}};
    vector_each (word, &translation->words) {
        const char *ours = word->raw[0] != '-' || word->raw[1] == '-' ? word->raw : NULL;
        array_each (known, switches)
            ours = is(word, known->theirs) ? known->ours : ours;
        if (!ours)
            return not_translated(translation, word->raw);
        text_format(&translation->result, " %s", ours);
    }
    // With -f, SOS shows the native frames too.
    vector_each (word, &translation->words) {
        if (is(word, "-f"))
            return NULL;
    }
    text_append(&translation->result, " --managed");
    return NULL;
}

// dx and dt take "-rN" for how deep to go.
static struct error *translate_depth(struct translation *translation)
{
    vector_each (word, &translation->words) {
        if (word->raw[0] != '-' || !isalpha((unsigned char)word->raw[1])) {
            text_format(&translation->result, " %s", word->rest);
            break;
        }
        const char *digits = word->raw + strlen("-r");
        bool is_type = string_equal(translation->name, "dt");
        if (word->raw[1] == 'r')
            text_format(&translation->result, " --depth %lu",
                        (*digits ? strtoul(digits, NULL, 10) : 1) + is_type);
    }
    return NULL;
}

static struct error *translate_dt(struct translation *translation)
{
    const char *mark = strchr(translation->rest, '!');
    if (!string_equal(mark ? mark + 1 : translation->rest, "g_SystemInfo"))
        return translate_depth(translation);
    session_warn(translation->session,
                 "g_SystemInfo exists only on Windows; this is what `machine` knows");
    replace_meaning(translation, "machine");
    return NULL;
}

// WinDbg's "ADDRESS L20" has a hex count, and the address may be a sum with spaces in it.
static struct error *translate_range(struct translation *translation)
{
    const words *all = &translation->words;
    const char *last = all->count > 0 ? vector_last(all)->raw : "";
    // By itself or after an operator the last word belongs to the address, even if it is `leaf`.
    const char *before = all->count > 1 ? all->items[all->count - 2].raw : "+";
    bool follows_address = !strchr("+-*/%&^<>", before[strlen(before) - 1]);
    bool has_count = follows_address && tolower((unsigned char)last[0]) == 'l' &&
                     isxdigit((unsigned char)last[1]) &&
                     !last[1 + strspn(last + 1, "0123456789abcdefABCDEFxn")];
    // A plain number is a count too, as in coredig's own commands.
    bool has_plain_count = follows_address && isdigit((unsigned char)last[0]);
    size_t address_words = all->count - (has_count || has_plain_count);
    text_append(&translation->result, address_words > 1 ? " (" : " ");
    for (size_t i = 0; i < address_words; i++)
        text_format(&translation->result, "%s%s", i > 0 ? " " : "", all->items[i].raw);
    text_append(&translation->result, address_words > 1 ? ")" : "");
    if (has_count)
        text_format(&translation->result, " %s%s", strpbrk(last, "xn") ? "" : "0x", last + 1);
    else if (has_plain_count)
        text_format(&translation->result, " %s", last);
    return NULL;
}

// This translates gdb's "x/4gx ADDRESS".
static struct error *translate_examine(struct translation *translation)
{
    static const char sizes[] = "bhwg";
    if (translation->rest[0] != '/') {
        text_format(&translation->result, " %s", translation->rest);
        return NULL;
    }
    char *letters;
    unsigned long count = strtoul(translation->rest + 1, &letters, 10);
    const char *meaning = "memory";
    unsigned size = sizeof(uint32_t);
    for (; isalpha((unsigned char)*letters); letters++) {
        if (strchr(sizes, *letters))
            size = 1U << (strchr(sizes, *letters) - sizes);
        else if (*letters == 'i' || *letters == 's')
            meaning = *letters == 'i' ? "disassemble" : "memory --string";
        else if (*letters == 'a' || *letters == 'c')
            size = *letters == 'a' ? sizeof(uint64_t) : 1;
        else if (*letters == 'd' || *letters == 'u')
            meaning = *letters == 'd' ? "memory --signed" : "memory --unsigned";
        else if (*letters != 'x')
            return not_translated(translation, translation->words.items[0].raw);
    }
    replace_meaning(translation, meaning);
    if (string_starts_with(meaning, "memory"))
        text_format(&translation->result, " --size %u", size);
    text_format(&translation->result, " (%s) %lu", letters, count ? count : 1);
    return NULL;
}

// Integers are always shown in hex as well, so gdb's "/x" and "/d" ask for nothing more.
static struct error *translate_p(struct translation *translation)
{
    const char *rest = translation->rest;
    if (rest[0] == '/' && rest[1] && strchr("xdu", rest[1]))
        rest += strlen("/x");
    text_format(&translation->result, " %s", rest);
    return NULL;
}

// To SOS, free space is objects of the type Free.
static bool is_free_type(const words *all, size_t at)
{
    return at + 1 < all->count && is(&all->items[at], "-type") &&
           string_equal(all->items[at + 1].raw, "Free");
}

static void choose_heap_command(struct translation *translation)
{
    const words *all = &translation->words;
    bool is_summary = false;
    bool is_free = false;
    for (size_t i = 0; i < all->count; i++) {
        is_summary |= is(&all->items[i], "-stat");
        is_free |= is_free_type(all, i);
    }
    if (is_free)
        replace_meaning(translation, is_summary ? "holes --totals" : "holes");
    else if (is_summary)
        replace_meaning(translation, "histogram");
}

static struct error *translate_dumpheap(struct translation *translation)
{
    static const struct {
        const char *theirs;
        const char *ours; // The value follows this text.
    } valued[] = {{"-mt", " --type-id "},
                  {"-min", " --min-size "},
                  {"-max", " --max-size "},
                  {"-gen", " --generation "}};
    const words *all = &translation->words;
    choose_heap_command(translation);
    bool lists_each = !string_starts_with(text_string(&translation->result), "histogram") &&
                      !string_ends_with(text_string(&translation->result), "--totals");
    bool is_short = false;
    for (size_t i = 0; i < all->count; i++) {
        const struct word *word = &all->items[i];
        const char *option = NULL;
        array_each (known, valued)
            option = is(word, known->theirs) ? known->ours : option;
        if (option && i + 1 < all->count)
            text_format(&translation->result, "%s%s", option, all->items[++i].raw);
        else if (is_free_type(all, i))
            i++;
        else if (is(word, "-type") && i + 1 < all->count)
            text_format(&translation->result, " --type-contains %s", all->items[++i].raw);
        else if (is(word, "-live") || is(word, "-dead"))
            text_format(&translation->result, " -%s", word->raw);
        else if (is(word, "-short"))
            is_short = true;
        else if (!is(word, "-stat"))
            return not_translated(translation, word->raw);
    }
    if (is_short && lists_each)
        text_append(&translation->result, " --short");
    return NULL;
}

// The inner exceptions and the lines that SOS has switches for are always shown.
static struct error *translate_pe(struct translation *translation)
{
    vector_each (word, &translation->words) {
        if (word->raw[0] != '-')
            replace_meaning(translation, "exception");
    }
    return drop_switches(translation);
}

static struct error *translate_dumpexceptions(struct translation *translation)
{
    const words *all = &translation->words;
    for (size_t i = 0; i < all->count; i++) {
        const struct word *word = &all->items[i];
        if (is(word, "-type") && i + 1 < all->count)
            text_format(&translation->result, " --type '*%s*'", all->items[++i].text);
        else if (is(word, "-live"))
            text_append(&translation->result, " --live");
        else if (word->raw[0] != '-' || word->raw[1] == '-')
            text_format(&translation->result, " %s", word->raw);
        else
            return not_translated(translation, word->raw);
    }
    return NULL;
}

static struct error *translate_eeheap(struct translation *translation)
{
    vector_each (word, &translation->words) {
        if (is(word, "-loader"))
            replace_meaning(translation, "loaders");
    }
    return drop_switches(translation);
}

// This translates "~", "~*k", "~2k" and "~2s", where the number is a thread's place in `threads`.
static struct error *translate_tilde(struct translation *translation)
{
    const char *rest = translation->rest;
    size_t length = rest[0] == '*' ? 1 : strspn(rest, "0123456789");
    const char *action = rest + length + strspn(rest + length, " e");
    bool is_clrstack = string_starts_with(action, "!clrstack");
    if (action[0] == 's' && isdigit((unsigned char)rest[0])) {
        replace_meaning(translation, "thread");
        text_format(&translation->result, " %.*s", (int)length, rest);
    } else if (action[0] == 'k' || is_clrstack) {
        replace_meaning(translation, is_clrstack ? "stack --managed" : "stack");
        if (length > 0)
            text_format(&translation->result, rest[0] == '*' ? " --all" : " --thread %.*s",
                        (int)length, rest);
        text_append(&translation->result, action + strcspn(action, " "));
    } else if (action[0]) {
        return not_translated(translation, rest);
    }
    return NULL;
}

// This translates WinDbg's `bp LOCATION "COMMANDS"`.
static struct error *translate_bp(struct translation *translation)
{
    vector_each (word, &translation->words) {
        bool is_commands = word->raw[0] == '"' && word == &translation->words.items[1] &&
                           translation->words.count == 2;
        text_format(&translation->result, "%s %s", is_commands ? " do" : "", word->raw);
    }
    return NULL;
}

// This translates WinDbg's "ba w4 ADDRESS".
static struct error *translate_ba(struct translation *translation)
{
    const char *access = translation->rest;
    if (translation->words.count < 2 || !strchr("wre", access[0]) ||
        !isdigit((unsigned char)access[1]))
        return not_translated(translation, access);
    if (access[0] == 'e')
        replace_meaning(translation, "break");
    else
        text_format(&translation->result, " --size %c%s", access[1],
                    access[0] == 'r' ? " --access" : "");
    text_format(&translation->result, " %s", translation->words.items[1].rest);
    return NULL;
}

const struct alias aliases[] = {
    {"q", "quit", NULL},
    {"exit", "quit", NULL},
    {"bp", "break", translate_bp},
    {"b", "break", NULL},
    {"ba", "watch", translate_ba},
    {"bl", "breakpoints", NULL},
    {"info breakpoints", "breakpoints", NULL},
    {"bc", "delete", NULL},
    {"g", "continue", NULL},
    {"c", "continue", NULL},
    {"eeversion", "info", NULL},
    {"lm", "modules", translate_lm},
    {"lmv", "modules", translate_lm},
    {"info sharedlibrary", "modules", NULL},
    {"info proc mappings", "maps", NULL},
    {"~", "threads", translate_tilde},
    {"clrthreads", "threads", drop_switches},
    {"info threads", "threads", NULL},
    {"r", "registers", NULL},
    {"info registers", "registers", NULL},
    {"k", "stack", translate_stack},
    {"kb", "stack", translate_stack},
    {"kn", "stack", translate_stack},
    {"bt", "stack", translate_stack},
    {"~*k", "stack --all", translate_stack},
    {"thread apply all bt", "stack --all", translate_stack},
    {"clrstack", "stack --parameters", translate_clrstack},
    {"pstacks", "stack --group --managed", NULL},
    {"setthread", "thread", NULL},
    {".frame", "frame", NULL},
    {"f", "frame", NULL},
    {"up", "frame up", NULL},
    {"down", "frame down", NULL},
    {"list", "frame", NULL},
    {"dv", "locals", drop_switches},
    {"info locals", "locals", NULL},
    {"info args", "locals --arguments", NULL},
    {"dso", "stackobjects", drop_switches},
    {"dumpstackobjects", "stackobjects", drop_switches},
    {"syncblk", "locks", drop_switches},
    {"dumpasync", "tasks", drop_switches},
    {"threadpool", "tasks", drop_switches},
    {"analyze", "crash", drop_switches},
    {"pe", "crash", translate_pe},
    {"printexception", "crash", translate_pe},
    {"dumpexceptions", "exceptions", translate_dumpexceptions},
    {"x", "symbols", translate_examine},
    {"dt", "type", translate_dt},
    {"ptype", "type", NULL},
    {"p", "print", translate_p},
    {"?", "print", NULL},
    {"??", "print", NULL},
    {"dx", "print --depth 1", translate_depth},
    {"db", "memory --size 1", translate_range},
    {"dw", "memory --size 2", translate_range},
    {"dd", "memory --size 4", translate_range},
    {"dq", "memory --size 8", translate_range},
    {"dps", "memory --size 8", translate_range},
    {"u", "disassemble", translate_range},
    {"ln", "whatis", translate_range},
    {"gcwhere", "whatis", NULL},
    {"eeheap", "generations", translate_eeheap},
    {"dumpdomain", "loaders", NULL},
    {"dumpalc", "loaders", NULL},
    {"dumpheap", "objects", translate_dumpheap},
    {"dumpobj", "object", drop_switches},
    {"do", "object", drop_switches},
    {"dumparray", "object", drop_switches},
    {"gchandles", "roots --kind handle", drop_switches},
    {"finalizequeue", "finalizers", drop_switches},
    {"gcroot", "path --all --merge", translate_gcroot},
    {"objsize", "retained", drop_switches},
    {"verifyheap", "verify", NULL},
    {NULL, NULL, NULL},
};

// This finds the longest alias that the stage begins with. One that ends in a sign needs no space
// after it.
static const struct alias *find_alias(const char *stage)
{
    const struct alias *found = NULL;
    for (const struct alias *alias = aliases; alias->name; alias++) {
        size_t length = strlen(alias->name);
        if (strncasecmp(stage, alias->name, length) != 0 || (found && length < strlen(found->name)))
            continue;
        char next = stage[length];
        if (!isalpha((unsigned char)alias->name[length - 1]) || !next ||
            isspace((unsigned char)next) || next == '/')
            found = alias;
    }
    return found;
}

static const struct command *command_at(const char *stage)
{
    char name[32] = {0};
    size_t length = strcspn(stage, " \t\n");
    memcpy(name, stage, min_u64(length, sizeof(name) - 1));
    return command_find(name);
}

const struct command *alias_command(const char *name)
{
    const struct alias *alias = find_alias(name + (name[0] == '!'));
    return alias ? command_at(alias->meaning) : NULL;
}

static struct error *translate(struct session *session, const struct alias *alias,
                               const char **stage, struct arena *arena)
{
    CLEANUP(translation_deinit)
    struct translation translation = {.session = session, .name = alias->name};
    translation.rest = *stage + strlen(alias->name);
    translation.rest += strspn(translation.rest, " \t");
    TRY(split_words(translation.rest, NULL, arena, &translation.words));
    text_append(&translation.result, alias->meaning);
    if (alias->translate)
        TRY(alias->translate(&translation));
    else
        text_format(&translation.result, " %s", translation.rest);
    *stage = ALLOCATED(text_keep(&translation.result, arena));
    return NULL;
}

struct error *dialect_translate(struct session *session, const char *stage, struct arena *arena,
                                const struct command **command, const char **arguments)
{
    const char *typed = stage;
    stage += stage[0] == '!';
    const char *name = ALLOCATED(arena_substring(arena, stage, strcspn(stage, " \t\n")));
    *command = session_find_command(session, name);
    const struct alias *alias = *command == command_find(name) ? find_alias(stage) : NULL;
    if (alias) {
        TRY(translate(session, alias, &stage, arena));
        *command = command_at(stage);
    }
    *arguments = stage + strcspn(stage, " \t\n");
    return *command ? NULL
                    : command_not_found(
                          ALLOCATED(arena_substring(arena, typed, strcspn(typed, " \t\n"))));
}
