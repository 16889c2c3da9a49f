// This file arranges the built-in commands in groups, for `help`.

#include "repl/commands/commands.h"

#define GROUP(TITLE, ...)                                                                          \
    {                                                                                              \
        (TITLE), (const struct command *const[])                                                   \
        {                                                                                          \
            __VA_ARGS__, NULL                                                                      \
        }                                                                                          \
    }

const struct command_group command_groups[] = {
    GROUP("The target", &command_open, &command_diagnose, &command_info, &command_machine,
          &command_layout, &command_modules, &command_maps),
    GROUP("Live processes", &command_attach, &command_run, &command_detach, &command_pause,
          &command_resume, &command_gctrace, &command_counters, &command_snapshot),
    GROUP("Profiles and reports", &command_profile, &command_annotate, &command_stat,
          &command_report),
    GROUP("Recordings", &command_events, &command_record),
    GROUP("Breakpoints", &command_break, &command_watch, &command_breakpoints, &command_delete,
          &command_continue),
    GROUP("Threads", &command_crash, &command_threads, &command_thread, &command_stack,
          &command_frame, &command_locals, &command_stackobjects, &command_registers,
          &command_locks, &command_tasks),
    GROUP("Values and memory", &command_print, &command_type, &command_symbols, &command_memory,
          &command_disassemble, &command_whatis),
    GROUP("The collector", &command_gc, &command_generations, &command_regions, &command_holes,
          &command_settings),
    GROUP("The heap", &command_histogram, &command_types, &command_loaders, &command_objects,
          &command_object, &command_statics, &command_exceptions, &command_exception,
          &command_verify, &command_export),
    GROUP("Leaks", &command_leaks, &command_path, &command_referrers, &command_retained,
          &command_dominators, &command_roots, &command_finalizers, &command_strings, &command_diff,
          &command_rss),
    GROUP("Pipelines", &command_where, &command_sort, &command_head, &command_select,
          &command_count, &command_sum, &command_group, &command_save),
    GROUP("Scripts and the prompt", &command_source, &command_set, &command_assert, &command_echo,
          &command_help, &command_quit),
    {NULL, NULL},
};
