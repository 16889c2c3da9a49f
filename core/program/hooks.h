// Core keeps a whole copy of a plugin's table and its facets, with NULL for every hook that the
// plugin leaves out or was built without.
#pragma once

#include "core/plugin.h"

// Each member is the one of its name in struct runtime.
struct hooks {
    const char *name;
    typeof(((struct runtime *)0)->close) close;
    typeof(((struct runtime *)0)->map_heap) map_heap;
    typeof(((struct runtime *)0)->describe_type) describe_type;
    typeof(((struct runtime *)0)->scan) scan;
    typeof(((struct runtime *)0)->name_type) name_type;
    typeof(((struct runtime *)0)->roots) roots;
    struct setup_facet setup;
    struct objects_facet objects;
    struct code_facet code;
    struct collector_facet collector;
    struct threads_facet threads;
    struct hangs_facet hangs;
    struct live_facet live;
    struct file_facet file;
    struct events_facet events;
    struct recorder_facet recorder;
};

void hooks_copy(struct hooks *hooks, const struct runtime *plugin);
