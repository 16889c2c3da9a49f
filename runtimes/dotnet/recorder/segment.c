#include "runtimes/dotnet/recorder/segment.h"

#include "runtimes/dotnet/eventpipe/nettrace_blocks.h"

struct stack_place {
    uint32_t id;
    size_t offset; // The stack's size is here, and then its bytes.
};

void segment_deinit(struct segment *segment)
{
    text_deinit(&segment->stacks);
    text_deinit(&segment->events);
    map_deinit(&segment->stack_places);
    arena_deinit(&segment->arena);
}

void segment_restart(struct segment *segment)
{
    segment_deinit(segment);
    *segment = (struct segment){.summary.writer = segment->summary.writer + 1};
}

void text_append_varint(struct text *text, uint64_t number)
{
    for (; number >= VARINT_MORE; number /= VARINT_MORE)
        text_append_bytes(text, &(uint8_t){(uint8_t)(number | VARINT_MORE)}, 1);
    text_append_bytes(text, &(uint8_t){(uint8_t)number}, 1);
}

// An event without a stack refers to an empty one, as the runtime's do.
static struct error *find_stack(struct segment *segment, struct bytes stack, uint64_t *id)
{
    uint64_t hash = hash_bytes(stack.data, stack.size);
    struct stack_place *place = map_get(&segment->stack_places, hash);
    struct cursor kept = cursor_at(text_bytes(&segment->stacks), place ? place->offset : 0);
    uint64_t size = cursor_unsigned(&kept, sizeof(uint32_t));
    if (!place || !bytes_equal(bytes_slice(kept.bytes, kept.offset, size), stack)) {
        place = ALLOCATED(arena_new(&segment->arena, struct stack_place, 1));
        *place = (struct stack_place){++segment->summary.stack_count, segment->stacks.length};
        text_append_bytes(&segment->stacks, &(uint32_t){(uint32_t)stack.size}, sizeof(uint32_t));
        if (stack.size)
            text_append_bytes(&segment->stacks, stack.data, stack.size);
        TRY(map_put(&segment->stack_places, hash, place));
    }
    *id = place->id;
    return text_check(&segment->stacks);
}

static void note_time(struct segment_summary *summary, uint64_t time_ns)
{
    summary->first_ns = summary->numbers ? min_u64(summary->first_ns, time_ns) : time_ns;
    summary->last_ns = max_u64(summary->last_ns, time_ns);
}

void segment_add_loss(struct segment *segment, uint64_t time_ns, uint64_t lost)
{
    // A reader takes a longer gap in the numbers for a new thread.
    uint32_t counted = (uint32_t)min_u64(lost, INT32_MAX / 2 - segment->summary.lost);
    note_time(&segment->summary, time_ns);
    segment->summary.numbers += counted;
    segment->summary.lost += counted;
}

static unsigned flag_if(bool condition, unsigned flag)
{
    return condition ? flag : 0;
}

struct error *segment_add(struct segment *segment, uint32_t key, const struct nettrace_event *event)
{
    static const uint8_t none[2 * NETTRACE_ACTIVITY_SIZE];
    const uint8_t *activities = event->activities ?: none;
    struct text *text = &segment->events;
    typeof(segment->previous) *previous = &segment->previous;
    uint64_t stack;
    TRY(find_stack(segment, event->stack, &stack));
    note_time(&segment->summary, event->time_ns);
    uint32_t skipped = segment->summary.numbers++ - previous->number;
    unsigned flags =
        flag_if(key != previous->type, HAS_TYPE) |
        flag_if(!text->length || skipped || event->processor != previous->processor, HAS_SEQUENCE) |
        flag_if(event->thread != previous->thread, HAS_THREAD) |
        flag_if(stack != previous->stack, HAS_STACK) |
        flag_if(memcmp(activities, previous->activities, sizeof(none)) != 0,
                HAS_ACTIVITY | HAS_RELATED_ACTIVITY) |
        flag_if(event->payload.size != previous->size, HAS_SIZE);
    text_append_bytes(text, &(uint8_t){(uint8_t)flags}, 1);
    if (flags & HAS_TYPE)
        text_append_varint(text, key);
    if (flags & HAS_SEQUENCE) {
        text_append_varint(text, skipped);
        text_append_varint(text, segment->summary.writer);
        text_append_varint(text, event->processor);
    }
    if (flags & HAS_THREAD)
        text_append_varint(text, event->thread);
    if (flags & HAS_STACK)
        text_append_varint(text, stack);
    text_append_varint(text, event->time_ns - previous->time_ns);
    if (flags & HAS_ACTIVITY)
        text_append_bytes(text, activities, sizeof(none));
    if (flags & HAS_SIZE)
        text_append_varint(text, event->payload.size);
    if (event->payload.size)
        text_append_bytes(text, event->payload.data, event->payload.size);
    *previous = (typeof(*previous)){key,
                                    event->thread,
                                    stack,
                                    event->time_ns,
                                    event->payload.size,
                                    segment->summary.numbers,
                                    event->processor,
                                    {0}};
    memcpy(previous->activities, activities, sizeof(none));
    return text_check(text);
}
