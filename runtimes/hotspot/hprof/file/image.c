#include "runtimes/hotspot/hprof/file/image.h"

enum {
    LONGEST_GAP = (UINT32_MAX >> IMAGE_NUMBER_BITS) * IMAGE_GAP_UNIT,
    REGION_SIZE =
        1 << 22, // A region ends at the first stretch beyond this, for the walk's workers.
    LARGEST_WINDOW = 1 << 15,

    // A walk needs only the header of an array of primitives, so a window ends there if it is
    // large.
    LEAST_SKIPPED_ARRAY = 1 << 12,
};

void hprof_image_deinit(struct hprof_image *image)
{
    vector_deinit(&image->regions);
    text_deinit(&image->statics);
    arena_deinit(&image->arena);
}

static inline uint64_t encode(const struct hprof_index *index, uint64_t id)
{
    uint64_t address = hprof_address(index, id);
    const struct reference_encoding *encoding = &index->references;
    if (encoding->size == sizeof(uint64_t) || !address)
        return address;
    uint64_t stored = (address - encoding->base) >> encoding->shift;
    bool fits = stored - 1 < UINT32_MAX && address % index->layout.alignment == 0;
    return LIKELY(fits) ? stored : 1;
}

// A class's own fields follow its parent's, the references first.
static void place_fields(const struct hprof_index *index, struct hprof_class *class)
{
    unsigned reference_size = index->references.size;
    uint32_t offset = IMAGE_HEADER_SIZE + hprof_extent_size(class->instance, reference_size);
    for (int references = 0; references < 2; references++) {
        for (size_t i = class->fields.count; i-- > 0;) {
            struct hprof_field *field = &class->fields.items[i];
            if ((field->code == HPROF_REFERENCE) == references)
                field->offset = offset -= hprof_value_size(field->code, reference_size);
        }
    }
}

static struct error *plan_moves(struct hprof_image *image, const struct hprof_class *class)
{
    struct image_class *shown = &image->classes[class->number];
    for (const struct hprof_class *each = class; each; each = each->parent)
        shown->move_count += (uint32_t)each->fields.count;
    struct image_move *move =
        ALLOCATED(arena_new(&image->arena, struct image_move, shown->move_count));
    shown->moves = move;
    for (; class; class = class->parent) {
        vector_each (field, &class->fields)
            *move++ = (struct image_move){field->offset & 0xffffff, field->code};
    }
    return NULL;
}

// The result is NULL unless the static stands for a field of java.lang.Class.
static const struct hprof_field *find_class_field(const struct hprof_index *index,
                                                  const struct hprof_field *added)
{
    if (added->code != HPROF_REFERENCE || !string_starts_with(added->name, HPROF_CLASS_FIELD))
        return NULL;
    const char *name = added->name + strlen(HPROF_CLASS_FIELD);
    vector_each (field, &index->classes.mirrors->fields) {
        if (field->code == HPROF_REFERENCE && string_starts_with(name, field->name) &&
            string_equal(name + strlen(field->name), ">"))
            return field;
    }
    return NULL;
}

static void place_statics(struct hprof_image *image, struct hprof_class *class)
{
    size_t start = image->statics.length;
    image->classes[class->number].statics = HPROF_HEAP_END + start;
    vector_each (field, &class->statics) {
        const struct hprof_field *of_class = find_class_field(image->index, field);
        if (of_class) {
            field->is_in_class_object = image->has_class_fields = true;
            field->offset = of_class->offset;
            continue;
        }
        uint64_t bits =
            field->code == HPROF_REFERENCE ? encode(image->index, field->value) : field->value;
        field->offset = (uint32_t)(image->statics.length - start);
        text_append_bytes(&image->statics, &bits,
                          hprof_value_size(field->code, image->index->references.size));
    }
}

static bool goes_on(const struct address_range *region, struct address_range range)
{
    return range.start - region->end <= LONGEST_GAP && region->end - region->start < REGION_SIZE;
}

static struct error *find_regions(struct hprof_image *image)
{
    vector_each (stretch, &image->index->stretches.all) {
        struct address_range range = {stretch->address, stretch_end(image->index, stretch)};
        if (image->regions.count > 0 && goes_on(vector_last(&image->regions), range))
            vector_last(&image->regions)->end = range.end;
        else
            TRY(vector_push(&image->regions, range));
    }
    return NULL;
}

