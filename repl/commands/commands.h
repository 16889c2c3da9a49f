// This file declares every command, under the file that defines it. groups.c arranges them for
// help.
#pragma once

#include "repl/language/arguments.h"

// These options choose a span of a recording.
#define SPAN_OPTIONS                                                                               \
    {"from", "TIME",                                                                               \
     "in a recording, begin here: 90s, -30s from its end, 14:02 in UTC, or RFC 3339",              \
     OPERAND_WORD},                                                                                \
    {                                                                                              \
        "to", "TIME", "in a recording, end here", OPERAND_WORD                                     \
    }

// target.c
extern const struct command command_open, command_info, command_machine, command_layout,
    command_modules, command_maps;
// diagnose.c
extern const struct command command_diagnose;
// threads.c
extern const struct command command_threads, command_thread, command_registers;
// stack.c
extern const struct command command_stack;
// frame.c
extern const struct command command_frame, command_locals, command_stackobjects;
// locks.c and tasks.c
extern const struct command command_locks, command_tasks;
// crash.c
extern const struct command command_crash, command_exception;
// process.c
extern const struct command command_attach, command_run, command_detach, command_pause,
    command_resume;
// snapshot.c
extern const struct command command_snapshot;
// profile.c
extern const struct command command_profile;
// stat.c
extern const struct command command_stat;
// annotate.c
extern const struct command command_annotate;
// report.c
extern const struct command command_report;
// rss.c
extern const struct command command_rss;
// breakpoints.c
extern const struct command command_break, command_watch, command_breakpoints, command_delete;
// continue.c
extern const struct command command_continue;
// gctrace.c
extern const struct command command_gctrace;
// counters.c
extern const struct command command_counters;
// values.c
extern const struct command command_print, command_type, command_symbols;
// memory.c
extern const struct command command_memory, command_disassemble, command_whatis;
// collector.c
extern const struct command command_gc, command_generations, command_regions, command_settings;
// heap.c
extern const struct command command_histogram, command_types, command_objects, command_verify;
// holes.c
extern const struct command command_holes;
// loaders.c
extern const struct command command_loaders;
// export.c
extern const struct command command_export;
// exceptions.c
extern const struct command command_exceptions;
// object.c
extern const struct command command_object, command_statics;
// roots.c
extern const struct command command_roots, command_finalizers;
// paths.c
extern const struct command command_path, command_referrers;
// retention.c
extern const struct command command_retained, command_dominators;
// leaks.c
extern const struct command command_leaks;
// strings.c
extern const struct command command_strings;
// diff.c
extern const struct command command_diff;
// filters.c
extern const struct command command_where, command_sort, command_head, command_select;
// save.c
extern const struct command command_save;
// aggregates.c
extern const struct command command_count, command_sum, command_group;
// scripting.c
extern const struct command command_source, command_set, command_assert, command_echo, command_quit;
// events.c
extern const struct command command_events;
extern const struct command command_record;
// Each of these is in the file of its command's name, in recorded/.
extern const struct recorded_form recorded_info, recorded_profile, recorded_gctrace,
    recorded_counters, recorded_exceptions, recorded_diagnose, recorded_report;
// help.c
extern const struct command command_help;
