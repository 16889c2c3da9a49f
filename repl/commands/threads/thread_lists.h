// This file puts several threads in one cell, and finds the threads that a word means.
#pragma once

#include "core/stack/thread_label.h"
#include "core/threads/census.h"
#include "repl/language/command.h"

struct thread_texts {
    struct text ids;        // Spaces divide the ids.
    struct text names;      // Each thread has a line, which is empty if it has no name.
    struct text for_people; // The text reads `12 "payer", 13 "auditor" and 40 more`.
};

#define AUTO_THREAD_TEXTS CLEANUP(thread_texts_deinit)

void thread_texts_fill(struct thread_texts *texts, struct any_thread *const *threads, size_t count,
                       size_t most_for_people);
void thread_texts_deinit(struct thread_texts *texts);

typedef VECTOR(struct any_thread *) chosen_threads;

// The word is an id, a position in `threads`, a name or a glob of names. NULL means the selected
// thread. With `is_virtual`, a number is a virtual thread's id. The parked virtual threads are
// added to the census for a glob, or if no other thread matches. The call fails if no thread
// matches at all.
struct error *call_choose_threads(struct call *call, struct census *census, const char *word,
                                  bool is_virtual, chosen_threads *chosen) MUST_CHECK;
