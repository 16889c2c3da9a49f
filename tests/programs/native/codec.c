// A library with faults, for managed programs to call. Java calls its last function.
#include <assert.h>
#include <stdlib.h>

static const int table[] = {1, 2, 3};

__attribute__((noinline)) static void put_sample(int *output, int sample)
{
    *output = sample; // the fault
}

void codec_null(int sample)
{
    put_sample((int *)0x18, sample);
}

void codec_wild(int sample)
{
    put_sample((int *)0x12345678000, sample);
}

void codec_constant(int sample)
{
    put_sample((int *)&table[1], sample);
}

void codec_assert(int sample)
{
    assert(sample < 0);
}

void codec_free(int sample)
{
    void *volatile buffer = malloc((size_t)sample);
    free(buffer);
    free(buffer);
}

void Java_Trouble_encode(void *environment, void *class, int how, int sample)
{
    static void (*const faults[])(int) = {codec_null, codec_wild, codec_constant, codec_assert,
                                          codec_free};
    (void)environment;
    (void)class;
    faults[how](sample);
}
