// The compiler's records are the same on every processor, but for the numbers of the registers and
// the widths that suit each one's code.
#pragma once

#include "core/plugin.h"

struct processor_encoding {
    // These are the numbers of struct registers, by the processor's own.
    const unsigned *registers;
    size_t register_count;

    unsigned usual_frame_register; // A header has the difference from this number.
    unsigned instruction_unit;     // A method's length counts units of so many bytes.
    unsigned editable_sizes;       // A method that can be edited has so many sizes in its header.

    // These are the widths of the groups of bits in three kinds of number.
    unsigned frame_register_width;
    unsigned safepoint_count_width;
    unsigned register_count_width;
};

const struct processor_encoding *processor_encoding_of(const struct target *target);

// This gives the number in struct registers, or MOST_REGISTERS if there is no such register.
unsigned processor_register(const struct processor_encoding *encoding, uint64_t own_number);

struct gc_info_format {
    const struct processor_encoding *encoding;
    unsigned slim_return_bits; // These say what the method returns, in each kind of header.
    unsigned fat_return_bits;
    bool has_parent_slot; // Funclets find their parent's frame through a slot, the PSPSym.
    unsigned call_bias;   // A call is listed this many bytes before its return address.
    unsigned offset_unit; // Offsets in the code count units of so many bytes.
};

// The result is NULL for a version of .NET whose format is unknown.
const struct gc_info_format *gc_info_format_of(const struct target *target,
                                               unsigned dotnet_version);
