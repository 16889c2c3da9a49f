// A label, such as `thread 4711 "importer"`, names a thread in a sentence or a heading.
#pragma once

#include "core/api/threads.h"
#include "core/program/program.h"

// This gives the runtime's name for the thread, or else the kernel's, or NULL if it has neither.
struct error *program_thread_name(struct program *program, uint64_t id, const char **name)
    MUST_CHECK;

// The first appends a space and `"importer"`, and the second `4711 "importer"`. The name may be
// NULL.
void text_append_thread_name(struct text *text, const char *name);
void text_append_thread(struct text *text, uint64_t id, const char *name);

// A program may name its threads after its users or requests, so what is meant to be passed on
// has no more than `most` bytes of each name. A character is kept whole or not at all.
void text_append_cut_name(struct text *text, const char *name, size_t length, size_t most);

// These cut or remove the name in each label of a text. A virtual thread's is always removed.
void text_append_cutting_thread_names(struct text *text, const char *labelled, size_t most);
void text_append_without_thread_names(struct text *text, const char *labelled);
