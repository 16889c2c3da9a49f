#include "runtimes/dotnet/metadata/pdb.h"

#include <limits.h>

// These are the columns that are read.
enum {
    DOCUMENT_NAME = 0,
    LINES_DOCUMENT = 0,
    LINES_POINTS = 1,
    SCOPE_METHOD = 0,
    SCOPE_VARIABLES = 2,
    SCOPE_START = 4,
    SCOPE_LENGTH = 5,
    VARIABLE_FLAGS = 0,
    VARIABLE_SLOT = 1,
    VARIABLE_NAME = 2,
};

enum {
    VARIABLE_IS_HIDDEN = 1,
    MOST_VARIABLES = 1 << 16,
};

// The sign is rotated into the lowest bit of a number whose width depends on its size.
static int32_t take_signed(struct cursor *cursor)
{
    static const unsigned widths[] = {[1] = 7, [2] = 14, [4] = 29};
    size_t start = cursor->offset;
    uint32_t rotated = ecma_take_number(cursor);
    if (cursor->overrun)
        return 0;
    uint32_t sign = (rotated & 1) << (widths[cursor->offset - start] - 1);
    return (int32_t)(rotated >> 1) - (int32_t)sign;
}

// This takes the rest of a sequence point, and says whether it moved the line. A hidden one does
// not.
static bool take_span(struct cursor *points, uint32_t *line)
{
    uint32_t lines = ecma_take_number(points);
    uint32_t columns = ecma_take_number(points);
    if (lines == 0 && columns == 0)
        return false;
    *line += *line ? (uint32_t)take_signed(points) : ecma_take_number(points);
    ecma_take_number(points); // This skips the first column.
    return !points->overrun;
}

struct pdb_line pdb_find_line(const struct ecma *pdb, uint32_t method, uint32_t offset)
{
    struct cursor points =
        cursor_at(ecma_blob_cell(pdb, ECMA_METHOD_LINES, method, LINES_POINTS), 0);
    struct pdb_line current = {ecma_cell(pdb, ECMA_METHOD_LINES, method, LINES_DOCUMENT), 0};
    struct pdb_line found = {0};
    ecma_take_number(&points); // This skips the signature of the method's locals.
    if (!current.document)
        current.document = ecma_take_number(&points);
    uint64_t reached = 0;
    for (bool is_first = true; cursor_has_more(&points); is_first = false) {
        uint32_t step = ecma_take_number(&points);
        reached += step;
        if (reached > offset && found.line)
            break;
        if (step == 0 && !is_first)
            current.document = ecma_take_number(&points);
        else if (take_span(&points, &current.line))
            found = current;
    }
    return found;
}

// A name is a separator, and then the blobs that it joins.
void pdb_append_document(const struct ecma *pdb, uint32_t document, struct text *path)
{
    struct cursor parts = cursor_at(ecma_blob_cell(pdb, ECMA_DOCUMENT, document, DOCUMENT_NAME), 0);
    char separator = (char)cursor_unsigned(&parts, 1);
    for (bool is_first = true; cursor_has_more(&parts) && path->length < PATH_MAX;
         is_first = false) {
        struct bytes part = ecma_blob(pdb, ecma_take_number(&parts));
        // A program that was built on Windows must still have a file's name after its last slash.
        if (separator && !is_first)
            text_append_char(path, (char)(separator == '\\' ? '/' : separator));
        if (part.size > 0)
            text_append_bytes(path, part.data, min_u64(part.size, PATH_MAX));
    }
}

// A scope's variables run up to the next scope's.
static struct error *visit_scope(const struct ecma *pdb, uint32_t scope, size_t *visited,
                                 pdb_variable_visitor *visit, void *context)
{
    uint64_t end = (uint64_t)pdb->tables[ECMA_VARIABLE].count + 1;
    if (scope < pdb->tables[ECMA_SCOPE].count)
        end = min_u64(end, ecma_cell(pdb, ECMA_SCOPE, scope + 1, SCOPE_VARIABLES));
    for (uint32_t row = ecma_cell(pdb, ECMA_SCOPE, scope, SCOPE_VARIABLES);
         row && row < end && ++*visited <= MOST_VARIABLES; row++) {
        if (!(ecma_cell(pdb, ECMA_VARIABLE, row, VARIABLE_FLAGS) & VARIABLE_IS_HIDDEN))
            TRY(visit(context, ecma_string_cell(pdb, ECMA_VARIABLE, row, VARIABLE_NAME),
                      ecma_cell(pdb, ECMA_VARIABLE, row, VARIABLE_SLOT)));
    }
    return NULL;
}

// A method's scopes are adjacent, and each comes after those that enclose it.
struct error *portable_pdb_each_variable(const struct ecma *pdb, uint32_t method, uint32_t offset,
                                         pdb_variable_visitor *visit, void *context)
{
    uint32_t first = ecma_find_row(pdb, ECMA_SCOPE, SCOPE_METHOD, method, 1);
    uint32_t scope = first;
    size_t visited = 0;
    while (method && scope && ecma_cell(pdb, ECMA_SCOPE, scope, SCOPE_METHOD) == method)
        scope++;
    while (scope-- > first) {
        if (offset - ecma_cell(pdb, ECMA_SCOPE, scope, SCOPE_START) <
            ecma_cell(pdb, ECMA_SCOPE, scope, SCOPE_LENGTH))
            TRY(visit_scope(pdb, scope, &visited, visit, context));
    }
    return NULL;
}
