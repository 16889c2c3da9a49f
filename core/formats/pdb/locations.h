// This file reads a local variable from where CodeView places it: a register, the stack, or pieces
// of both.
#pragma once

#include "core/formats/pdb/reader.h"

struct pdb_frame {
    struct pdb_data *data;
    const struct registers *registers;
    struct bytes symbols; // These are the symbols of the function's unit.
    uint64_t address; // It is inside the current instruction, and counts from the image's start.

    // These are CodeView's numbers of the registers that a variable's offset may count from.
    uint16_t locals_base;
    uint16_t arguments_base;

    bool is_set_up; // The function is past its prologue, and not yet in its epilogue.
    bool is_optimised;
};

// This fills in the last four members from the function's records.
void pdb_frame_describe(struct pdb_frame *frame, struct codeview_record function,
                        bool is_in_main_body, bool is_calling);

// This reads an S_LOCAL by the ranges that follow it. The value comes in unknown, with its type,
// and stays so if no range has the address or the register is lost.
struct error *pdb_read_ranged(const struct pdb_frame *frame, struct codeview_record local,
                              bool is_argument, struct value *value) MUST_CHECK;

// This does the same for a variable that has one slot on the stack throughout its scope.
void pdb_read_relative(const struct pdb_frame *frame, uint16_t base, uint32_t offset,
                       struct value *value);
