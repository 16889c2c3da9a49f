// These are the habits of WinDbg's users, apart from SOS.

#include <ctype.h>
#include <strings.h>

#include "core/diagnosis/crash.h"
#include "core/modules/lookup.h"
#include "repl/dialects/habit.h"

#define DIGITS "0123456789"

// dx and dt take "-rN" for how deep to go.
static struct error *translate_depth(struct translation *translation)
{
    vector_each (word, &translation->operands) {
        if (word->raw[0] != '-' || !isalpha((unsigned char)word->raw[1])) {
            text_format(&translation->arguments, " %s", word->rest);
            break;
        }
        const char *digits = word->raw + strlen("-r");
        if (word->raw[1] != 'r' || digits[strspn(digits, DIGITS)])
            return translation_refuse(translation, word->raw, "it takes only -rN, for the depth");
        bool is_type = string_equal(translation->name, "dt");
        text_format(&translation->arguments, " --depth %lu",
                    (*digits ? strtoul(digits, NULL, 10) : 1) + is_type);
    }
    return NULL;
}

// A process that has not crashed gets a diagnosis.
static struct error *translate_analyze(struct translation *translation)
{
    struct program *program = translation->session->program;
    bool has_crashed = true;
    if (translation->operands.count > 0)
        return translation_refuse(translation, translation->operands.items[0].text, NULL);
    if (program)
        TRY(program_has_crashed(program, &has_crashed));
    if (!has_crashed)
        translation->meaning = "diagnose";
    return NULL;
}

// Where no debug data have the runtime's g_SystemInfo, `machine` has the same facts.
static struct error *translate_dt(struct translation *translation)
{
    const struct program *program = translation->session->program;
    const char *mark = strchr(translation->rest, '!');
    struct value value = {0};
    if (!string_equal(mark ? mark + 1 : translation->rest, "g_SystemInfo"))
        return translate_depth(translation);
    if (program && target_system(program->target) == SYSTEM_WINDOWS)
        TRY(error_ignore(lookup_value(program->modules, translation->rest, &value),
                         ERROR_NOT_FOUND));
    if (value.type && value.type->kind == TYPE_RECORD)
        return translate_depth(translation);
    translation->meaning = "machine";
    translation->caveat =
        "g_SystemInfo exists only on Windows, with the runtime's PDB; this is what `machine` knows";
    return NULL;
}

static bool shows_stack(const char *stage)
{
    const char *name;
    const struct habit *habit = habit_find(stage + (stage[0] == '!'), &name);
    return habit && habit->meaning && (name[0] == 'k' || string_equal(name, "clrstack"));
}

// This translates "~", "~2", "~2s", "~*k" and "~*e !clrstack", where 2 is a position in `threads`.
static struct error *translate_tilde(struct translation *translation)
{
    const char *rest = translation->rest;
    size_t digits = strspn(rest, DIGITS);
    const char *position = ALLOCATED(arena_substring(translation->arena, rest, digits));
    const char *action = rest + (rest[0] == '*' ? 1 : digits);
    action += strspn(action, " ");
    action += action[0] == 'e' ? 1 + strspn(action + 1, " ") : 0;
    if (!action[0] && digits > 0)
        return vector_push(
            &translation->filters,
            ALLOCATED(arena_format(translation->arena, "where position == %s", position)));
    if (!action[0])
        return NULL;
    if (string_equal(action, "s") && digits > 0) {
        translation->meaning = "thread";
        append_thread_at(translation, position, &translation->arguments);
        return NULL;
    }
    if (!shows_stack(action))
        return translation_refuse(translation, rest,
                                  "it runs only k and !clrstack; for any other command, select a "
                                  "thread with `~Ns` first");
    AUTO_TEXT struct text stage = {0};
    text_format(&stage, "%s%s", action, rest[0] == '*' ? " --all" : digits ? " --thread" : "");
    if (digits > 0)
        append_thread_at(translation, position, &stage);
    translation->other_stage = ALLOCATED(text_keep(&stage, translation->arena));
    return NULL;
}

// This translates `bp LOCATION "COMMANDS"`.
static struct error *translate_bp(struct translation *translation)
{
    const words *all = &translation->operands;
    vector_each (word, all) {
        bool is_commands = word->raw[0] == '"' && all->count == 2 && word == &all->items[1];
        text_format(&translation->arguments, "%s %s", is_commands ? " do" : "", word->raw);
    }
    return NULL;
}

// This translates "ba w4 ADDRESS".
static struct error *translate_ba(struct translation *translation)
{
    const char *access = translation->rest;
    if (translation->operands.count < 2 || !strchr("wre", access[0]) ||
        !isdigit((unsigned char)access[1]) || !isspace((unsigned char)access[2]))
        return translation_refuse(translation, access, "write it as in `ba w4 ADDR`");
    if (access[0] == 'e')
        translation->meaning = "break";
    else
        text_format(&translation->arguments, " --size %c%s", access[1],
                    access[0] == 'r' ? " --access" : "");
    text_format(&translation->arguments, " %s", translation->operands.items[1].rest);
    return NULL;
}

#define MODULE_DETAILS                                                                             \
    "select address size module version symbols path build_id binary debug_file problem tried "    \
    "debug_tried proven"

// dotnet-dump calls `modules` by the name `lm` too, so its options are here.
#define DOTNET_DUMP_MODULE_OPTIONS                                                                 \
    {NAMES("-a", "--address"), ANY_VALUE,                                                          \
     .filter = "where address <= {hex} && {hex} < address + size"},                                \
        {NAMES("-v", "--verbose"), .filter = MODULE_DETAILS},                                      \
        {NAMES("-n", "--name"), .instead = "`modules GLOB` takes a glob, and no regex"},           \
        {NAMES("-s", "--segments"), .instead = "`maps` lists each module's segments"},             \
    {                                                                                              \
        NAMES("-r", "--resources"), .instead = "`modules` gives the file that has them"            \
    }

