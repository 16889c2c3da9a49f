// A bitmap is an array of words, with a bit for each index.
#pragma once

#include <stdbool.h>
#include <stdint.h>

static inline uint64_t bitmap_words(uint64_t bits)
{
    return bits / 64 + 1;
}

static inline bool bitmap_has(const uint64_t *bitmap, uint64_t index)
{
    return bitmap[index / 64] >> (index % 64) & 1;
}

// This takes no branch, which would be mispredicted where the condition is random.
static inline void bitmap_set_if(uint64_t *bitmap, uint64_t index, bool condition)
{
    bitmap[index / 64] |= (uint64_t)condition << (index % 64);
}

static inline void bitmap_set(uint64_t *bitmap, uint64_t index)
{
    bitmap_set_if(bitmap, index, true);
}

// This gives the first index from `from` on that is set, or else `end`.
static inline uint32_t bitmap_next(const uint64_t *bitmap, uint64_t from, uint32_t end)
{
    for (; from < end; from = (from | 63) + 1) {
        uint64_t bits = bitmap[from / 64] >> (from % 64);
        if (bits) {
            from += (uint64_t)__builtin_ctzll(bits);
            break;
        }
    }
    return from < end ? (uint32_t)from : end;
}

// This gives the last index up to `from` that is set. There must be one.
static inline uint32_t bitmap_previous(const uint64_t *bitmap, uint32_t from)
{
    for (;; from = (from & ~63U) - 1) {
        uint64_t bits = bitmap[from / 64] << (63 - from % 64);
        if (bits)
            return from - (uint32_t)__builtin_clzll(bits);
    }
}

#define each_bit(index, bitmap, first, end)                                                        \
    for (uint32_t index = bitmap_next(bitmap, first, end); index < (end);                          \
         index = bitmap_next(bitmap, (uint64_t)index + 1, end))

// On x86-64 the compiler's builtin is a call, since the oldest processors lack the instruction.
static inline uint32_t count_bits(uint64_t word)
{
    word -= word >> 1 & 0x5555555555555555;
    word = (word & 0x3333333333333333) + (word >> 2 & 0x3333333333333333);
    return (uint32_t)(((word + (word >> 4)) & 0x0f0f0f0f0f0f0f0f) * 0x0101010101010101 >> 56);
}

// This counts the bits of the index's word that come before it.
static inline uint32_t bitmap_rank_in_word(const uint64_t *bitmap, uint64_t index)
{
    return count_bits(bitmap[index / 64] & ((UINT64_C(1) << (index % 64)) - 1));
}
