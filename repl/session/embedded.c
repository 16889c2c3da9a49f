#include "repl/session/embedded.h"

#include "core/base/text.h"

// The Makefile lists these files as what this one depends on. A page has its scripts in this order.
#define SOURCES(EACH)                                                                              \
    EACH(prelude, "repl/lua/", "prelude.lua", NULL)                                                \
    EACH(views, "repl/lua/", "views.lua", NULL)                                                    \
    EACH(work, "repl/lua/", "work.lua", NULL)                                                      \
    EACH(head_html, "repl/pages/", "head.html", NULL)                                              \
    EACH(page_css, "repl/pages/", "page.css", NULL)                                                \
    EACH(parts_js, "repl/pages/", "parts.js", NULL)                                                \
    EACH(tables_js, "repl/pages/", "tables.js", NULL)                                              \
    EACH(records_js, "repl/pages/", "records.js", NULL)                                            \
    EACH(flame_tree_js, "repl/pages/", "flame_tree.js", NULL)                                      \
    EACH(flames_js, "repl/pages/", "flames.js", NULL)                                              \
    EACH(flame_controls_js, "repl/pages/", "flame_controls.js", NULL)                              \
    EACH(timeline_js, "repl/pages/", "timeline.js", NULL)                                          \
    EACH(activity_js, "repl/pages/", "activity.js", NULL)                                          \
    EACH(regions_js, "repl/pages/", "regions.js", NULL)                                            \
    EACH(threads_js, "repl/pages/", "threads.js", NULL)                                            \
    EACH(suspects_js, "repl/pages/", "suspects.js", NULL)                                          \
    EACH(dominators_js, "repl/pages/", "dominators.js", NULL)                                      \
    EACH(overview_js, "repl/pages/", "overview.js", NULL)                                          \
    EACH(page_js, "repl/pages/", "page.js", NULL)                                                  \
    EACH(triage, "scripts/", "triage.lua", "What died and why, and what is on the heap")           \
    EACH(budget, "scripts/", "heap-budget.lua", "Fail when a type or the heap is over a limit")    \
    EACH(reasons, "scripts/", "gc-reasons.lua", "Why the collector runs, and what that costs")     \
    EACH(on_gc, "scripts/", "snapshot-on-gc.lua", "Take a snapshot at a chosen collection")        \
    EACH(oversized, "scripts/", "oversized-collections.lua", "Collections with much unused room")  \
    EACH(requests, "scripts/", "requests.lua", "Requests in flight, oldest first")                 \
    EACH(calls, "scripts/", "http-calls.lua", "Outgoing HTTP calls in flight")                     \
    EACH(timers, "scripts/", "timers.lua", "Timers by callback, most first")                       \
    EACH(queued, "scripts/", "queued-work.lua", "Work that waits in thread pools' queues")         \
    EACH(signature, "scripts/", "crash-signature.lua", "One stable line, for grouping crashes")

#define INCLUDE(SYMBOL, FOLDER, NAME, SUMMARY)                                                     \
    __asm__(".pushsection .rodata\n" #SYMBOL "_start: .incbin \"" FOLDER NAME "\"\n" #SYMBOL       \
            "_end:\n.popsection");                                                                 \
    extern const uint8_t SYMBOL##_start[] __attribute__((visibility("hidden")));                   \
    extern const uint8_t SYMBOL##_end[] __attribute__((visibility("hidden")));

#define LIST(SYMBOL, FOLDER, NAME, SUMMARY) {NAME, SUMMARY, SYMBOL##_start, SYMBOL##_end},

SOURCES(INCLUDE)

const struct embedded_source embedded_sources[] = {SOURCES(LIST){0}};

struct bytes embedded_find(const char *name)
{
    for (const struct embedded_source *source = embedded_sources; source->name; source++) {
        if (string_equal(source->name, name))
            return embedded_bytes(source);
    }
    return (struct bytes){0};
}

const struct embedded_source *embedded_inspection(const char *name)
{
    for (const struct embedded_source *source = embedded_sources; source->name; source++) {
        if (source->summary && string_starts_with(source->name, name) &&
            string_equal(source->name + strlen(name), ".lua"))
            return source;
    }
    return NULL;
}
