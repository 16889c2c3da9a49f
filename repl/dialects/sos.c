// These are the habits of those who use SOS, in dotnet-dump or in a debugger. The commands that
// dotnet-dump has from WinDbg are in windbg.c.

#include "repl/dialects/habit.h"

#define BY_HEAP_OR_SEGMENT                                                                         \
    {                                                                                              \
        NAMES("-heap", "-segment"),                                                                \
            .instead = "`regions` gives the bounds of each, for `| where address >= START`"        \
    }

// Progress is only ever drawn on a terminal, and never among the results.
#define WALK_OPTIONS                                                                               \
    {NAMES("-noprogress"), .is_always_so = true},                                                  \
    {                                                                                              \
        NAMES("-ignoreGCState"),                                                                   \
            .instead = "leave it out: coredig reads what it can of a heap in mid-collection"       \
    }

#define TYPE_NAME_OPTION                                                                           \
    {                                                                                              \
        NAMES("-type"), ANY_VALUE, .adds = "--type-contains {}", .is_part_of_type_name = true      \
    }

#define STRING_VALUES "objects --type System.String | group this"

// To SOS, free space is objects of the type Free.
static const struct habit_option dumpheap_options[] = {
    {NAMES("-type"), NAMES("Free"), .with = "-stat", .meaning = "holes --totals"},
    {NAMES("-type"), NAMES("Free"), .with = "-short", .meaning = "holes --short"},
    {NAMES("-type"), NAMES("Free"), .meaning = "holes"},
    {NAMES("-strings"), .with = "-stat", .meaning = STRING_VALUES},
    {NAMES("-strings"), .meaning = STRING_VALUES},
    {NAMES("-bycount"), .with = "-stat", .meaning = "histogram | sort -count"},
    {AN_OPERAND, .with = "-stat", .instead = "`dumpheap START END | group type` sums a range"},
    {NAMES("-stat"), .meaning = "histogram"},
    {NAMES("-short"), .meaning = "objects --short"},
    TYPE_NAME_OPTION,
    {NAMES("-mt"), ANY_VALUE, .adds = "--type-id {}"},
    {NAMES("-min"), ANY_VALUE, .adds = "--min-size {}"},
    {NAMES("-max"), ANY_VALUE, .adds = "--max-size {}"},
    {NAMES("-gen"), NAMES("foh"), .adds = "--generation frozen"},
    {NAMES("-gen"), ANY_VALUE, .adds = "--generation {}"},
    {NAMES("-live"), .adds = "--live"},
    {NAMES("-dead"), .adds = "--dead"},
    {AN_OPERAND, .filter = "where address >= {hex}"},
    {AN_OPERAND, .filter = "where address < {hex}"},
    {NAMES("-bycount"), .instead = "it sorts the table of `dumpheap -stat`"},
    {NAMES("-thinlock"), .instead = "`locks` lists the monitors that are held, thin or not"},
    {NAMES("-startAtLowerBound"), .instead = "`dumpheap START` needs no help to find an object"},
    BY_HEAP_OR_SEGMENT,
    WALK_OPTIONS,
    {0},
};

static const struct habit_option dumpgen_options[] = {
    {NAMES("-mt"), ANY_VALUE, .meaning = "objects", .adds = "--type-id {}"},
    TYPE_NAME_OPTION,
    {NAMES("foh"), .adds = "--generation frozen"},
    {AN_OPERAND, .adds = "--generation {}"},
    {0},
};

static const struct habit_option clrstack_options[] = {
    {NAMES("-all"), .adds = "--all"},
    {NAMES("-a"), .adds = "--arguments --locals"},
    {NAMES("-p"), .adds = "--arguments"},
    {NAMES("-l"), .adds = "--locals"},
    {NAMES("-f"), .meaning = "stack --parameters"},
    {NAMES("-c"), ANY_VALUE, .instead = "`clrstack N` shows the first N frames"},
    {NAMES("-n"), .instead = "`clrstack | select frame function` leaves the lines out"},
    {NAMES("-r"), .instead = "`frame N; registers` shows the registers of a frame"},
    {NAMES("-i"), .instead = "`clrstack -a` names the variables, and `print NAME` opens one"},
    {NAMES("-gc"), .instead = "`roots --kind stack` lists the references in each frame"},
    {0},
};

