#include "core/arch/system_waits.h"

enum {
    FUTEX_COMMAND_MASK = 0x7f,
    WAKE = 1,
    WAIT_FOR_BITS = 9,
    LARGEST_CLOCK = 16,
};

enum system_wait waiting_calls_find(const struct waiting_calls *calls, uint64_t number,
                                    uint64_t first, uint64_t second)
{
    // A wait with a timeout that was interrupted once goes on under another number, with the same
    // arguments. It is a futex's, a sleep, or a poll.
    if (number == calls->restart) {
        bool is_futex = second <= UINT16_MAX && second > FUTEX_COMMAND_MASK &&
                        (second & FUTEX_COMMAND_MASK) % WAIT_FOR_BITS == 0;
        return first < LARGEST_CLOCK ? SYSTEM_WAIT_TIME
               : is_futex            ? SYSTEM_WAIT_FUTEX
                                     : SYSTEM_WAIT_IO;
    }
    for (const struct waiting_call *call = calls->items; call < calls->items + calls->count;
         call++) {
        if (call->number != number)
            continue;
        bool wakes = call->wait == SYSTEM_WAIT_FUTEX && (second & FUTEX_COMMAND_MASK) == WAKE;
        return wakes ? SYSTEM_WAIT_NONE : call->wait;
    }
    return SYSTEM_WAIT_NONE;
}
