// Blocks of one size share a group of slots, which has a mapping of its own or lies in a slot of
// another group. Each group has a record, and the records fill a list of areas.

#include "core/memory/musl_malloc.h"

#include "core/api/machine_code.h"
#include "core/base/map.h"

enum {
    UNIT = 16,
    AREA_SIZE = 4096,
    MAPPING_UNIT = 4096,
    LARGE_CLASS = 63,
};

// These are the sizes of slots, in units.
static const uint16_t slot_sizes[] = {
    1,   2,   3,   4,    5,    6,    7,    8,    9,    10,   12,   15,   18,   20,   25,   31,
    36,  42,  50,  63,   72,   84,   102,  127,  146,  170,  204,  255,  292,  340,  409,  511,
    584, 682, 818, 1023, 1169, 1364, 1637, 2047, 2340, 2730, 3276, 4095, 4680, 5460, 6552, 8191};

struct group_record {
    uint64_t links[2];
    uint64_t group; // It is 0 if the record is not in use.
    uint32_t available_slots;
    uint32_t freed_slots;
    uint64_t last_slot : 5;
    uint64_t is_freeable : 1;
    uint64_t size_class : 6;
    uint64_t mapping_units : 52;
};

struct area {
    uint64_t secret;
    uint64_t next;
    int32_t count;
    struct group_record records[101];
};

struct survey {
    struct program *program;
    struct ledger *ledger;
    uint64_t first_area;
    uint64_t secret;
    struct memory_amount free_amount;
};

// The allocator's state begins with a random number, which each area repeats.
static struct error *search_for_state(void *context, const struct window *window)
{
    // The state also has the size of pages, on a processor that has several.
    static const size_t area_offsets[] = {56, 64};
    struct survey *survey = context;
    for (size_t at = 0; at + sizeof(uint64_t) <= window->bytes.size; at += sizeof(uint64_t)) {
        uint64_t secret = load_u64(window->bytes.data + at);
        array_each (offset, area_offsets) {
            struct cursor cursor = cursor_at(window->bytes, at + *offset);
            uint64_t address = cursor_unsigned(&cursor, sizeof(uint64_t));
            struct area area;
            if (!secret || !address || address % AREA_SIZE ||
                error_consume(target_read(survey->program->target, address,
                                          offsetof(struct area, records), &area)) ||
                area.secret != secret || area.count != ARRAY_SIZE(area.records))
                continue;
            survey->first_area = address;
            survey->secret = secret;
            return error_stop();
        }
    }
    return NULL;
}

// The loader gives malloc the spare ends of modules' pages, which stay the modules'.
static struct error *take_group(struct survey *survey, const struct group_record *record)
{
    uint64_t mapped = (uint64_t)record->mapping_units * MAPPING_UNIT;
    if (!record->group || modules_at(survey->program->modules, record->group))
        return NULL;
    bool is_large = record->size_class == LARGE_CLASS;
    if (!is_large && record->size_class >= ARRAY_SIZE(slot_sizes))
        return error_create(ERROR_CORRUPT, "a group's record is damaged");
    uint64_t size = is_large || (mapped && record->last_slot == 0)
                        ? mapped - UNIT
                        : (uint64_t)slot_sizes[record->size_class] * UNIT;
    for (unsigned slot = 0; !is_large && slot <= record->last_slot; slot++) {
        uint64_t start = record->group + UNIT + slot * size;
        if ((record->available_slots | record->freed_slots) >> slot & 1)
            ledger_measure(survey->ledger, (struct address_range){start, start + size},
                           &survey->free_amount);
    }
    uint64_t end = record->group + align_up(mapped, target_page_size(survey->program->target));
    return ledger_claim(survey->ledger,
                        &(struct memory_claim){{record->group, end},
                                               OWNER_MALLOC_USED,
                                               is_large ? "large blocks" : "small blocks"});
}

static struct error *take_areas(struct survey *survey)
{
    AUTO_MAP struct map seen = {0};
    struct area area;
    for (uint64_t address = survey->first_area; address; address = area.next) {
        TRY(progress_check(survey->program->options.progress));
        TRY(target_read(survey->program->target, address, sizeof(area), &area));
        if (area.secret != survey->secret || map_get(&seen, address))
            return error_create(ERROR_CORRUPT, "its list of records is damaged");
        TRY(map_put(&seen, address, survey));
        TRY(ledger_claim(
            survey->ledger,
            &(struct memory_claim){{address, address + AREA_SIZE}, OWNER_MALLOC_USED, "records"}));
        array_each (record, area.records)
            TRY(take_group(survey, record));
    }
    return NULL;
}

struct error *musl_malloc_claim(struct program *program, struct ledger *ledger,
                                struct partial *partial)
{
    struct survey survey = {.program = program, .ledger = ledger};
    struct module *library = modules_c_library(program->modules);
    if (library)
        TRY(error_keep_fatal(module_each_data_window(library, search_for_state, &survey)));
    if (!survey.first_area)
        return NULL;
    TRY(partial_go_on_without(partial, "of malloc's memory", take_areas(&survey)));
    TRY(ledger_settle(ledger));
    struct account *used;
    struct account *unused;
    TRY(ledger_account(ledger, OWNER_MALLOC_USED, "small blocks", &used));
    TRY(ledger_account(ledger, OWNER_MALLOC_FREE, "small blocks", &unused));
    account_transfer(used, unused, survey.free_amount);
    return NULL;
}