static const struct habit_option thread_options[] = {
    {NAMES("-t", "--tid"), ANY_VALUE, .meaning = "thread", .adds = "{}"},
    {NAMES("-v", "--verbose"), .instead = "`threads | select COLUMN...` shows the hidden columns"},
    {0},
};

#define DEPENDENT_HANDLES                                                                          \
    "a dependent handle goes by its value, where SOS takes its key; one without a value is left "  \
    "out"
#define HANDLES_CALLED(NAME) .filter = "where name == \"" NAME " handle\""

static const struct habit_option gchandles_options[] = {
    {NAMES("-type"), NAMES("Pinned", "pinned"), HANDLES_CALLED("pinned")},
    {NAMES("-type"), NAMES("Strong", "strong"), HANDLES_CALLED("strong")},
    {NAMES("-type"), NAMES("WeakShort", "weakshort"), HANDLES_CALLED("weak")},
    {NAMES("-type"), NAMES("WeakLong", "weaklong"), HANDLES_CALLED("long weak")},
    {NAMES("-type"), NAMES("Dependent", "dependent"), HANDLES_CALLED("dependent"),
     .caveat = DEPENDENT_HANDLES},
    {NAMES("-type"), NAMES("AsyncPinned", "asyncpinned"), HANDLES_CALLED("async pinned")},
    {NAMES("-type"), NAMES("RefCounted", "refcounted"), HANDLES_CALLED("reference-counted")},
    {NAMES("-type"), ANY_VALUE,
     .instead = "`gchandles | group name` lists the kinds, and `roots GLOB` takes one"},
    {NAMES("-stat"), .filter = "group type", .caveat = DEPENDENT_HANDLES},
    {NAMES("-perdomain"), .instead = "there is one domain, so `gchandles -stat` covers it"},
    {0},
};

static const struct habit_option finalizequeue_options[] = {
    {NAMES("-mt"), ANY_VALUE, .filter = "where type_id == {hex}"},
    {NAMES("-stat", "-summary"), .meaning = "finalizers | group type"},
    {NAMES("-short"), .meaning = "finalizers | select address"},
    {NAMES("-allReady"),
     .instead = "`finalizers --ready` lists those that a collection has queued"},
    {NAMES("-detail"), .instead = "it is about COM; `finalizers` lists every finalizable object"},
    {0},
};

static const struct habit_option dumpasync_options[] = {
    {NAMES("--stats", "-stats", "-stat"), .meaning = "tasks --methods | group function"},
    {NAMES("--coalesce"), .is_always_so = true},
    {NAMES("-f", "--fields", "-fields"),
     .instead = "`tasks --chain N | where async | object --depth 2` shows a chain's fields"},
    {NAMES("--type", "-type"),
     .instead = "`tasks | where matches(function, \"*TEXT*\")` finds the chains"},
    {NAMES("-mt", "--methodtable"), .instead = "`tasks | where type_id == MT` finds the chains"},
    {NAMES("-addr", "--address"),
     .instead = "`tasks --chain N` has the addresses of a chain's members"},
    {NAMES("-t", "--tasks", "-tasks", "-c", "--completed", "-completed"),
     .instead = "`objects --type System.Threading.Tasks.Task --subtypes` lists every task"},
    {0},
};

static const struct habit_option eeheap_options[] = {
    {NAMES("-heap"), ANY_VALUE, .with = "-gc", .meaning = "regions", .filter = "where heap == {}"},
    {NAMES("-heap"), ANY_VALUE, .meaning = "regions", .filter = "where heap == {}"},
    {NAMES("-gc"), .meaning = "generations"},
    {NAMES("-loader"), .meaning = "loaders"},
    {NAMES("-segment"), .instead = "`regions | where address == START` shows one"},
    {AN_OPERAND, .instead = "`regions | where address >= START && end <= END` shows a range"},
    {0},
};

// The rows are in the order in which `object` must get them, since its last --depth wins.
static const struct habit_option dumparray_options[] = {
    {NAMES("-start"), ANY_VALUE, .adds = "--skip {}"},
    {NAMES("-length"), ANY_VALUE, .adds = "--count {}"},
    {NAMES("-details"), .adds = "--depth 2"},
    {NAMES("-nofields"), .adds = "--depth 1"},
    {0},
};

static struct error *translate_thread_position(struct translation *translation)
{
    vector_each (word, &translation->operands) {
        translation->meaning = "thread";
        append_thread_at(translation, word->raw, &translation->arguments);
    }
    return NULL;
}

