#include "repl/pages/flame_svg.h"

#include <math.h>

#include "core/base/unicode.h"
#include "core/stack/thread_label.h"

// These lengths are in pixels.
enum {
    WIDTH = 1200,
    MARGIN = 10,
    ROW = 18,
    BASELINE = 13,
    PADDING = 4,
};

#define LETTER 7.3
#define NARROWEST 0.3

enum {
    MOST_ROWS = 800,
    LONGEST_NAME = 1000, // A name may stand in many frames, so only this many characters are kept.
};

// These are the colours of flames.js.
static const struct shade {
    const char *name;
    int hue;
    int saturation;
} shades[] = {
    [FRAME_NATIVE] = {"native", 22, 85},
    [FRAME_MANAGED] = {"managed", 130, 50},
    [FRAME_LIBRARY] = {"runtime's library", 180, 45},
    [FRAME_KERNEL] = {"kernel", 45, 90},
    [FRAME_TYPE] = {"type", 222, 75},
    [FRAME_OTHER] = {"other", 220, 8},
    [FRAME_THREAD] = {"thread", 265, 35},
    [FRAME_WAIT] = {"wait", 330, 55},
};
static const struct shade grew = {"grew", 5, 100};
static const struct shade shrank = {"shrank or vanished", 212, 100};

// A node's box has its place and its span as shares of the whole width.
struct box {
    uint64_t total;
    uint64_t before;
    double span;
    double start;
    double filled; // Its children have taken this much of its span.
    uint32_t depth;
};

struct drawing {
    const struct flame_graph *graph;
    struct box *boxes; // There is one for each node.
    struct box all;
    double largest_change;
    struct text body;
    unsigned bottom;
};

static void drawing_deinit(struct drawing *drawing)
{
    free(drawing->boxes);
    text_deinit(&drawing->body);
}

// This appends up to `most` characters as XML, and gives the rest. The text must be valid UTF-8.
static const char *append_xml(struct text *svg, const char *text, size_t most)
{
    for (uint32_t character; *text && most > 0; most--) {
        utf8_next(&text, &character);
        if (character == '&' || character == '<' || character == '>')
            text_format(svg, "&#%u;", character);
        else // XML has no way to write U+FFFE and U+FFFF.
            text_append_utf8(svg,
                             (character | 1) == UINT16_MAX ? REPLACEMENT_CHARACTER : character);
    }
    return text;
}

static void append_disclosed(struct text *shown, const char *labelled)
{
    AUTO_TEXT struct text public = {0};
    text_append_without_thread_names(&public, labelled);
    text_append_escaped_string(shown, text_string(&public), 0);
    shown->exhausted |= public.exhausted;
}

static void add_paragraph(struct drawing *drawing, const char *style, const char *text)
{
    const size_t room = (size_t)((WIDTH - 2 * MARGIN) / LETTER);
    AUTO_TEXT struct text shown = {0};
    append_disclosed(&shown, text);
    for (const char *rest = text_string(&shown); *rest; drawing->bottom += ROW) {
        const char *space = strlen(rest) > room ? memrchr(rest, ' ', room) : NULL;
        size_t letters = space ? 0 : room;
        for (const char *at = rest; space && at <= space; letters++)
            utf8_next(&at, &(uint32_t){0});
        text_format(&drawing->body, "<text x=\"%d\" y=\"%u\" %s>", MARGIN,
                    drawing->bottom + BASELINE, style);
        rest = append_xml(&drawing->body, rest, letters);
        text_append(&drawing->body, "</text>\n");
    }
    drawing->body.exhausted |= shown.exhausted;
}

// Many viewers of SVG know no hsl(), so this works out red, green and blue.
static void append_fill(struct text *svg, double hue, double saturation, double lightness)
{
    static const int twelfths[] = {0, 8, 4};
    double reach = saturation / 100 * (1 - lightness);
    text_append(svg, " fill=\"#");
    array_each (twelfth, twelfths) {
        double angle = fmod(*twelfth + hue / 30 + 12, 12);
        double part = lightness - reach * fmax(-1, fmin(1, fmin(angle - 3, 9 - angle)));
        text_format(svg, "%02x", (unsigned)lround(UINT8_MAX * part));
    }
    text_append_char(svg, '"');
}

#define LIGHTNESS 0.72

static void add_key(struct drawing *drawing, const struct shade *shade, long *x)
{
    text_format(&drawing->body, "<path d=\"M%ld %uh10v10h-10z\"", *x, drawing->bottom + PADDING);
    append_fill(&drawing->body, shade->hue, shade->saturation, LIGHTNESS);
    text_format(&drawing->body, "/><text x=\"%ld\" y=\"%u\">%s</text>\n", *x + MARGIN + PADDING,
                drawing->bottom + BASELINE, shade->name);
    *x += lround((double)strlen(shade->name) * LETTER) + 3L * MARGIN;
}

