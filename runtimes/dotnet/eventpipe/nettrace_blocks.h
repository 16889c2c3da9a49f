// These functions read the contents of nettrace's four kinds of block into a reader.
#pragma once

#include "runtimes/dotnet/eventpipe/nettrace.h"

struct error *nettrace_read_types(struct nettrace_reader *reader, struct cursor *block) MUST_CHECK;
struct error *nettrace_read_stacks(struct nettrace_reader *reader, struct cursor *block) MUST_CHECK;
struct error *nettrace_read_events(struct nettrace_reader *reader, struct cursor *block) MUST_CHECK;
struct error *nettrace_read_sequence_point(struct nettrace_reader *reader, struct cursor *block)
    MUST_CHECK;

struct error *nettrace_damaged(const char *how) MUST_CHECK;
