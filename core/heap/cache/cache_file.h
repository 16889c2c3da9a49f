// A cache file has some arrays that were worked out from one dump, under a key that stands for all
// that they depend on. It appears whole or not at all, and is read only if its key and its checksum
// are right.
#pragma once

#include "core/program/program.h"

enum {
    MOST_CACHED_ARRAYS = 11
};

struct cached_array {
    void *items;
    uint64_t size; // The size is in bytes.
};

struct cached_arrays {
    struct cached_array all[MOST_CACHED_ARRAYS];
    uint64_t checksum; // Reading and writing both set it.
};

// This frees the arrays that were read, and that have not been taken.
void cached_arrays_deinit(struct cached_arrays *arrays);

// This makes the folder if there is none, and a private one inside it.
struct error *cache_folder_prepare(const char *path) MUST_CHECK;

// A dump has one file of each name. The arrays are as from a storage. This fails with
// ERROR_NOT_FOUND unless there is such a file that can be believed.
struct error *cache_file_read(struct program *program, const char *name, uint64_t key,
                              struct cached_arrays *arrays) MUST_CHECK;

struct error *cache_file_write(struct program *program, const char *name, uint64_t key,
                               struct cached_arrays *arrays) MUST_CHECK;

// This adds some bytes to a key.
uint64_t cache_key_add(uint64_t key, const void *bytes, size_t size);
