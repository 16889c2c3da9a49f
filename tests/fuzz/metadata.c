// An assembly's metadata, which comes from its file and so is beyond the reach of runtime.c.

#include "runtimes/dotnet/metadata/ecma.h"
#include "tests/fuzz/harness.h"

enum {
    ROWS = 40
};

static struct error *read_constant(void *context, const char *name, struct bytes value)
{
    text_append(context, name);
    text_append_bytes(context, value.data, value.size);
    return NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct ecma ecma;
    AUTO_TEXT struct text text = {0};
    if (!ecma_init(&ecma, (struct bytes){data, size}))
        return 0;
    text_format(&text, "%s%s", ecma_module_name(&ecma), ecma_assembly_name(&ecma));
    for (uint32_t row = 0; row < ROWS; row++) {
        struct cursor signature = ecma_field_signature(&ecma, row);
        ecma_take_number(&signature);
        struct ecma_token types[] = {
            {ECMA_TYPE, row}, {ECMA_TYPE_REFERENCE, row}, ecma_take_type_token(&signature)};
        array_each (type, types)
            ecma_type_path(&ecma, *type, &(struct name_path){0});
        text_format(&text, "%s%s", ecma_field_name(&ecma, row), ecma_method_name(&ecma, row));
        ecma_append_method_parameters(&ecma, row, &text);
        error_destroy(ecma_each_constant(&ecma, row, read_constant, &text));
    }
    return 0;
}
