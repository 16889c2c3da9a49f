// This file says in which ways JDK 8 and 11 differ from the later versions, where a row of the
// layout cannot say it. A later version has none of these traits.
#pragma once

#include <stdbool.h>

enum {
    FIRST_MODERN_JDK = 17
};

struct jvm_traits {
    // Both versions have these.
    bool names_flag_types;       // A flag has the name of its type, and not a number.
    bool has_bare_references;    // A thread and a monitor point straight to their objects.
    bool has_root_variables;     // The JVM's own roots are variables, and not in storages.
    bool has_untagged_handles;   // A free JNI handle looks like any other address.
    bool links_threads;          // Threads are in a linked list.
    bool has_monitor_blocks;     // Monitors are in blocks, whether in use or not.
    bool waits_at_class_lock;    // A thread that awaits a class waits at an object of that class's.
    bool has_space_managers;     // This is the metaspace from before JDK 16.
    bool has_one_mutator_region; // G1's allocator knows no nodes of memory.
    bool keeps_all_archived;     // Nothing in any of G1's archive regions dies.
    bool keeps_cause_when_full;  // G1's full collection has the cause of the pause that failed.

    // Only JDK 11 has this.
    bool names_anonymous_by_address;

    // Only JDK 8 has these.
    bool has_bare_class_references; // A class and a loader point straight to their objects.
    bool has_handle_blocks;         // Global JNI handles are in blocks, as local ones are.
    bool frames_lack_mirror;        // An interpreted frame has no slot for its java.lang.Class.
    bool has_mutable_maps;          // Compiled code's maps are objects that point to their data.
    bool pools_point_to_classes;    // A constant for a class has its Klass or its Symbol.
    bool records_name_indexes;      // A backtrace has the index of a method's name in its pool.
    bool maps_omit_next;            // A Reference's map leaves out the link of its queue.
    bool numbers_tracers;           // A collection's number is in its tracer, and not its thread.
    bool has_error_object;          // A fatal error is an object, and not a set of variables.
    bool has_sparse_flags;          // Serial is the collector unless a flag names another.
    bool lacks_modules;
    bool falls_back_to_eden; // Java code allocates from eden when its buffer is full.
};
