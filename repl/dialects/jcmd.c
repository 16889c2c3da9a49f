// These are the habits of jcmd's users. Each says what a dump shows of the same thing.

#include "repl/dialects/habit.h"

#define SCALE_OPTION                                                                               \
    {                                                                                              \
        NAMES("scale"), .instead = "text chooses its own units, and --json gives bytes"            \
    }

const struct habit jcmd_habits[] = {
    {NAMES("jcmd"), .translate = translate_prefix, .is_verbatim = true},

    {NAMES("Thread.print", "jstack"), .meaning = "stack --all --managed",
     .caveat = "these are the stacks; `locks` shows the locks and any deadlock",
     .options = OPTIONS({NAMES("-l"), .instead = "use `stack --all --managed; locks`"},
                        {NAMES("-e"), .instead = "use `threads; stack --all --managed`"})},
    {NAMES("Thread.dump_to_file"), .instead = "use `stack --all --virtual | save FILE`"},
    {NAMES("Thread.vthread_scheduler", "Thread.vthread_pollers"),
     .instead = "`threads --virtual` shows what each virtual thread waits for, and its carrier"},

    {NAMES("GC.class_histogram"), .meaning = "histogram --live",
     .options = OPTIONS({NAMES("-all"), .meaning = "histogram"},
                        {NAMES("-parallel"), .instead = "start coredig with -j N"})},
    {NAMES("GC.heap_info"), .meaning = "generations"},
    {NAMES("GC.finalizer_info"), .meaning = "finalizers --ready | group type"},
    {NAMES("GC.heap_dump"), .instead = "`export FILE` writes every object, live or dead, as HPROF"},
    {NAMES("GC.run", "GC.run_finalization"),
     .instead = "coredig changes nothing in a process, but `histogram --live` leaves garbage out"},

    {NAMES("VM.version"), .meaning = "info"},
    {NAMES("VM.command_line"), .meaning = "info | select command_line"},
    {NAMES("VM.flags"), .meaning = "settings | where origin != \"default\"",
     .options = OPTIONS({NAMES("-all"), .meaning = "settings"})},
    {NAMES("VM.system_properties"), .meaning = "object java.lang.System.props"},
    {NAMES("VM.info", "VM.uptime", "JVMTI.data_dump"),
     .instead = "`info` describes the JVM, and `source triage` gives an overview of its state"},
    {NAMES("VM.events"), .instead = "`gc` shows the last collection, and `exceptions` what was "
                                    "thrown"},
    {NAMES("VM.dynlibs", "System.map"), .meaning = "maps"},
    {NAMES("System.dump_map"), .instead = "use `maps | save FILE`"},
    {NAMES("System.native_heap_info"),
     .instead = "`rss --parts` has a row for each arena of malloc"},
    {NAMES("VM.native_memory"), .meaning = "rss",
     .options =
         OPTIONS({NAMES("summary"), .is_always_so = true},
                 {NAMES("detail", "statistics"), .instead = "`rss --parts` divides it further"},
                 {NAMES("baseline", "summary.diff", "detail.diff"),
                  .instead = "use `snapshot FILE` now, and `rss --diff FILE` later"},
                 SCALE_OPTION)},

    {NAMES("VM.classloader_stats"), .meaning = "loaders"},
    {NAMES("VM.classloaders"), .meaning = "loaders",
     .caveat = "the loaders are ordered by size, and not by their parents",
     .options = OPTIONS({NAMES("show-classes", "verbose"),
                         .instead = "`types` lists the classes, and `histogram --by loader` sums "
                                    "their objects"},
                        {NAMES("fold"), .instead = "`loaders | group type` merges equal loaders"})},
    {NAMES("VM.metaspace"),
     .instead = "`loaders` shows the metaspace that each loader uses, and `rss` all of it"},
    {NAMES("VM.classes"), .meaning = "types",
     .options = OPTIONS({NAMES("-verbose"), .instead = "`type NAME` shows the fields of a class"})},
    {NAMES("VM.class_hierarchy"),
     .instead = "`histogram --type NAME --subtypes` finds the subclasses that have objects"},
    {NAMES("VM.stringtable"), .instead = "`strings` shows the strings that are repeated"},
    {NAMES("VM.symboltable", "VM.systemdictionary"),
     .instead = "`types` lists the classes, and `loaders` counts them"},

    {NAMES("Compiler.codecache", "Compiler.codelist", "Compiler.CodeHeap_Analytics",
           "Compiler.memory", "Compiler.perfmap"),
     .instead = "`rss` sums the compiled code, and `whatis ADDR` names the method at an address"},
    {NAMES("Compiler.queue"),
     .instead = "`stack --thread '*Compiler*'` shows the compilers' threads"},
    {NAMES("Compiler.directives_print", "ManagementAgent.status", "VM.log"),
     .instead = "`info` and `settings` show how the JVM was started"},
    {NAMES("JFR.check", "JFR.configure", "JFR.dump", "JFR.start", "JFR.stop", "JFR.view"),
     .instead = "`profile` and `gctrace` record a running process"},
    {NAMES("VM.set_flag", "VM.cds", "System.trim_native_heap", "JVMTI.agent_load",
           "Compiler.directives_add", "Compiler.directives_clear", "Compiler.directives_remove",
           "ManagementAgent.start", "ManagementAgent.start_local", "ManagementAgent.stop"),
     .instead = "coredig changes nothing in a process, so use the JDK's own `jcmd`"},
    {0},
};
