// These are the rules of `diagnose` for a recording. docs/diagnosis.md has their thresholds.
#pragma once

#include "core/diagnosis/recorded/examination.h"

// This runs every rule whose events were recorded, and appends sentences on what was examined.
struct error *diagnose_recording(const struct excerpt *excerpt, struct findings *findings,
                                 struct text *sentences) MUST_CHECK;

recorded_rule find_rising_heap;
recorded_rule find_long_collections, find_long_safepoints, find_time_in_collections;
recorded_rule find_contended_locks;
recorded_rule find_slow_io;
recorded_rule find_thrown_storm;
recorded_rule find_full_code_cache, find_slow_class_loading;
