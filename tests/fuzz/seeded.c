// Drives runtime.c with random damage, without libFuzzer. Usage: damage FIRST_SEED COUNT.
// It prints each seed before its run, and is killed by SIGALRM if one hangs.

#include <stdio.h>

#include "tests/fuzz/harness.h"

enum {
    PATIENCE_SECONDS = 60,
    WORDS_PER_WOUND = 4,
    MOST_WOUNDS = 16,
};

int LLVMFuzzerInitialize(void);
extern unsigned inputs_noticed;

int main(int count, char **arguments)
{
    if (count != 3)
        return EXIT_FAILURE;
    unsigned first = (unsigned)strtoul(arguments[1], NULL, 10);
    unsigned end = first + (unsigned)strtoul(arguments[2], NULL, 10);
    LLVMFuzzerInitialize();
    for (unsigned seed = first; seed < end; seed++) {
        uint32_t input[MOST_WOUNDS * WORDS_PER_WOUND];
        uint64_t random = seed;
        array_each (word, input) {
            random = hash_number(random ^ random >> 29) + 1;
            *word = (uint32_t)(random >> 32);
        }
        printf("seed %u\n", seed);
        fflush(stdout);
        alarm(PATIENCE_SECONDS);
        LLVMFuzzerTestOneInput((const uint8_t *)input,
                               sizeof(input) / MOST_WOUNDS * (1 + seed % MOST_WOUNDS));
    }
    printf("noticed %u\n", inputs_noticed);
    return EXIT_SUCCESS;
}
