// A module's call-frame information leads from a frame's registers to its caller's.
#pragma once

#include "core/api/code.h"
#include "core/formats/dwarf/debug_info.h"

struct call_frames;

// The rules come from the binary's .eh_frame, if there is a binary. The image and the binary must
// outlive the result.
struct error *call_frames_create(const struct loaded_image *image, const struct elf_file *binary,
                                 struct call_frames **result) MUST_CHECK;
void call_frames_destroy(struct call_frames *frames);

// The address lies inside the frame's current instruction. If there is no rule for it, here or in
// the .debug_frame of `info`, `has_rule` is false. `info` may be NULL.
struct error *call_frames_find_caller(struct call_frames *frames, struct debug_info *info,
                                      uint64_t address, const struct registers *registers,
                                      struct caller *caller, bool *has_rule) MUST_CHECK;
