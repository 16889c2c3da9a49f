#include "repl/pages/page.h"

#include <inttypes.h>

#include "core/events/excerpt.h"
#include "core/stack/thread_label.h"
#include "repl/render/renderer.h"
#include "repl/session/embedded.h"
#include "repl/session/result_file.h"

void page_deinit(struct page *page)
{
    text_deinit(&page->sections);
}

void page_begin_section(struct page *page, const char *kind, const char *title)
{
    text_format(&page->sections, "%s{\"kind\":\"%s\",\"title\":", page->sections.length ? "," : "",
                kind);
    append_json_string(&page->sections, title);
}

void page_begin_rows(struct page *page, const char *kind, const char *title)
{
    page_begin_section(page, kind, title);
    page->rows = 0;
}

static void append_columns(struct text *text, const struct table *table)
{
    const char *separator = "";
    text_append(text, ",\"columns\":[");
    for (const struct column *column = table->columns;
         column < table->columns + table->column_count; column++) {
        if (column->flags & (COLUMN_HIDDEN | COLUMN_FOR_PEOPLE))
            continue;
        text_format(text, "%s{\"size\":%s,\"count\":%s,\"name\":", separator,
                    column->kind == CELL_SIZE ? "true" : "false",
                    column->kind == CELL_COUNT ? "true" : "false");
        append_json_string(text, column->name);
        text_append_char(text, '}');
        separator = ",";
    }
    text_append(text, "],\"rows\":[");
}

// The kernel keeps so many bytes of a thread's name, and shows them to every user.
enum {
    SHORT_NAME = 15
};

static void append_disclosed(const struct page *page, const char *labelled, struct text *text)
{
    if (page->disclosure == DISCLOSE_ALL)
        text_append(text, labelled);
    else
        text_append_cutting_thread_names(text, labelled,
                                         page->disclosure == DISCLOSE_SHORT_NAMES ? SHORT_NAME : 0);
}

static void append_disclosed_string(struct page *page, const char *labelled)
{
    AUTO_TEXT struct text shown = {0};
    append_disclosed(page, labelled, &shown);
    append_json_string(&page->sections, text_string(&shown));
    page->sections.exhausted |= shown.exhausted;
}

// The kernel knows nothing of a virtual thread, so no part of its name is public.
static bool names_platform_threads(const struct table *table, const struct cell *cells,
                                   const struct column *column)
{
    int is_virtual = table_find_column(table, "virtual");
    return (string_equal(column->name, "thread_name") ||
            string_equal(column->name, "thread_names")) &&
           (is_virtual < 0 || !cells[is_virtual].bits);
}

static void append_short_names(struct cell names, struct text *text)
{
    if (names.kind == CELL_TEXT) {
        text_append_cut_name(text, names.text, strlen(names.text), SHORT_NAME);
        return;
    }
    for (const char *end; (end = strchr(names.text, '\n')); names.text = end + 1) {
        text_append_cut_name(text, names.text, (size_t)(end - names.text), SHORT_NAME);
        text_append_char(text, '\n');
    }
}

// A secret cell is left out, and in a record, which has room for it, a note says so. A public text
// may still name a thread in passing.
static struct cell disclosed_cell(const struct page *page, const struct table *table,
                                  const struct cell *cells, size_t position, struct text *buffer)
{
    const struct column *column = &table->columns[position];
    struct cell cell = cells[position];
    bool is_public = column->flags & COLUMN_PUBLIC;
    if (page->disclosure == DISCLOSE_ALL || (is_public && !cell_has_text(cell)))
        return cell;
    if (is_public)
        append_disclosed(page, cell.text, buffer);
    else if (page->disclosure == DISCLOSE_SHORT_NAMES && cell_has_text(cell) &&
             names_platform_threads(table, cells, column))
        append_short_names(cell, buffer);
    else
        return cell_if(cell.kind == CELL_TEXT && table->style == STYLE_RECORD,
                       cell_text("(left out; --strings includes it)"));
    cell.text = text_string(buffer);
    return cell;
}

void page_add_row(struct page *page, const struct table *table, const struct cell *cells)
{
    if (page->rows++ == 0)
        append_columns(&page->sections, table);
    else
        text_append_char(&page->sections, ',');
    struct cell shown[MOST_COLUMNS];
    struct text buffers[MOST_COLUMNS] = {0};
    for (size_t i = 0; i < table->column_count; i++)
        shown[i] = disclosed_cell(page, table, cells, i, &buffers[i]);
    append_json_row(&page->sections, table, shown);
    array_each (buffer, buffers) {
        page->sections.exhausted |= buffer->exhausted;
        text_deinit(buffer);
    }
}

void page_end_rows_with(struct page *page, const char *note)
{
    text_append(&page->sections, page->rows ? "],\"note\":" : ",\"rows\":[],\"note\":");
    append_disclosed_string(page, note);
    text_append_char(&page->sections, '}');
}

void page_end_rows(struct page *page)
{
    page_end_rows_with(page, "");
}

