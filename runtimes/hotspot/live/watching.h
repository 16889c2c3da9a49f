// This file follows a live JVM's collections, by three breakpoints: where any pause begins, where
// it ends, and where every collector reports the heap's size, before and after each collection.
// Serial before JDK 25 needs a fourth, for the young collections that it gives up.
#pragma once

#include "runtimes/hotspot/vm/instance.h"

// This says whether a probe has stopped the process at the start or the end of the latest
// collection, and if so, what it showed.
bool watching_recall_stop(struct hotspot *jvm, struct collection_record *record, bool *has_ended);

// These are hooks of struct live_facet.
struct error *watching_choose_probes(void *instance, enum probe_purpose purpose,
                                     struct collection_probes *probes) MUST_CHECK;
struct error *watching_read_probe(void *instance, const struct probe *probe,
                                  const struct thread *thread, struct probe_reading *reading)
    MUST_CHECK;

// This says whether the VM thread is at work on an operation.
bool watching_is_in_pause(struct hotspot *jvm);