struct error *hprof_image_init(struct hprof_image *image, struct hprof_index *index)
{
    image->index = index;
    image->classes =
        ALLOCATED(arena_new(&image->arena, struct image_class, index->classes.all.count));
    hprof_each_class (class, &index->classes)
        place_fields(index, class);
    hprof_each_class (class, &index->classes) {
        place_statics(image, class);
        if (class->count > 0 && !class->element)
            TRY(plan_moves(image, class));
    }
    vector_each (field, &index->classes.mirrors->fields) {
        if (field->code == HPROF_REFERENCE && string_equal(field->name, "classLoader"))
            image->loader_field = field;
    }
    TRY(text_check(&image->statics));
    return find_regions(image);
}

struct hprof_class *hprof_class_at(const struct hprof_index *index, uint64_t address)
{
    const struct stretch *stretch = vector_floor(&index->stretches.all, address);
    if (stretch && stretch->address == address && !stretch->offset)
        return index->classes.all.items[stretch->first_mark];
    uint64_t number = HPROF_HEAP_END - address;
    struct hprof_class *class =
        number < index->classes.all.count ? index->classes.all.items[number] : NULL;
    return class && !class->id ? class : NULL;
}

// A canvas is the part of the image that is being made. It begins as zeros.
struct canvas {
    const struct hprof_image *image;
    uint8_t *bytes;
    uint64_t start;
    uint64_t end;
};

// This writes as much of the value as lies on the canvas.
static inline void paint(const struct canvas *canvas, uint64_t address, uint64_t value, size_t size)
{
    if (LIKELY(address >= canvas->start && address + size <= canvas->end)) {
        uint8_t *place = canvas->bytes + (address - canvas->start);
        // A copy of a constant size is one instruction.
        if (size == sizeof(uint32_t))
            memcpy(place, &value, sizeof(uint32_t));
        else if (size == sizeof(uint64_t))
            memcpy(place, &value, sizeof(uint64_t));
        else if (size == sizeof(uint16_t))
            memcpy(place, &value, sizeof(uint16_t));
        else
            *place = (uint8_t)value;
        return;
    }
    for (; size > 0; size--, address++, value >>= CHAR_BIT) {
        if (address >= canvas->start && address < canvas->end)
            canvas->bytes[address - canvas->start] = (uint8_t)value;
    }
}

__attribute__((always_inline)) static inline size_t paint_value(const struct canvas *canvas,
                                                                unsigned id_size, uint64_t address,
                                                                unsigned code,
                                                                const uint8_t *source)
{
    const struct hprof_index *index = canvas->image->index;
    if (code == HPROF_REFERENCE) {
        paint(canvas, address, encode(index, load_big_endian(source, id_size)),
              index->references.size);
        return id_size;
    }
    size_t size = (size_t)1 << (code & 3);
    paint(canvas, address, load_big_endian(source, size), size);
    return size;
}

static void paint_elements(const struct canvas *canvas, uint64_t first, unsigned code,
                           uint64_t length, const uint8_t *values)
{
    const struct hprof_index *index = canvas->image->index;
    unsigned id_size = index->records.id_size;
    unsigned shift = (unsigned)__builtin_ctz(hprof_value_size(code, index->references.size));
    uint64_t from = (max_u64(canvas->start, first) - first) >> shift;
    uint64_t to =
        min_u64(length, align_up(max_u64(canvas->end, first) - first, 1U << shift) >> shift);
    if (shift == 0 && from < to) {
        memcpy(canvas->bytes + (first + from - canvas->start), values + from, to - from);
        return;
    }
    values += min_u64(from, length) * hprof_value_size(code, id_size);
    for (uint64_t i = from; i < to; i++)
        values += paint_value(canvas, id_size, first + (i << shift), code, values);
}

static inline void paint_header(const struct canvas *canvas, uint64_t address,
                                const struct hprof_class *class, uint64_t gap, uint64_t length)
{
    paint(canvas, address, class->number | gap / IMAGE_GAP_UNIT << IMAGE_NUMBER_BITS | length << 32,
          IMAGE_HEADER_SIZE);
}

// This is the room after a stretch that a walk has to skip. There is none at the end of a region.
static uint64_t gap_after(const struct hprof_index *index, const struct stretch *stretch)
{
    uint64_t gap = stretch < vector_last(&index->stretches.all)
                       ? stretch[1].address - stretch_end(index, stretch)
                       : 0;
    return gap <= LONGEST_GAP ? gap : 0;
}

