// These are the members of jvm_x86_64 that have files of their own; vm/processor.h describes them.
#pragma once

#include "runtimes/hotspot/frames/effects.h"
#include "runtimes/hotspot/frames/links.h"

size_t jvm_x86_64_decode(struct hotspot *jvm, struct disassembler *disassembler, uint64_t address,
                         struct effect *effects);
bool jvm_x86_64_follow_code(struct link_search *search);
