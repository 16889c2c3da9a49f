// These are the habits of gdb's users.

#include <ctype.h>

#include "repl/dialects/habit.h"

// This translates "x/4gx ADDRESS". Without a format, `x` is WinDbg's search for symbols.
static struct error *translate_examine(struct translation *translation)
{
    static const char sizes[] = "bhwg";
    if (translation->rest[0] != '/') {
        text_format(&translation->arguments, " %s", translation->rest);
        return NULL;
    }
    char *letters;
    unsigned long count = strtoul(translation->rest + 1, &letters, 10);
    const char *meaning = "memory";
    unsigned size = 0;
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
            return translation_refuse(translation, translation->operands.items[0].raw,
                                      "the formats are x, d, u, a, c, s and i, and `print "
                                      "*(TYPE *)ADDR` shows any other type");
    }
    if (string_equal(meaning, "memory --string") && size > 1)
        return translation_refuse(translation, translation->operands.items[0].raw,
                                  "`memory ADDR --size 2` shows the units of a wide string");
    translation->meaning = meaning;
    if (string_starts_with(meaning, "memory"))
        text_format(&translation->arguments, " --size %zu", size ? size : sizeof(uint32_t));
    text_format(&translation->arguments, " (%s) %lu", letters, count ? count : 1);
    return NULL;
}

// Integers are always shown in decimal and in hex, so "/x" and "/d" ask for nothing more.
static struct error *translate_print(struct translation *translation)
{
    const char *rest = translation->rest;
    if (rest[0] == '/' && (!rest[1] || !strchr("xdu", rest[1]) || isalnum((unsigned char)rest[2])))
        return translation_refuse(translation, translation->operands.items[0].raw,
                                  "`print` shows decimal and hex, and takes a cast for the rest");
    text_format(&translation->arguments, " %s", rest + (rest[0] == '/' ? strlen("/x") : 0));
    return NULL;
}

static const struct habit_option backtrace_options[] = {
    {NAMES("full", "-full"), .adds = "--arguments --locals"},
    {NAMES("-all"), .adds = "--all"},
    {NAMES("no-filters", "-no-filters", "-past-main", "-past-entry"), .is_always_so = true},
    {0},
};

const struct habit gdb_habits[] = {
    {NAMES("b"), .meaning = "break", .is_verbatim = true},
    {NAMES("c"), .meaning = "continue"},
    {NAMES("info breakpoints"), .meaning = "breakpoints"},
    {NAMES("info sharedlibrary"), .meaning = "modules",
     .options = OPTIONS({AN_OPERAND, .adds = "\"*{text}*\""})},
    {NAMES("info proc mappings"), .meaning = "maps"},
    {NAMES("info threads"), .meaning = "threads"},
    {NAMES("info registers"), .meaning = "registers"},
    {NAMES("info locals"), .meaning = "locals"},
    {NAMES("info args"), .meaning = "locals --arguments"},
    {NAMES("bt", "backtrace"), .meaning = "stack", .options = backtrace_options},
    {NAMES("thread apply all bt"), .meaning = "stack --all", .options = backtrace_options},
    {NAMES("f"), .meaning = "frame"},
    {NAMES("up"), .meaning = "frame up"},
    {NAMES("down"), .meaning = "frame down"},
    {NAMES("list"), .meaning = "frame",
     .options = OPTIONS({AN_OPERAND, .instead = "`frame N` shows the source of a frame"})},
    {NAMES("x"), .meaning = "symbols", .translate = translate_examine, .is_verbatim = true},
    {NAMES("ptype"), .meaning = "type", .options = OPTIONS({NAMES("/o"), .is_always_so = true})},
    {NAMES("p"), .meaning = "print", .translate = translate_print, .is_verbatim = true},
    {0},
};
