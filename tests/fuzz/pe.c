// A PE image's file, and then the image as it would be loaded, with its own bytes for a stack.

#include "core/formats/pe/pe.h"
#include "core/api/x86_64.h"
#include "tests/fuzz/harness.h"

enum {
    LARGEST_IMAGE = 1 << 20,
    FUNCTIONS = 32,
    INSTRUCTIONS = 48,
};

static struct error *read_export(void *context, const char *name, uint32_t address)
{
    pe_constant_part(context, address);
    return *name ? NULL : error_stop();
}

static struct error *read_debug_entry(void *context, const struct pe_debug_entry *entry)
{
    uint8_t record[UINT8_MAX];
    struct bytes bytes = {record, min_u64(entry->size, sizeof(record))};
    TRY(pe_read(context, entry->address, bytes.size, record));
    pe_parse_code_view(bytes, &(struct pe_code_view){0});
    return NULL;
}

static struct error *unwind_function(const struct pe_image *image, uint32_t index)
{
    struct function_table table = pe_function_table(image);
    struct runtime_function function;
    struct caller caller;
    struct physical_frame frame = {.registers.known = UINT64_MAX};
    TRY(pe_read(image, (uint32_t)(table.first + index * sizeof(function)), sizeof(function),
                &function));
    TRY(function_table_find_extent(&table, function.start, &(struct function_extent){0}));
    frame.registers.values[X86_64_RBP] = SMALLEST_PAGE;
    for (unsigned offset = 0; offset < INSTRUCTIONS; offset++) {
        frame.address = (uint64_t)function.start + offset;
        frame.is_return_address = offset % 3 == 2;
        error_destroy(function_table_find_caller(&table, function, &frame, UINT64_MAX, &caller));
    }
    return NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct bytes file = {data, size};
    struct pe_image image;
    AUTO_TEXT struct text version = {0};
    if (error_consume(pe_image_of_file(&file, &image)))
        return 0;
    error_destroy(pe_each_export(&image, read_export, &image));
    error_destroy(pe_each_debug_entry(&image, read_debug_entry, &image));
    error_destroy(pe_append_version(&image, &version));

    AUTO_FREE uint8_t *memory = image.size <= LARGEST_IMAGE ? calloc(1, image.size) : NULL;
    struct bytes loaded = {memory, image.size};
    if (!memory)
        return 0;
    pe_load(&image, file, 0, memory);
    if (error_consume(pe_image_of_file(&loaded, &image)))
        return 0;
    image.is_flat = false;
    for (uint32_t i = 0; i < min_u64(pe_function_table(&image).count, FUNCTIONS); i++)
        error_destroy(unwind_function(&image, i));
    return 0;
}
