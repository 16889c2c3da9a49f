#include "runtimes/dotnet/nativeaot/vm/sections.h"

#include "runtimes/dotnet/nativeaot/vm/system.h"

#define SIGNATURE "RTR"

struct module_header {
    char signature[4];
    uint16_t major;
    uint16_t minor;
    uint32_t flags;
    uint16_t section_count;
    uint8_t row_size;
    uint8_t row_type;
};

struct section_row {
    int32_t id;
    int32_t flags;
    uint64_t start;
    uint64_t end;
};

// From .NET 11 on a row ends after its start, and has its section's size in the place of flags.
enum {
    SHORT_ROW = offsetof(struct section_row, end)
};

struct error *sections_resolve(struct nativeaot *aot)
{
    uint64_t address = 0;
    TRY(aot->system->find_module_header(aot, &address));
    layout_set(&aot->layout, AOT_MODULE_HEADER, address, SOURCE_RUNTIME);
    struct address_range cell;
    TRY(section_find(aot, SECTION_TYPE_MANAGER_CELL, &cell));
    aot->type_manager_cell = cell.start;
    return NULL;
}

struct error *section_find(struct nativeaot *aot, enum section_id id, struct address_range *range)
{
    uint64_t address;
    struct module_header header;
    TRY(layout_get(&aot->layout, AOT_MODULE_HEADER, &address));
    TRY(target_read(aot->target, address, sizeof(header), &header));
    if (memcmp(header.signature, SIGNATURE, sizeof(header.signature)) != 0 ||
        (header.row_size != sizeof(struct section_row) && header.row_size != SHORT_ROW))
        return error_create(ERROR_CORRUPT,
                            "the ReadyToRun header of %s is not one that coredig knows",
                            module_name(aot->module));
    for (unsigned i = 0; i < header.section_count; i++) {
        struct section_row row = {0};
        TRY(target_read(aot->target, address + sizeof(header) + (uint64_t)i * header.row_size,
                        header.row_size, &row));
        if (header.row_size == SHORT_ROW)
            row.end = row.start + (uint32_t)row.flags;
        if (row.id == (int32_t)id) {
            *range = (struct address_range){
                row.start, max_u64(row.start, min_u64(row.end, module_range(aot->module).end))};
            return NULL;
        }
    }
    return error_create(ERROR_NOT_FOUND, "%s has no ReadyToRun section %d",
                        module_name(aot->module), id);
}

struct error *section_read(struct nativeaot *aot, enum section_id id, struct window *window)
{
    struct address_range range;
    TRY(section_find(aot, id, &range));
    if (range.start == range.end || range.start < module_range(aot->module).start)
        return error_create(ERROR_NOT_FOUND, "ReadyToRun section %d of %s is empty", id,
                            module_name(aot->module));
    return target_span(aot->target, range.start, range.end - range.start, window);
}
