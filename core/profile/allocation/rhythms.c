#include "core/profile/allocation/rhythms.h"

#include <math.h>

#include "core/heap/walk/walk.h"

#define LONGEST_REST_NS (500 * NS_PER_MS)
#define SAME_SHARE 0.001

enum {
    BATCH = 128,
    LONGEST_READING = 1 << 19,
    MOST_RUNS = 512,
    LONGEST_PERIOD = 64, // A period has at most so many runs.
    FEWEST_PERIODS = 3,
    FEWEST_BYTES = 6 << 10, // A thread on .NET is sure to have had only 8 KiB to itself.

    REST_PER_READING = 200, // The reader rests for so many times as long as a reading takes.
    FEWEST_AGREEMENTS = 3,
    MOST_LAPSES = 16,
    LONGEST_WAIT = 100, // A type that has had none of so many samples is taken to get none.
};

// A run is some adjacent objects of one type and one size.
struct run {
    struct heap_type *type;
    uint64_t size;
    uint64_t count;
};

struct runs {
    struct run items[MOST_RUNS + BATCH];
    size_t count;
    uint64_t bytes;
};

void rhythm_reader_deinit(struct rhythm_reader *reader)
{
    window_deinit(&reader->window);
}

// The reading ends where the thread has not come yet, or where a collection has been. There are no
// runs if even the hit's object is gone.
static struct error *read_runs(struct heap *heap, struct window *window,
                               const struct allocation *allocation, struct runs *runs)
{
    struct heap_object objects[BATCH];
    uint64_t length = allocation->kind == ALLOCATION_TICK
                          ? LONGEST_READING
                          : min_u64(allocation->bytes, LONGEST_READING);
    struct scan_lane lane = {
        .next = allocation->address, .end = allocation->address + length, .objects = objects};
    struct error *error = NULL;
    window->bytes = (struct bytes){0};
    while (!error && lane.next < lane.end && runs->count < MOST_RUNS) {
        lane.count = 0;
        error = heap_scan_alone(heap, window, &lane, BATCH);
        if (runs->count == 0 &&
            (lane.count == 0 || objects->size != align_up(allocation->size, heap->map.alignment)))
            break;
        for (const struct heap_object *object = objects; object < objects + lane.count; object++) {
            struct run *last = runs->count ? &runs->items[runs->count - 1] : NULL;
            if (object->type->is_free)
                continue;
            runs->bytes += object->size;
            if (last && last->type == object->type && last->size == object->size)
                last->count++;
            else
                runs->items[runs->count++] = (struct run){object->type, object->size, 1};
        }
    }
    return error_keep_fatal(error);
}

// The first run began before the reading, so a period is counted from the second. The result is the
// one that holds for longest, or 0.
static size_t find_period(const struct runs *runs)
{
    size_t best = 0;
    uint64_t most = FEWEST_BYTES;
    for (size_t period = 2; period <= LONGEST_PERIOD; period++) {
        uint64_t bytes = 0;
        size_t end = 1;
        for (; end < runs->count; end++) {
            const struct run *run = &runs->items[end];
            if (end > period && memcmp(run, run - period, sizeof(*run)) != 0)
                break;
            bytes += run->size * run->count;
        }
        if (end > FEWEST_PERIODS * period && bytes > most) {
            best = period;
            most = bytes;
        }
    }
    return best;
}

static struct rhythm_share *find_share(struct rhythm *rhythm, uint64_t type)
{
    for (size_t i = 0; i < rhythm->count; i++) {
        if (rhythm->shares[i].type == type)
            return &rhythm->shares[i];
    }
    return NULL;
}

// The count stays 0 if the period has too many types.
static struct error *sum_shares(struct heap *heap, const struct run *runs, size_t period,
                                struct rhythm *found)
{
    double whole = 0;
    for (const struct run *run = runs; run < runs + period; run++)
        whole += (double)(run->size * run->count);
    for (const struct run *run = runs; run < runs + period; run++) {
        const char *name;
        TRY(heap_type_name(heap, run->type, &name));
        uint64_t type = hash_bytes(name, strlen(name));
        struct rhythm_share *share = find_share(found, type);
        if (!share && found->count == MOST_TYPES_IN_RHYTHM) {
            found->count = 0;
            break;
        }
        share = share ? share : &found->shares[found->count++];
        share->type = type;
        share->share += (double)(run->size * run->count) / whole;
    }
    return NULL;
}

static void lapse(struct rhythm *rhythm)
{
    if (rhythm->count > 0)
        *rhythm = (struct rhythm){.lapses = (unsigned)min_u64(rhythm->lapses + 1, MOST_LAPSES)};
}

static void compare(struct rhythm *rhythm, const struct rhythm *found)
{
    bool agrees = found->count == rhythm->count;
    for (size_t i = 0; agrees && i < found->count; i++) {
        const struct rhythm_share *known = find_share(rhythm, found->shares[i].type);
        agrees = known && fabs(known->share - found->shares[i].share) < SAME_SHARE;
    }
    if (!agrees) {
        lapse(rhythm);
        memcpy(rhythm->shares, found->shares, sizeof(found->shares));
        rhythm->count = found->count;
    }
    rhythm->agreements += found->count > 0;
}

static struct error *read_once(struct rhythm *rhythm, struct window *window,
                               struct program *program, const struct allocation *allocation)
{
    struct heap *heap;
    struct runs runs;
    struct rhythm found = {0};
    runs.count = runs.bytes = 0;
    TRY(program_heap(program, &heap));
    TRY(read_runs(heap, window, allocation, &runs));
    size_t period = find_period(&runs);
    TRY(sum_shares(heap, runs.items + 1, period, &found));
    // A reading that is too short for the thread's period says nothing against it.
    if (period || runs.count > (size_t)FEWEST_PERIODS * LONGEST_PERIOD ||
        runs.bytes > LONGEST_READING / 2)
        compare(rhythm, &found);
    return NULL;
}

struct error *rhythm_read(struct rhythm *rhythm, struct rhythm_reader *reader,
                          struct program *program, const struct allocation *allocation)
{
    bool begins_buffer =
        allocation->kind == ALLOCATION_NEW_BUFFER || allocation->kind == ALLOCATION_TICK;
    if (!begins_buffer || monotonic_ns() < reader->next_ns)
        return NULL;
    uint64_t began = thread_cpu_ns();
    struct error *error = read_once(rhythm, &reader->window, program, allocation);
    // The first reading also finds the heap, and says nothing of what the next will take.
    uint64_t rest = reader->next_ns ? (thread_cpu_ns() - began) * REST_PER_READING : 0;
    reader->next_ns = monotonic_ns() + min_u64(rest, LONGEST_REST_NS);
    return error_keep_fatal(error);
}

double rhythm_correct(struct rhythm *rhythm, const char *type, double bytes, double *missed)
{
    struct rhythm_share *own = type ? find_share(rhythm, hash_bytes(type, strlen(type))) : NULL;
    if (type && !own)
        lapse(rhythm);
    if (!own || rhythm->agreements < (unsigned)FEWEST_AGREEMENTS << rhythm->lapses)
        return bytes;
    own->waited = 0;
    for (struct rhythm_share *each = rhythm->shares; each < rhythm->shares + rhythm->count;
         each++) {
        each->owed += each->share * bytes;
        if (each != own && ++each->waited >= LONGEST_WAIT) {
            *missed += each->owed;
            each->owed = 0;
        }
    }
    bytes = own->owed;
    own->owed = 0;
    return bytes;
}