static const struct habit_option lm_options[] = {
    {NAMES("m"), ANY_VALUE, .adds = "{}"},
    {NAMES("vm"), ANY_VALUE, .adds = "{}", .filter = MODULE_DETAILS},
    {NAMES("a"), ANY_VALUE, .filter = "where address <= {hex} && {hex} < address + size"},
    {NAMES("v"), .filter = MODULE_DETAILS},
    {NAMES("f"), .is_always_so = true},
    DOTNET_DUMP_MODULE_OPTIONS,
    {AN_OPERAND, .instead = "`lm m GLOB` selects by name, and `modules | where EXPR` by the rest"},
    {0},
};

static const struct habit_option stack_options[] = {{NAMES("-all"), .adds = "--all"}, {0}};

// These are dotnet-dump's options for the commands that it has from WinDbg.
static const struct habit_option memory_options[] = {
    {NAMES("-c", "--count"), ANY_VALUE, .adds = "{}"},
    {NAMES("-l", "--length"), ANY_VALUE, .adds = "--size {}"},
    {NAMES("--ascii-string"), .adds = "--string"},
    {NAMES("-h", "--hex-prefix", "--show-address"), .is_always_so = true},
    {NAMES("-e", "--end"), .instead = "give a count, as in `memory ADDR N`"},
    {NAMES("-w", "--width"), .instead = "`memory ADDR N` chooses the width of its rows"},
    {NAMES("-a", "--ascii"), .instead = "`db ADDR` shows bytes beside their text"},
    {NAMES("-u", "--unicode", "--unicode-string"),
     .instead = "`object ADDR` shows a managed string, and `dw ADDR` the units of any other"},
    {0},
};

#define MEMORY(MEANING)                                                                            \
    .meaning = (MEANING), .options = memory_options, .translate = translate_range

const struct habit windbg_habits[] = {
    {NAMES("q", "exit"), .meaning = "quit"},
    {NAMES("bp"), .meaning = "break", .translate = translate_bp, .is_verbatim = true},
    {NAMES("ba"), .meaning = "watch", .translate = translate_ba, .is_verbatim = true},
    {NAMES("bl"), .meaning = "breakpoints"},
    {NAMES("bc"), .meaning = "delete", .options = OPTIONS({NAMES("*"), .is_always_so = true})},
    {NAMES("g"), .meaning = "continue"},
    {NAMES("lm"), .meaning = "modules", .options = lm_options},
    {NAMES("lmv"), .meaning = "modules | " MODULE_DETAILS, .options = lm_options},
    {NAMES("lmvm"), .meaning = "modules | " MODULE_DETAILS},
    {NAMES("modules"), .meaning = "modules", .options = OPTIONS(DOTNET_DUMP_MODULE_OPTIONS)},
    {NAMES("address"), .meaning = "maps",
     .options = OPTIONS({NAMES("-summary"), .meaning = "rss"},
                        {AN_OPERAND, .filter = "where address <= {hex} && {hex} < end"})},
    {NAMES("~"), .meaning = "threads", .translate = translate_tilde, .is_verbatim = true},
    {NAMES("r", "registers"), .meaning = "registers",
     .options = OPTIONS({NAMES("-v", "--verbose"),
                         .instead = "`registers` shows all that coredig reads of a thread"})},
    {NAMES("k", "kb", "kn"), .meaning = "stack", .options = stack_options},
    {NAMES("kp"), .meaning = "stack --arguments", .options = stack_options},
    {NAMES("~*k"), .meaning = "stack --all", .options = stack_options},
    {NAMES("uniqstack"), .meaning = "stack --group"},
    {NAMES(".frame"), .meaning = "frame"},
    {NAMES("dv"), .meaning = "locals",
     .options = OPTIONS({NAMES("/t", "/i"), .is_always_so = true},
                        {NAMES("/v"), .filter = "select address name kind type value"})},
    {NAMES("analyze"), .meaning = "crash", .translate = translate_analyze,
     .options =
         OPTIONS({NAMES("-v"), .is_always_so = true}, {NAMES("-hang"), .meaning = "diagnose"})},
    {NAMES("dt"), .meaning = "type", .translate = translate_dt, .is_verbatim = true},
    {NAMES("?", "??"), .meaning = "print", .is_verbatim = true},
    {NAMES("dx"), .meaning = "print --depth 1", .translate = translate_depth, .is_verbatim = true},
    {NAMES("db"), MEMORY("memory --size 1")},
    {NAMES("dw"), MEMORY("memory --size 2")},
    {NAMES("dd"), MEMORY("memory --size 4")},
    {NAMES("dq", "dp", "dps", "d", "readmemory"), MEMORY("memory --size 8")},
    {NAMES("da"), MEMORY("memory --string")},
    {NAMES("dc", "du"),
     .instead = "`db ADDR` shows bytes beside their text, and `object ADDR` a managed string"},
    {NAMES("u"), .meaning = "disassemble", .translate = translate_range},
    {NAMES("ln"), .meaning = "whatis", .translate = translate_range},
    {NAMES(".load", ".loadby", ".cordll", "plugin load"),
     .reply = "Nothing needs loading: the commands of SOS are built in."},
    {NAMES(".sympath", ".symfix", ".reload"),
     .instead = "start coredig with --debug-dir DIR; `modules` shows the files that it found"},
    {0},
};