static void add_legend(struct drawing *drawing)
{
    const struct flames *flames = &drawing->graph->flames;
    bool is_used[ARRAY_SIZE(shades)] = {0};
    long x = MARGIN;
    vector_each (frame, &flames->profile->frames)
        is_used[(*frame)->kind] = !flames->before;
    for (size_t kind = 0; kind < ARRAY_SIZE(shades); kind++) {
        if (is_used[kind])
            add_key(drawing, &shades[kind], &x);
    }
    if (flames->before) {
        add_key(drawing, &grew, &x);
        add_key(drawing, &shrank, &x);
    }
    drawing->bottom += ROW + PADDING;
}

static double share(uint64_t part, uint64_t whole)
{
    return (double)part / (double)max_u64(whole, 1);
}

static double change_of(const struct drawing *drawing, const struct box *box)
{
    return share(box->total, drawing->all.total) - share(box->before, drawing->all.before);
}

static struct box *parent_of(struct drawing *drawing, size_t node)
{
    uint32_t parent = drawing->graph->flames.profile->nodes.items[node].parent;
    return parent == PROFILE_TOP ? &drawing->all : &drawing->boxes[parent];
}

// A stack spans the larger of its two shares, so that one that has vanished is still drawn.
static void weigh(struct drawing *drawing)
{
    const struct flames *flames = &drawing->graph->flames;
    uint64_t whole = profile_total(flames->profile);
    uint64_t whole_before = 0;
    for (size_t i = 0; flames->before && i < flames->profile->nodes.count; i++)
        whole_before += flames->before[i];
    for (size_t i = flames->profile->nodes.count; i-- > 0;) {
        struct box *box = &drawing->boxes[i];
        struct box *parent = parent_of(drawing, i);
        uint64_t self = flames->profile->nodes.items[i].self;
        uint64_t before = flames->before ? flames->before[i] : 0;
        box->span += fmax(share(self, whole), share(before, whole_before));
        parent->total += box->total += self;
        parent->before += box->before += before;
        parent->span += box->span;
    }
}

static int compare_spans(const void *left, const void *right)
{
    const struct box *a = *(struct box *const *)left;
    const struct box *b = *(struct box *const *)right;
    return a->span != b->span ? (a->span < b->span) - (a->span > b->span) : (a > b) - (a < b);
}

// The widest child is on the left. A parent is at least as wide as its child and was made before
// it, so it is placed first.
static struct error *place(struct drawing *drawing)
{
    AUTO_VECTOR VECTOR(struct box *) widest = {0};
    for (size_t i = 0; i < drawing->graph->flames.profile->nodes.count; i++) {
        if (drawing->boxes[i].span * WIDTH > NARROWEST * drawing->all.span)
            TRY(vector_push(&widest, &drawing->boxes[i]));
    }
    vector_sort(&widest, compare_spans); // NOLINT(bugprone-sizeof-expression)
    vector_each (each, &widest) {
        struct box *box = *each;
        struct box *parent = parent_of(drawing, (size_t)(box - drawing->boxes));
        box->start = parent->start + parent->filled;
        box->depth = parent->depth + 1;
        parent->filled += box->span;
        drawing->largest_change = fmax(drawing->largest_change, fabs(change_of(drawing, box)));
    }
    return NULL;
}

static void append_weight(struct text *svg, const struct flames *flames, uint64_t weight)
{
    enum weight_unit unit = flames->profile->unit;
    if (unit == WEIGHT_BYTES)
        text_append_size(svg, weight);
    else if (unit == WEIGHT_MICROSECONDS && weight >= 1000000)
        text_format(svg, "%.2f s", (double)weight / 1e6);
    else if (unit == WEIGHT_MICROSECONDS)
        text_format(svg, weight >= 1000 ? "%.1f ms" : "%.3f ms", (double)weight / 1e3);
    else
        text_append_grouped(svg, weight);
    if (flames->counted)
        text_format(svg, " %s%s", flames->counted, weight == 1 ? "" : "s");
}

// A name that does not fit loses its namespaces first, and then its end.
static void append_label(struct text *svg, const char *name, size_t room)
{
    for (size_t word; strlen(name) > room && *name != '[' &&
                      name[word = strcspn(name, ".<( ")] == '.' && name[word + 1];)
        name += word + 1;
    const char *rest = append_xml(svg, name, room - 1);
    append_xml(svg, strlen(rest) > 1 ? "…" : rest, 1);
}

