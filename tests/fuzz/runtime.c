// Damages the real dump that COREDIG_FUZZ_DUMP names, and runs the main commands. The damage is to
// what those commands read of the sound dump: the runtime's descriptors and structures, type data,
// metadata, stacks and objects. The input says where, and how.

#include "core/lifecycle/dump_formats.h"
#include "core/lifecycle/lifecycle.h"
#include "tests/fuzz/harness.h"

enum {
    MOST_WOUNDS = 16,
    LARGEST_SMALL_READ = 256,
    LARGEST_WINDOW = 1 << 22,
};

enum harm {
    HARM_ZERO,
    HARM_ONES,
    HARM_BIT,
    HARM_BYTE,
    HARM_NEAR,     // a little more or less
    HARM_ITSELF,   // a pointer to itself, which makes a cycle
    HARM_BORROWED, // another word that was read, which is likely to be a sound pointer
    HARM_ANY,
    HARMS
};

struct order {
    uint32_t read;
    uint32_t offset;
    uint32_t harm;
    uint32_t amount;
};

struct wound {
    uint64_t address;
    uint64_t bits;
};

// A source takes no context.
static struct {
    const struct target_source *real;
    struct target_source wrapper;
    bool is_surveyed;
    unsigned sound_failures;
    address_ranges reads[2]; // small ones, and large
    struct map seen;
    struct wound wounds[MOST_WOUNDS];
    size_t wound_count;
} state;

// How many inputs changed what a command could do. The seeded driver reports it.
unsigned inputs_noticed;

static struct error *note_read(struct address_range range)
{
    uint64_t key = hash_number(range.start) ^ range.end;
    if (map_get(&state.seen, key))
        return NULL;
    TRY(map_put(&state.seen, key, &state));
    return vector_push(&state.reads[range.end - range.start > LARGEST_SMALL_READ], range);
}

// The bytes are in the dump's mapping, or somewhere in the window's own buffer.
static struct error *make_writable(struct window *window, uint8_t **result)
{
    size_t lead = (uintptr_t)window->bytes.data - (uintptr_t)window->buffer;
    if (lead < window->capacity) {
        *result = window->buffer + lead;
        return NULL;
    }
    struct bytes sound = bytes_slice(window->bytes, 0, LARGEST_WINDOW);
    TRY(window_reserve(window, sound.size));
    *result = memcpy(window->buffer, sound.data, sound.size);
    window->bytes = (struct bytes){*result, sound.size};
    return NULL;
}

static struct error *read_window(struct target *target, uint64_t address, uint64_t size,
                                 struct window *window)
{
    TRY(state.real->window(target, address, size, window));
    if (!state.is_surveyed)
        return note_read(
            (struct address_range){address, address + min_u64(window->bytes.size, LARGEST_WINDOW)});
    for (const struct wound *wound = state.wounds; wound < state.wounds + state.wound_count;
         wound++) {
        if (wound->address + sizeof(wound->bits) <= address ||
            wound->address >= address + window->bytes.size)
            continue;
        uint8_t *bytes;
        TRY(make_writable(window, &bytes));
        for (size_t i = 0; i < sizeof(wound->bits); i++) {
            if (wound->address + i - address < window->bytes.size)
                bytes[wound->address + i - address] = (uint8_t)(wound->bits >> i * CHAR_BIT);
        }
    }
    return NULL;
}

static uint64_t choose_address(uint32_t read, uint32_t offset)
{
    const address_ranges *reads = &state.reads[read % 4 == 0];
    const struct address_range *range = &reads->items[read / 4 % reads->count];
    return align_down(range->start + offset % (range->end - range->start), sizeof(uint64_t));
}

static uint64_t sound_word(struct target *target, uint64_t address)
{
    uint64_t word = 0;
    target_read_some(target, address, sizeof(word), &word);
    return word;
}

static struct wound make_wound(struct target *target, struct order order)
{
    uint64_t address = choose_address(order.read, order.offset);
    uint64_t word = sound_word(target, address);
    uint64_t results[HARMS] = {
        [HARM_ZERO] = 0,
        [HARM_ONES] = word | (uint64_t)UINT32_MAX << (order.amount % 2 * 32),
        [HARM_BIT] = word ^ UINT64_C(1) << order.amount % 64,
        [HARM_BYTE] = word ^ (uint64_t)(order.amount >> 8 & 0xff) << (order.amount % 8 * CHAR_BIT),
        [HARM_NEAR] = word + order.amount % 256 - 128,
        [HARM_ITSELF] = address - order.amount % 16 * sizeof(word),
        [HARM_BORROWED] =
            sound_word(target, choose_address(order.read + 4 * (order.amount % 64), order.amount)),
        [HARM_ANY] = hash_number(order.amount),
    };
    return (struct wound){address, results[order.harm % HARMS]};
}

static unsigned run(const uint8_t *data, size_t size)
{
    struct session session;
    struct target *target;
    struct program *program;
    quiet_session_init(&session);
    if (error_consume(dump_open(getenv("COREDIG_FUZZ_DUMP"), NULL, &session.progress, &target)))
        abort();
    for (state.wound_count = 0;
         state.wound_count < min_u64(size / sizeof(struct order), MOST_WOUNDS);
         state.wound_count++) {
        struct order order;
        memcpy(&order, data + state.wound_count * sizeof(order), sizeof(order));
        state.wounds[state.wound_count] = make_wound(target, order);
    }
    state.real = target->source;
    state.wrapper = *state.real;
    state.wrapper.window = read_window;
    target->source = &state.wrapper;
    unsigned troubled = UINT_MAX;
    if (!error_consume(program_create(target, &session.options, &program))) {
        session_replace_program(&session, program);
        troubled = run_main_commands(&session);
    }
    quiet_session_deinit(&session);
    return troubled;
}

int LLVMFuzzerInitialize(void);

int LLVMFuzzerInitialize(void)
{
    state.sound_failures = run(NULL, 0);
    state.is_surveyed = true;
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    inputs_noticed += run(data, size) != state.sound_failures;
    return 0;
}
