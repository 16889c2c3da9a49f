// This header has what only core reads of a PE image. core/api/pe.h has the rest.
#pragma once

#include "core/api/machine_code.h"
#include "core/api/pe.h"

#define PE_SECTION_DISCARDABLE 0x02000000U
#define PE_SECTION_EXECUTABLE 0x20000000U
#define PE_SECTION_WRITABLE 0x80000000U

// These are the flags of unwind data.
enum {
    UNWIND_HAS_HANDLER = 3,
    UNWIND_IS_CHAINED = 4,
    LONGEST_UNWIND_CHAIN = 32,
};

// This reads the headers of an image in a file's bytes, which must outlive it.
struct error *pe_image_of_file(const struct bytes *file, struct pe_image *image) MUST_CHECK;

static inline struct error *pe_read(const struct pe_image *image, uint32_t address, size_t size,
                                    void *buffer)
{
    return image->memory.read(image->memory.context, pe_locate(image, address), size, buffer);
}

// The result is NULL if no section has the relative address.
const struct pe_section *pe_section_at(const struct pe_image *image, uint64_t address);

// This gives the part around a relative address that the loader at most relocates. It is empty if
// the loader or the program may write there.
struct address_range pe_constant_part(const struct pe_image *image, uint64_t address);

// This lays a file's image out as the loader would at `base`, in `image->size` bytes of zeros.
void pe_load(const struct pe_image *image, struct bytes file, uint64_t base, uint8_t *loaded);

typedef struct error *pe_export_visitor(void *context, const char *name, uint32_t address);

// This visits the exports that have names, but for those that are forwarded to another library.
struct error *pe_each_export(const struct pe_image *image, pe_export_visitor *visit, void *context)
    MUST_CHECK;

// This appends the file's version, as in "10.0.1226.42308", or nothing if it has none.
struct error *pe_append_version(const struct pe_image *image, struct text *text) MUST_CHECK;

// The image must not be flat.
struct function_table pe_function_table(const struct pe_image *image);

// This reads the header of a function's unwind data. An entry may stand for another, and is then
// replaced by that one.
struct error *function_table_read_header(const struct function_table *table,
                                         struct runtime_function *function,
                                         struct unwind_data *data) MUST_CHECK;

// This replaces a piece of a function, whose data are chained, by the piece that it continues.
struct error *function_table_follow_chain(const struct function_table *table,
                                          const struct unwind_data *data,
                                          struct runtime_function *function) MUST_CHECK;

// This gives the piece with which the function at an address begins, or zeros if it has no entry.
struct error *function_table_find_first(const struct function_table *table, uint64_t address,
                                        struct runtime_function *first) MUST_CHECK;

// This is module_function_at(), but leaves the extent empty if there is no entry. The extent has
// the pieces of the function that adjoin the one with the address.
struct error *function_table_find_extent(const struct function_table *table, uint64_t address,
                                         struct function_extent *extent) MUST_CHECK;