static void add_text(struct page *page, const char *kind, const char *title, const char *text)
{
    page_begin_section(page, kind, title);
    text_append(&page->sections, ",\"text\":");
    append_disclosed_string(page, text);
    text_append_char(&page->sections, '}');
}

void page_add_note(struct page *page, const char *title, const char *text)
{
    add_text(page, "note", title, text);
}

void page_add_partial(struct page *page, const struct partial *partial)
{
    if (is_partial(partial))
        add_text(page, "partial", "", partial->cause);
}

void page_append_flames(struct page *page, struct flames flames)
{
    const struct profile *profile = flames.profile;
    const uint64_t *before = flames.before;
    struct text *text = &page->sections;
    const char *unit = profile->unit == WEIGHT_BYTES          ? "byte"
                       : profile->unit == WEIGHT_MICROSECONDS ? "microsecond"
                                                              : flames.counted;
    text_format(text, ",\"unit\":\"%s\",\"differs\":%s,\"frames\":[", unit ? unit : "",
                before ? "true" : "false");
    vector_each (frame, &profile->frames) {
        text_format(text, "%s[%d,", (*frame)->index ? "," : "", (int)(*frame)->kind);
        // A profile has frames for its threads only if they were asked for.
        if ((*frame)->kind == FRAME_THREAD)
            append_json_string(text, (*frame)->name);
        else
            append_disclosed_string(page, (*frame)->name);
        text_append_char(text, ']');
    }
    // Each node has four numbers: its parent or -1, its frame, its own weight, and its weight in
    // the earlier profile.
    text_append(text, "],\"nodes\":[");
    for (size_t i = 0; i < profile->nodes.count; i++) {
        const struct profile_node *node = &profile->nodes.items[i];
        text_format(text, "%s%" PRId32 ",%" PRIu32 ",%" PRIu64 ",%" PRIu64, i ? "," : "",
                    (int32_t)node->parent, node->frame, node->self, before ? before[i] : 0);
    }
    text_append(text, "],\"marks\":[");
    for (size_t i = 0; flames.marks && i < flames.marks->count; i++)
        text_format(text, "%s%" PRId32, i ? "," : "", (int32_t)flames.marks->items[i].node);
    text_append_char(text, ']');
}

void page_add_flames(struct page *page, const char *title, struct flames flames)
{
    page_begin_section(page, "flames", title);
    page_append_flames(page, flames);
    text_append_char(&page->sections, '}');
}

static void append_embedded(struct text *text, const char *name)
{
    struct bytes source = embedded_find(name);
    text_append_bytes(text, source.data, source.size);
}

void text_append_origin(struct text *origin, const struct program *program)
{
    char date[64];
    struct tm parts;
    strftime(date, sizeof(date), "%F %R UTC", gmtime_r(&(time_t){time(NULL)}, &parts));
    text_format(origin, "Drawn on %s", date);
    if (program_is_recording(program)) {
        text_append(origin, " from a recording");
    } else if (program) {
        const struct module *executable = program->modules->executable;
        text_format(origin, " from %sprocess %" PRIu64,
                    program->target->is_live ? "" : "a dump of ", program->target->pid);
        if (executable)
            text_format(origin, " (%s)", executable->name);
    }
}

// Every "<" is escaped, so that nothing in the data can end its script element.
static void append_data(struct text *html, const struct page *page, const char *title,
                        const struct program *program)
{
    AUTO_TEXT struct text data = {0};
    AUTO_TEXT struct text origin = {0};
    text_append(&data, "{\"title\":");
    append_json_string(&data, title);
    text_append(&data, ",\"origin\":");
    text_append_origin(&origin, program);
    append_json_string(&data, text_string(&origin));
    text_format(&data, ",\"sections\":[%s]}", text_string(&page->sections));
    html->exhausted |= data.exhausted || page->sections.exhausted;
    for (const char *at = text_string(&data); *at;) {
        size_t length = strcspn(at, "<");
        text_append_bytes(html, at, length);
        text_append(html, at[length] ? "\\u003c" : "");
        at += length + (at[length] != '\0');
    }
}

struct error *page_check_path(struct session *session, const char *path)
{
    const char *extension = strrchr(path_basename(path), '.');
    if (extension && !string_equal_ignoring_case(extension, ".html") &&
        !string_equal_ignoring_case(extension, ".htm") && !path_is_stream(path))
        return error_create(ERROR_USAGE,
                            "%s would be a web page; give it a name that ends in .html", path);
    return result_file_check(session, path);
}

struct error *page_write(const struct page *page, struct session *session, const char *title,
                         const struct program *program, const char *path)
{
    AUTO_TEXT struct text html = {0};
    append_embedded(&html, "head.html");
    text_append(&html, "<style>\n");
    append_embedded(&html, "page.css");
    text_append(&html, "</style>\n<body>\n<script id=\"data\" type=\"application/json\">");
    append_data(&html, page, title, program);
    text_append(&html, "</script>\n<script>\n");
    for (const struct embedded_source *source = embedded_sources; source->name; source++) {
        if (string_ends_with(source->name, ".js"))
            append_embedded(&html, source->name);
    }
    text_append(&html, "</script>\n");
    return result_file_write(session, path, &html);
}
