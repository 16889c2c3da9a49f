#include "core/memory/ledger.h"

void ledger_deinit(struct ledger *ledger)
{
    array_each (ranges, ledger->unclaimed)
        vector_deinit(ranges);
    array_each (names, ledger->by_name)
        map_deinit(names);
    vector_deinit(&ledger->pending);
    vector_deinit(&ledger->accounts);
    arena_deinit(&ledger->arena);
}

struct error *ledger_account(struct ledger *ledger, enum memory_owner owner, const char *part,
                             struct account **account)
{
    *account = map_get_name(&ledger->by_name[owner], part ? part : "");
    if (*account)
        return NULL;
    const char *name = ALLOCATED(arena_string(&ledger->arena, part ? part : ""));
    *account = ALLOCATED(arena_new(&ledger->arena, struct account, 1));
    **account = (struct account){.owner = owner, .part = part ? name : NULL};
    TRY(vector_push(&ledger->accounts, *account));
    return map_put_name(&ledger->by_name[owner], name, *account);
}

static struct error *fold_view(address_ranges *ranges, struct address_range view, uint64_t same_as)
{
    AUTO_VECTOR address_ranges parts = {0};
    vector_each (range, ranges) {
        uint64_t start = min_u64(max_u64(range->start, view.start), range->end);
        uint64_t end = max_u64(min_u64(range->end, view.end), start);
        TRY(vector_push(&parts, (struct address_range){range->start, start}));
        TRY(vector_push(&parts, (struct address_range){start - view.start + same_as,
                                                       end - view.start + same_as}));
        TRY(vector_push(&parts, (struct address_range){end, range->end}));
    }
    vector_sort_by_key(&parts);
    ranges->count = 0;
    vector_each (part, &parts)
        TRY(ranges_append(ranges, *part));
    return NULL;
}

struct error *ledger_fold_view(struct ledger *ledger, struct address_range view, uint64_t same_as)
{
    TRY(fold_view(&ledger->unclaimed[RESIDENT], view, same_as));
    return fold_view(&ledger->unclaimed[COMMITTED], view, same_as);
}

struct error *ledger_claim(void *context, const struct memory_claim *claim)
{
    struct ledger *ledger = context;
    struct posting posting = {.range = claim->range};
    if (claim->range.start >= claim->range.end || claim->owner >= OWNER_COUNT)
        return NULL;
    TRY(ledger_account(ledger, claim->owner, claim->part, &posting.account));
    return vector_push(&ledger->pending, posting);
}

static struct error *settle_measure(struct ledger *ledger, enum measure measure)
{
    AUTO_VECTOR address_ranges before = ledger->unclaimed[measure];
    address_ranges *left = &ledger->unclaimed[measure];
    *left = (address_ranges){0};
    size_t next = 0;
    vector_each (range, &before) {
        uint64_t at = range->start;
        for (; next < ledger->pending.count; next++) {
            const struct posting *posting = &ledger->pending.items[next];
            uint64_t start = max_u64(posting->range.start, at);
            uint64_t end = min_u64(posting->range.end, range->end);
            if (start < end) {
                TRY(ranges_append(left, (struct address_range){at, start}));
                posting->account->amount.bytes[measure] += end - start;
                at = end;
            }
            if (posting->range.end > range->end)
                break;
        }
        TRY(ranges_append(left, (struct address_range){at, range->end}));
    }
    return NULL;
}

struct error *ledger_settle(struct ledger *ledger)
{
    vector_sort_by_key(&ledger->pending);
    TRY(settle_measure(ledger, RESIDENT));
    TRY(settle_measure(ledger, COMMITTED));
    ledger->pending.count = 0;
    return NULL;
}

void ledger_measure(const struct ledger *ledger, struct address_range range,
                    struct memory_amount *amount)
{
    for (size_t i = 0; i < MEASURES; i++)
        amount->bytes[i] += ranges_overlap(&ledger->unclaimed[i], range);
}

void account_transfer(struct account *from, struct account *to, struct memory_amount amount)
{
    for (size_t i = 0; i < MEASURES; i++) {
        uint64_t bytes = min_u64(amount.bytes[i], from->amount.bytes[i]);
        from->amount.bytes[i] -= bytes;
        to->amount.bytes[i] += bytes;
    }
}

const char *memory_owner_name(enum memory_owner owner)
{
    static const char *const names[OWNER_COUNT] = {
        [OWNER_OBJECTS] = "managed objects",   [OWNER_HEAP_FREE] = "free space in the heap",
        [OWNER_HEAP] = "managed heap",         [OWNER_COLLECTOR] = "collector bookkeeping",
        [OWNER_TYPES] = "type data",           [OWNER_CODE] = "generated code",
        [OWNER_STACKS] = "thread stacks",      [OWNER_DIRECT_BUFFERS] = "direct buffers",
        [OWNER_MALLOC_USED] = "malloc in use", [OWNER_MALLOC_FREE] = "malloc free",
        [OWNER_FILES] = "mapped files",        [OWNER_UNEXPLAINED] = "unexplained",
    };
    return names[owner];
}