static struct error *require_generation(struct translation *translation)
{
    if (translation->operands.count > 0)
        return translation_refuse(translation, translation->operands.items[0].raw,
                                  "`histogram` counts all generations together");
    const char *at = translation->rest;
    return strstr(text_string(&translation->added), "--generation")
               ? NULL
               : error_create(ERROR_USAGE, "%s needs a generation, as in `%s gen2%s%s`",
                              translation->name, translation->name, at[0] ? " " : "", at);
}

// This translates "MODULE!TYPE" and "MODULE TYPE". A type whose module is unknown is shown too.
static struct error *translate_name2ee(struct translation *translation)
{
    const words *all = &translation->operands;
    const char *module = all->count > 0 ? all->items[0].text : "";
    size_t length = strcspn(module, "!");
    if (all->count != (module[length] ? 1 : 2) || strpbrk(module, "\"'\\"))
        return translation_refuse(translation, translation->rest,
                                  "write it as in `name2ee *!System.String`");
    if (module[length])
        text_format(&translation->arguments, " '%s'", module + length + 1);
    else
        text_format(&translation->arguments, " %s", all->items[1].raw);
    const char *assembly = ALLOCATED(arena_substring(translation->arena, module, length));
    length -= string_ends_with(assembly, ".dll") ? strlen(".dll") : 0;
    return vector_push(&translation->filters,
                       ALLOCATED(arena_format(translation->arena,
                                              "where module == null || matches(module, \"%.*s\")",
                                              (int)length, assembly)));
}

