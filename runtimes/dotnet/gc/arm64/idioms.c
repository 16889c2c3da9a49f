#include "runtimes/dotnet/gc/idioms.h"

static bool sets_result(const struct instruction *instruction)
{
    return string_equal(instruction->destination, "x0") ||
           string_equal(instruction->destination, "w0");
}

static bool sets_fifth_argument(const struct instruction *instruction)
{
    return string_equal(instruction->destination, "x4") ||
           string_equal(instruction->destination, "w4");
}

static bool stores_result(const struct instruction *instruction)
{
    return string_starts_with(instruction->text, "str x0, ");
}

const struct gc_idioms gc_idioms_arm64 = {
    .sets_result = sets_result,
    .sets_fifth_argument = sets_fifth_argument,
    .stores_result = stores_result,
    .reads_small_total_first = true,
    .tick_limit = ", #0x19, lsl #12",
    .saved_above = 10,
};
