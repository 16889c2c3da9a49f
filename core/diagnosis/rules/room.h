// This file says how much room a process has left, and what has taken the rest.
#pragma once

#include "core/diagnosis/facts.h"

// These give a note if there is room to spare, or if the limit is unknown.
enum severity judge_heap_room(const struct facts *facts);
enum severity judge_container_room(const struct facts *facts);

// This counts the live bytes that the collector cannot let go of when memory is short.
uint64_t firm_live_bytes(const struct facts *facts);

// This gives the owner outside the heap that has the most. Mapped files do not count, since the
// kernel can drop their pages.
enum memory_owner largest_native_owner(const struct facts *facts);
bool owner_is_native(enum memory_owner owner);

// This makes the holder the finding's, and appends its name to the summary.
struct error *finding_name_holder(struct findings *findings, struct finding *finding,
                                  const char *holder) MUST_CHECK;
void finding_show_path(struct finding *finding, const struct leak *leak);

// This appends text such as "Shop.Cache.Sessions holds 80.1 MiB, in 150,000 Shop.Session". It also
// makes the suspect the finding's holder, and adds its path to the evidence.
struct error *finding_blame_leak(struct findings *findings, struct finding *finding,
                                 const struct facts *facts, const struct leak *leak) MUST_CHECK;

// Each of these ends the finding's sentence with what fills that memory, and sets its command.
struct error *finding_explain_heap(struct findings *findings, struct finding *finding,
                                   const struct facts *facts) MUST_CHECK;
void finding_explain_native(struct finding *finding, const struct facts *facts);

// This appends to the summary how many of the suspect's loaders cannot unload.
void finding_count_loaders(struct finding *finding, const struct suspect *suspect);
