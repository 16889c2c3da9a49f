// A cell is one typed value of a result. A zeroed cell is unknown. A cell borrows its text.
#pragma once

#include "core/base/text.h"

enum cell_kind {
    CELL_UNKNOWN,
    CELL_TEXT,
    CELL_LINES, // The text is a list of lines, each ended by a newline.
    CELL_BOOL,
    CELL_ADDRESS,
    CELL_SIZE,     // A size is in bytes, and is negative for a difference or an overdrawn budget.
    CELL_COUNT,    // A count is an amount that it makes sense to add up.
    CELL_INTEGER,  // An integer is an identifier, an index or a signed value.
    CELL_UNSIGNED, // The value may need all 64 bits.
    CELL_REAL,
};

struct cell {
    enum cell_kind kind;
    bool is_pointer; // The cell is an integer that people read as an address, as IntPtr is.
    union {
        const char *text;
        uint64_t bits;   // This holds a bool, an address or an unsigned value.
        int64_t integer; // This holds a size, a count or an integer.
        double real;
    };
};

struct named_cell {
    const char *name;
    struct cell cell;
    const char *origin; // For a setting, this says who set it, or is NULL if that is unknown.
};

static inline struct cell cell_unknown(void)
{
    return (struct cell){.kind = CELL_UNKNOWN};
}

// A NULL text gives an unknown cell.
static inline struct cell cell_text(const char *text)
{
    return (struct cell){.kind = text ? CELL_TEXT : CELL_UNKNOWN, .text = text};
}

static inline struct cell cell_lines(const char *lines)
{
    return (struct cell){.kind = lines ? CELL_LINES : CELL_UNKNOWN, .text = lines};
}

static inline struct cell cell_bool(bool value)
{
    return (struct cell){.kind = CELL_BOOL, .bits = value};
}

static inline struct cell cell_address(uint64_t address)
{
    return (struct cell){.kind = CELL_ADDRESS, .bits = address};
}

static inline struct cell cell_size(uint64_t bytes)
{
    return (struct cell){.kind = CELL_SIZE, .bits = bytes};
}

static inline struct cell cell_count(uint64_t count)
{
    return (struct cell){.kind = CELL_COUNT, .bits = count};
}

static inline struct cell cell_integer(int64_t integer)
{
    return (struct cell){.kind = CELL_INTEGER, .integer = integer};
}

static inline struct cell cell_unsigned(uint64_t bits)
{
    return (struct cell){.kind = CELL_UNSIGNED, .bits = bits};
}

static inline struct cell cell_real(double real)
{
    return (struct cell){.kind = CELL_REAL, .real = real};
}

static inline struct cell cell_if(bool known, struct cell cell)
{
    return known ? cell : cell_unknown();
}

static inline bool cell_has_text(struct cell cell)
{
    return cell.kind == CELL_TEXT || cell.kind == CELL_LINES;
}

static inline bool cell_is_signed(struct cell cell)
{
    return cell.kind == CELL_SIZE || cell.kind == CELL_COUNT || cell.kind == CELL_INTEGER;
}

static inline double cell_as_real(struct cell cell)
{
    if (cell.kind == CELL_REAL)
        return cell.real;
    return cell_is_signed(cell) ? (double)cell.integer : (double)cell.bits;
}

// The order is total: unknown cells come first, then numbers by value, and then texts.
int cell_compare(struct cell left, struct cell right);

// This appends the exact value, without units or escapes, and nothing for an unknown cell.
void text_append_cell(struct text *text, struct cell cell);

// This gives the cell its own copy of its text.
struct error *cell_keep(struct cell *cell, struct arena *arena) MUST_CHECK;
