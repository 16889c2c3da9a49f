// How a thread is called in a sentence or a heading: `thread 4711 "importer"`.
#pragma once

#include "core/api/threads.h"
#include "core/program/program.h"

// Gives the runtime's name for the thread, or else the kernel's, or NULL if it has neither.
struct error *program_thread_name(struct program *program, uint64_t id, const char **name)
    MUST_CHECK;

// These append `4711 "importer"`, and the same without the id. The name may be NULL.
void text_append_thread_name(struct text *text, const char *name);
void text_append_thread(struct text *text, uint64_t id, const char *name);

// A program may name its threads after its users or requests, so what is meant to be passed on
// has only their ids.
void text_append_without_thread_names(struct text *text, const char *labelled);