static void add_box(struct drawing *drawing, const struct box *box,
                    const struct profile_frame *frame)
{
    const struct flames *flames = &drawing->graph->flames;
    struct text *svg = &drawing->body;
    double scale = (WIDTH - 2 * MARGIN) / drawing->all.span;
    double x = MARGIN + box->start * scale;
    double width = box->span * scale;
    double change = change_of(drawing, box);
    unsigned y = drawing->bottom + box->depth * ROW;
    AUTO_TEXT struct text name = {0};
    if (frame->kind == FRAME_THREAD)
        text_append_escaped_string(&name, frame->name, 0);
    else
        append_disclosed(&name, frame->name);
    text_append(svg, "<g><title>");
    text_append(svg, *append_xml(svg, text_string(&name), LONGEST_NAME) ? "…: " : ": ");
    append_weight(svg, flames, box->total);
    text_format(svg, " (%.1f%%", 100 * share(box->total, drawing->all.total));
    if (flames->before)
        text_format(svg, ", %+.1f points%s", 100 * change, box->total ? "" : ", vanished");
    text_format(svg, ")</title><rect x=\"%.1f\" y=\"%u\" width=\"%.1f\" height=\"%d\"", x, y,
                fmax(width - 1, NARROWEST), ROW - 1);
    // The colour varies a little with the name, so that neighbours can be told apart.
    double variety = (double)(hash_bytes(name.data, name.length) % KIB) / KIB - 0.5;
    if (flames->before && box->depth)
        append_fill(svg, change > 0 ? grew.hue : shrank.hue,
                    100 * sqrt(fabs(change) / fmax(drawing->largest_change, 1e-9)), LIGHTNESS);
    else
        append_fill(svg, shades[frame->kind].hue + 14 * variety, shades[frame->kind].saturation,
                    LIGHTNESS + 0.08 * variety);
    text_append(svg, "/>");
    if (width > 2 * PADDING + 3 * LETTER) {
        text_format(svg, "<text x=\"%.1f\" y=\"%u\">", x + PADDING, y + BASELINE);
        append_label(svg, text_string(&name), (size_t)((width - 2 * PADDING) / LETTER));
        text_append(svg, "</text>");
    }
    text_append(svg, "</g>\n");
    svg->exhausted |= name.exhausted;
}

static void add_boxes(struct drawing *drawing)
{
    const struct profile *profile = drawing->graph->flames.profile;
    uint32_t deepest = 0;
    add_box(drawing, &drawing->all, &(struct profile_frame){"all", FRAME_OTHER, 0});
    for (size_t i = 0; i < profile->nodes.count; i++) {
        const struct box *box = &drawing->boxes[i];
        deepest = (uint32_t)max_u64(deepest, box->depth);
        if (box->depth > 0 && box->depth < MOST_ROWS)
            add_box(drawing, box, profile->frames.items[profile->nodes.items[i].frame]);
    }
    drawing->bottom += (unsigned)min_u64(deepest + 1, MOST_ROWS) * ROW;
    if (deepest >= MOST_ROWS)
        add_paragraph(drawing, "", "The stacks go deeper than is drawn.");
}

struct error *flame_svg_append(const struct flame_graph *graph, struct text *svg)
{
    CLEANUP(drawing_deinit) struct drawing drawing = {.graph = graph, .bottom = MARGIN};
    AUTO_TEXT struct text origin = {0};
    AUTO_TEXT struct text warning = {0};
    drawing.boxes = ALLOCATED(calloc(graph->flames.profile->nodes.count + 1, sizeof(struct box)));
    weigh(&drawing);
    TRY(place(&drawing));
    text_append_origin(&origin, graph->program);
    if (is_partial(graph->partial))
        text_format(&warning, "This is partial: %s", graph->partial->cause);
    add_paragraph(&drawing, "font-size=\"16\" font-weight=\"bold\"", graph->title);
    add_paragraph(&drawing, "fill=\"#636c76\"", text_string(&origin));
    add_paragraph(&drawing, "fill=\"#636c76\"", graph->note ? graph->note : "");
    add_paragraph(&drawing, "fill=\"#c4222e\" font-weight=\"bold\"", text_string(&warning));
    add_legend(&drawing);
    if (drawing.all.span > 0)
        add_boxes(&drawing);
    TRY(text_check(&warning));
    TRY(text_check(&drawing.body));
    text_format(svg,
                "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
                "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\" "
                "viewBox=\"0 0 %d %u\" font-family=\"monospace\" font-size=\"12\" "
                "fill=\"#1c2128\">\n<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
                WIDTH, drawing.bottom + MARGIN, WIDTH, drawing.bottom + MARGIN);
    text_append(svg, text_string(&drawing.body));
    text_append(svg, "</svg>\n");
    return text_check(svg);
}