const struct habit sos_habits[] = {
    {NAMES("sos", "ext", "sos."), .translate = translate_prefix, .is_verbatim = true},
    {NAMES("soshelp"), .meaning = "help"},

    // These are about the process and its runtime.
    {NAMES("eeversion"), .meaning = "info"},
    {NAMES("runtimes", "setruntime", "sosstatus"),
     .instead = "`info` shows the one runtime that coredig found"},
    {NAMES("clrmodules", "assemblies"), .meaning = "modules *.dll",
     .options = OPTIONS(
         {NAMES("-n", "--name"), .instead = "`modules GLOB` takes a glob, and no regex"},
         {NAMES("-v", "--verbose"), .instead = "`lmvm *.dll` shows all that coredig knows"})},
    {NAMES("maddress"), .meaning = "rss --parts",
     .options = OPTIONS({NAMES("-summary", "-stat", "-s"), .meaning = "rss"},
                        {NAMES("-list", "-l", "-orderBySize", "-images", "-i"),
                         .instead = "`maps` lists the ranges, and `modules` the images"})},
    {NAMES("dumpdomain"), .meaning = "loaders",
     .options = OPTIONS({AN_OPERAND, .instead = "there is one domain, which `loaders` shows"})},
    {NAMES("dumpalc"), .meaning = "loaders"},
    {NAMES("findappdomain"), .instead = "`loaders ADDR` shows an object's load context"},
    {NAMES("dumpassembly", "dumpmodule"),
     .instead = "`modules GLOB` shows an assembly, and `histogram --by module` its objects"},

    // These are about threads.
    {NAMES("clrthreads"), .meaning = "threads",
     .options = OPTIONS({NAMES("-live", "-special"), .is_always_so = true},
                        {NAMES("-managedexception"),
                         .instead = "`threads | where exception != null` finds such threads"})},
    {NAMES("setthread"), .meaning = "thread", .options = thread_options,
     .translate = translate_thread_position},
    {NAMES("threads"), .meaning = "threads", .options = thread_options,
     .translate = translate_thread_position},
    {NAMES("threadstate"), .instead = "`threads` says what each thread is doing"},
    {NAMES("clrstack"), .meaning = "stack --parameters --managed", .options = clrstack_options},
    {NAMES("dumpstack"), .meaning = "stack",
     .options = OPTIONS({NAMES("-ee"), .adds = "--managed"})},
    {NAMES("eestack"), .meaning = "stack --all",
     .options = OPTIONS({NAMES("-ee"), .adds = "--managed"})},
    {NAMES("pstacks", "parallelstacks"), .meaning = "stack --group --managed",
     .options = OPTIONS({NAMES("-r", "--runtime"), .meaning = "stack --group"},
                        {NAMES("-a", "--allthreads"), .filter = "select count function threads"})},
    {NAMES("dso", "dumpstackobjects"), .meaning = "stackobjects",
     .options = OPTIONS({NAMES("-verify"), .is_always_so = true},
                        {AN_OPERAND, .instead = "`dso | where slot >= START` takes a range"})},
    {NAMES("syncblk"), .meaning = "locks",
     .options = OPTIONS(
         {NAMES("-all"), .instead = "`locks --idle` lists every lock that is held or awaited"},
         {AN_OPERAND, .instead = "`locks | where address == ADDR` shows one object's lock"})},
    {NAMES("dumpasync"), .meaning = "tasks", .options = dumpasync_options},
    {NAMES("taskstate", "tks"), .instead = "`object ADDR` shows a task's m_stateFlags, and `tasks` "
                                           "lists those that are pending"},
    {NAMES("threadpool"), .meaning = "tasks",
     .options = OPTIONS({NAMES("-wi", "-stat", "-summary"),
                         .instead = "`threadpoolqueue` shows the work that is queued"},
                        {NAMES("-hc", "-ti"), .instead = "`tasks` shows the pool as it is now"})},

    // These run shipped inspections.
    {NAMES("threadpoolqueue", "tpq"), .meaning = "source queued-work"},
    {NAMES("timerinfo", "ti"), .meaning = "source timers"},
    {NAMES("dumprequests"), .meaning = "source requests"},
    {NAMES("dumphttp"), .meaning = "source http-calls",
     .caveat = "these are the calls in flight; SOS also lists those that have ended",
     .options = OPTIONS({NAMES("--pending"), .meaning = "source http-calls"},
                        {NAMES("--stats", "--completed", "--uri", "--statuscode"),
                         .instead = "`source http-calls` lists the calls, and `objects --type "
                                    "System.Net.Http.HttpResponseMessage` the responses"})},

    // These are about failures.
    {NAMES("crashinfo"), .meaning = "crash",
     .options = OPTIONS({NAMES("-e", "--moduleEnumerationScheme"),
                         .instead = "`crash` finds the runtime's record by itself"})},
    {NAMES("analyzeoom"), .instead =
                              "`crash` has the collector's record if the process died of it, "
                              "and `exceptions --type '*OutOfMemory*'` finds caught ones"},
    {NAMES("pe", "printexception"), .meaning = "crash",
     .options = OPTIONS({NAMES("-nested", "-lines"), .is_always_so = true},
                        {NAMES("-ccw"), .instead = "`pe ADDR` takes the exception itself"},
                        {AN_OPERAND, .meaning = "exception", .adds = "{}"})},
    {NAMES("dumpexceptions"), .meaning = "exceptions",
     .options = OPTIONS(
         {NAMES("-type"), ANY_VALUE, .adds = "--type \"*{text}*\"", .is_part_of_type_name = true},
         {NAMES("-live"), .adds = "--live"},
         {NAMES("-dead", "-gen"), .instead = "`objects --type System.Exception --subtypes` takes "
                                             "--dead and --generation"})},

    // These are about the heap as a whole.
    {NAMES("eeheap"), .meaning = "generations", .options = eeheap_options,
     .caveat = "this is the collector's heap; `eeheap -loader` shows the loaders' heaps"},
    {NAMES("gcheapstat"), .meaning = "generations",
     .options = OPTIONS({NAMES("-inclUnrooted", "-iu", "-unreachable"),
                         .instead = "`objects --dead | group generation` sums the garbage"})},
    {NAMES("sizestats"), .instead = "`objects | group generation` and `histogram` sum the sizes"},
    {NAMES("dumpgcdata"), .instead = "`gc` shows the last collection, and `gctrace` each new one"},
    {NAMES("dumpheap"), .meaning = "objects", .options = dumpheap_options},
    {NAMES("dumpgen", "dg"), .meaning = "histogram", .options = dumpgen_options,
     .translate = require_generation},
    {NAMES("dumpruntimetypes"),
     .meaning = "objects --type System.RuntimeType | select address Name"},
    {NAMES("gchandles"), .meaning = "roots --kind handle", .options = gchandles_options},
    {NAMES("finalizequeue", "fq"), .meaning = "finalizers", .options = finalizequeue_options},
    {NAMES("notreachableinrange"), .instead = "`dumpheap -dead START END` lists the garbage there"},
    {NAMES("ephrefs", "ephtoloh"),
     .instead = "`objects --generation NAME | referrers` shows what refers into a generation"},
    {NAMES("traverseheap"), .instead = "`objects | save FILE` writes the objects, and `dominators "
                                       "--output FILE` draws what retains them"},
    {NAMES("verifyheap"), .meaning = "verify",
     .options = OPTIONS(BY_HEAP_OR_SEGMENT, WALK_OPTIONS,
                        {AN_OPERAND, .instead = "`verify` checks the whole heap"})},
    {NAMES("verifyobj", "vo"), .instead = "`verify` checks every object"},

    // These are about one object.
    {NAMES("dumpobj", "do"), .meaning = "object",
     .options = OPTIONS(
         {NAMES("-nofields"), ANY_VALUE, .meaning = "print --depth 0", .adds = "(object){hex}"},
         {NAMES("-refs"), .instead = "`object ADDR --raw | where address != null` lists them"})},
    {NAMES("dumpobjgcrefs"), .instead = "`object ADDR --raw | where address != null` lists them"},
    {NAMES("dumparray"), .meaning = "object", .options = dumparray_options},
    {NAMES("dumpdelegate", "dumpconcurrentdictionary", "dcd", "dumpconcurrentqueue", "dcq"),
     .meaning = "object"},
    {NAMES("gcwhere"), .meaning = "whatis"},
    {NAMES("listnearobj", "lno"), .instead = "`whatis ADDR` finds the object around an address, "
                                             "and `dumpheap START END` its neighbours"},
    {NAMES("gcroot"), .meaning = "path --all --merge",
     .options = OPTIONS({NAMES("-nostacks", "--nostacks"), .adds = "--no-stacks"},
                        {NAMES("-all"), .is_always_so = true},
                        {NAMES("-limit"), ANY_VALUE, .filter = "where path < {}"},
                        {NAMES("-gcgen"), .instead = "`referrers ADDR` lists what refers to it"})},
    {NAMES("pathto"), .instead = "`path TARGET --all` shows the chains from the roots, and "
                                 "`referrers TARGET` goes back a step"},
    {NAMES("objsize"), .meaning = "retained",
     .caveat = "SOS counts all that the object reaches; this is what it alone keeps alive",
     .options = OPTIONS({NAMES("-stat", "-summary", "-short", "-strings", "-mt"),
                         .instead = "`dominators ADDR --by type` sums what it retains"})},

    // These are about types and code.
    {NAMES("dumpmt"), .meaning = "type --id",
     .options = OPTIONS({NAMES("-md", "-all"), .instead = "coredig does not list a type's methods; "
                                                          "`whatis TYPE.METHOD` finds one"})},
    {NAMES("dumpvc"), .meaning = "type --id"},
    {NAMES("dumpclass"), .instead = "`type NAME` and `dumpmt MT` show a type's fields"},
    {NAMES("name2ee"), .meaning = "types --ids", .translate = translate_name2ee,
     .caveat = "this finds types; `whatis TYPE.METHOD` finds a method's code"},
    {NAMES("token2ee"), .instead = "`name2ee MODULE!TYPE` finds a type by its name"},
    {NAMES("ip2md"), .meaning = "whatis"},
    {NAMES("clru"), .meaning = "disassemble"},
    {NAMES("bpmd"), .instead = "`break TYPE.METHOD` stops at a managed method"},
    {NAMES("dumpmd", "dumpil", "ehinfo", "gcinfo"),
     .instead = "`whatis ADDR` names the method at an address, and `disassemble TYPE.METHOD` shows "
                "its code"},
    {NAMES("dumpsig", "dumpsigelem"),
     .instead = "`stack --parameters` shows signatures, and `type NAME` the types of fields"},

    // These are about the stress log, and about SOS itself.
    {NAMES("dumplog", "histinit", "histclear", "histobj", "histobjfind", "histroot", "histstats"),
     .instead = "the stress log is not read, but `gctrace` follows a process's collections"},
    {NAMES("setclrpath", "sosflush"),
     .reply = "Nothing needs setting or flushing: coredig reads the runtime without the DAC."},
    {NAMES("setsymbolserver", "loadsymbols"),
     .instead = "start coredig with --debug-dir DIR; `modules` shows the files that it found"},
    {NAMES("logopen", "logclose"),
     .instead = "a result goes to a file as in `histogram | save FILE`"},
    {NAMES("logging", "dbgout", "enummem"),
     .instead = "`layout` shows what coredig has read of the runtime, and from where"},
    {0},
};