static void paint_mirror(const struct canvas *canvas, const struct stretch *stretch)
{
    const struct hprof_index *index = canvas->image->index;
    const struct hprof_class *class = index->classes.all.items[stretch->first_mark];
    const struct hprof_field *loader = canvas->image->loader_field;
    paint_header(canvas, stretch->address, index->classes.mirrors, gap_after(index, stretch),
                 stretch->last_length);
    if (loader)
        paint(canvas, stretch->address + loader->offset, encode(index, class->loader),
              index->references.size);
    vector_each (field, &class->statics) {
        if (field->is_in_class_object)
            paint(canvas, stretch->address + field->offset, encode(index, field->value),
                  index->references.size);
    }
}

static struct stretch_mark find_mark(const struct hprof_index *index, const struct stretch *stretch,
                                     uint64_t address)
{
    const struct stretch_mark *marks = index->stretches.marks.items;
    size_t low = 0;
    for (size_t high = stretch->mark_count; low < high;) {
        size_t middle = (low + high) / 2;
        if (stretch->address + marks[stretch->first_mark + middle].address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? marks[stretch->first_mark + low - 1] : (struct stretch_mark){0};
}

// The index has checked each record of a stretch, so only a file that has changed since can fail.
__attribute__((always_inline)) static inline bool
paint_stretch(struct canvas *canvas, unsigned id_size, const struct stretch *stretch)
{
    const struct hprof_index *index = canvas->image->index;
    struct bytes file = index->records.file;
    struct stretch_mark mark = find_mark(index, stretch, canvas->start);
    uint64_t offset = stretch->offset + (uint64_t)mark.offset;
    uint64_t last = stretch->address + stretch->span;
    for (uint64_t address = stretch->address + mark.address, next; address < canvas->end;
         address = next) {
        struct hprof_object object;
        if (!hprof_read_object(bytes_slice(file, offset, SIZE_MAX), id_size, &object))
            return false;
        const struct hprof_class *class = hprof_find_class(&index->classes, object.class);
        const uint8_t *values = file.data + offset + object.header_size;
        offset += object.header_size + object.values_size;
        bool is_last = address >= last;
        if (!class || (!is_last && offset + 1 + id_size > file.size))
            return false;
        uint64_t length = is_last ? stretch->last_length : object.length;
        uint64_t end = address + hprof_object_size(index, class, length);
        next = is_last ? end + gap_after(index, stretch)
                       : load_big_endian(file.data + offset + 1, id_size);
        if (end > canvas->start) {
            paint_header(canvas, address, class, next - end, length);
            if (class->element > HPROF_REFERENCE && end - address >= LEAST_SKIPPED_ARRAY &&
                address >= canvas->start)
                canvas->end = min_u64(canvas->end, address + class->size);
            const struct image_class *shown = &canvas->image->classes[class->number];
            if (class->element)
                paint_elements(canvas, address + class->size, class->element, length, values);
            for (uint32_t i = 0; i < shown->move_count; i++)
                values += paint_value(canvas, id_size, address + shown->moves[i].offset,
                                      shown->moves[i].code, values);
        }
        if (is_last)
            break;
    }
    return true;
}

struct error *hprof_image_window(void *context, uint64_t size, struct window *window)
{
    const struct hprof_image *image = context;
    const struct hprof_index *index = image->index;
    uint64_t address = window->address;
    window->bytes = bytes_slice(text_bytes(&image->statics), address - HPROF_HEAP_END, size);
    if (window->bytes.size > 0)
        return NULL;
    const struct address_range *region = vector_find_range(&image->regions, address);
    if (!region)
        return error_fault(address, "is in none of the heap dump's objects");
    size = min_u64(min_u64(size, LARGEST_WINDOW), region->end - address);
    TRY(window_reserve(window, max_u64(size, 1)));
    struct canvas canvas = {image, memset(window->buffer, 0, size), address, address + size};
    const struct stretch *stretch = vector_floor(&index->stretches.all, address);
    for (; stretch <= vector_last(&index->stretches.all) && stretch->address < canvas.end;
         stretch++) {
        if (!stretch->offset)
            paint_mirror(&canvas, stretch);
        else if (!(index->records.id_size == sizeof(uint64_t)
                       ? paint_stretch(&canvas, sizeof(uint64_t), stretch)
                       : paint_stretch(&canvas, sizeof(uint32_t), stretch)))
            return error_fault(address, "cannot be read, since the file has changed");
    }
    window->bytes = (struct bytes){window->buffer, canvas.end - address};
    return NULL;
}
