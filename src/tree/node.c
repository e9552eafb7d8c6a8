#include "tree/node.h"

#define LEAD_VALUE_BLOB 0x80U
#define LEAD_NAME 0x7fU
#define BLOB_BYTES (BLOB_PREFIX + 12)
#define ROW_MAX 26

static void lay_out(struct node *node)
{
    static const unsigned widths[][2] = {
        [STYLE_HASHED] = {4, 4}, [STYLE_SCORED] = {8, 8}, [STYLE_LISTED] = {0, 8}};
    bool inner = node->header.level > 0;

    node->order_width = widths[node->header.style][inner];
    node->order_mask = node->order_width ? UINT64_MAX >> (64 - 8 * node->order_width) : 0;
    node->has_texts = !inner || node->header.style == STYLE_SCORED;
    node->stride = node->order_width + (inner ? 16 : 0) + (node->has_texts ? 2 : 0);
}

void node_start(struct node *node, enum style style, unsigned level)
{
    node->header = (struct node_header){
        .style = (uint8_t)style, .level = (uint8_t)level, .size = sizeof node->header};
    node->total = node->drafts = 0;
    lay_out(node);
}

/* Where an entry's texts start, counted from the end of the rows. */
static ALWAYS_INLINE size_t texts_start(const struct node *node, unsigned at)
{
    uint16_t start = 0;

    if (at > 0 && node->has_texts)
        memcpy(&start, node->rows + at * node->stride - sizeof start, sizeof start);
    return start;
}

static void set_texts_end(struct node *node, unsigned at, size_t end)
{
    uint16_t word = (uint16_t)end;

    memcpy(node->rows + (at + 1) * node->stride - sizeof word, &word, sizeof word);
}

size_t node_bytes(const struct node *node, unsigned entries)
{
    return entries * node->stride + texts_start(node, entries);
}

static bool blob_sound(const unsigned char *blob)
{
    uint32_t length;
    uint64_t id;

    memcpy(&length, blob + BLOB_PREFIX, sizeof length);
    memcpy(&id, blob + BLOB_PREFIX + sizeof length, sizeof id);
    return length > BLOB_PREFIX && length <= LARDER_VALUE_MAX && id;
}

static bool blobs_sound(const unsigned char *texts, size_t size)
{
    bool name_is_blob = (*texts & LEAD_NAME) == LEAD_NAME;
    size_t name_size = name_is_blob ? BLOB_BYTES : *texts & LEAD_NAME;

    if (name_size >= size || (name_is_blob && !blob_sound(texts + 1)))
        return false;
    if (*texts & LEAD_VALUE_BLOB)
        return size == 1 + name_size + BLOB_BYTES && blob_sound(texts + 1 + name_size);
    return size - 1 - name_size <= SHORT_VALUE;
}

static bool texts_sound(const struct node *node)
{
    const unsigned char *texts = node->rows + node->header.count * node->stride;
    const unsigned char *ends = node->rows + node->stride - sizeof(uint16_t);
    size_t start = 0, last = texts_start(node, node->header.count), stride = node->stride;

    for (; ends < texts; ends += stride) {
        uint16_t end;

        memcpy(&end, ends, sizeof end);
        if (end <= start || end > last)
            return false;
        if (caa_unlikely(texts[start] > SHORT_NAME ||
                         end - start - 1 - texts[start] > SHORT_VALUE) &&
            !blobs_sound(texts + start, end - start))
            return false;
        start = end;
    }
    return true;
}

/* Sets an inner node's total. Returns false if a child has a draft's id. */
static bool sum_children(struct node *node)
{
    const unsigned char *row = node->rows + node->order_width + 4;
    uint64_t bits = 0, total = 0;
    size_t stride = node->stride;

    /* One word has the high half of the child's id, and then its total. */
#pragma GCC unroll 4
    for (unsigned left = node->header.count; left > 0; left--, row += stride) {
        uint64_t word;

        memcpy(&word, row, sizeof word);
        bits |= word;
        total += word >> 32;
    }
    node->total = total;
    return !(bits << 32 & DRAFT);
}

bool node_accept(struct node *node, enum style style, size_t size)
{
    const struct node_header *header = &node->header;

    if (size < sizeof *header || header->size > size || header->size > NODE_MAX ||
        header->style != style || header->level >= HEIGHT_MAX)
        return false;
    lay_out(node);
    if ((header->label && node->order_width) || header->count * node->stride > header->size ||
        sizeof *header + node_bytes(node, header->count) != header->size)
        return false;

    node->total = header->count;
    node->drafts = 0;
    return (header->level == 0 || sum_children(node)) && (!node->has_texts || texts_sound(node));
}

uint64_t node_total(const struct node *node, unsigned entries)
{
    uint64_t total = 0;

    if (node->header.level == 0)
        return entries;
    for (unsigned at = 0; at < entries; at++)
        total += node_child_total(node, at);
    return total;
}

/* Returns the address after the encoded text. */
static ALWAYS_INLINE const unsigned char *decode(const unsigned char *from, size_t size, bool blob,
                                                 struct text *text)
{
    uint32_t length;

    *text = text_of(from, size);
    if (caa_likely(!blob))
        return from + size;
    memcpy(&length, from + BLOB_PREFIX, sizeof length);
    memcpy(&text->blob, from + BLOB_PREFIX + sizeof length, sizeof text->blob);
    text->length = length;
    return from + BLOB_BYTES;
}

static ALWAYS_INLINE unsigned char *encode(const struct text *text, unsigned char *to)
{
    uint32_t length = (uint32_t)text->length;

    if (caa_likely(!text->blob)) {
        copy_part(to, text->bytes, 0, text->length);
        return to + text->length;
    }
    memcpy(to, text->bytes, BLOB_PREFIX);
    memcpy(to + BLOB_PREFIX, &length, sizeof length);
    memcpy(to + BLOB_PREFIX + sizeof length, &text->blob, sizeof text->blob);
    return to + BLOB_BYTES;
}

void node_entry(const struct node *node, unsigned at, struct entry *entry)
{
    bool inner = node->header.level > 0;

    entry->order = node_order(node, at);
    entry->child = inner ? node_child(node, at) : 0;
    entry->total = inner ? node_child_total(node, at) : 1;
    entry->hint = inner ? node_child_hint(node, at) : 0;
    if (!node->has_texts) {
        entry->name = entry->value = text_of(NULL, 0);
        return;
    }

    const unsigned char *texts = node->rows + node->header.count * node->stride;
    const unsigned char *lead = texts + texts_start(node, at);
    const unsigned char *value =
        decode(lead + 1, *lead & LEAD_NAME, (*lead & LEAD_NAME) == LEAD_NAME, &entry->name);
    decode(value, (size_t)(texts + texts_start(node, at + 1) - value), *lead & LEAD_VALUE_BLOB,
           &entry->value);
}

void node_set_blob(struct node *node, const struct text *text, uint64_t id)
{
    memcpy(node->rows + (text->bytes - node->rows) + BLOB_BYTES - sizeof id, &id, sizeof id);
}

void node_refresh(struct node *node, unsigned at, const struct node *child)
{
    unsigned char *row = node->rows + at * node->stride + node->order_width;
    uint32_t total = (uint32_t)child->total;

    node->total += (uint64_t)total - node_child_total(node, at);
    node->drafts |= UINT64_C(1) << at;
    memcpy(row, &child->id, sizeof child->id);
    memcpy(row + 8, &total, sizeof total);
}

void node_summarize(const struct node *node, struct entry *row)
{
    node_entry(node, 0, row);
    row->value = text_of(NULL, 0);
    row->child = node->id;
    row->hint = 0;
    row->total = node->total;
}

bool node_has_space(const struct node *node, size_t name_len, size_t value_len)
{
    return name_len <= SHORT_NAME && value_len <= SHORT_VALUE &&
           node->header.size + node->stride + 1 + name_len + value_len <= NODE_MAX;
}

/* Returns the size of the texts. */
static size_t encode_entry(const struct node *node, const struct entry *entry, unsigned char *row,
                           unsigned char *texts)
{
    uint32_t total = (uint32_t)entry->total;

    memcpy(row, &entry->order, sizeof entry->order);
    memcpy(row + node->order_width, &entry->child, sizeof entry->child);
    memcpy(row + node->order_width + 8, &total, sizeof total);
    memcpy(row + node->order_width + 12, &entry->hint, sizeof entry->hint);
    if (!node->has_texts)
        return 0;
    *texts = (unsigned char)((entry->name.blob ? LEAD_NAME : entry->name.length) |
                             (entry->value.blob ? LEAD_VALUE_BLOB : 0));
    return (size_t)(encode(&entry->value, encode(&entry->name, texts + 1)) - texts);
}

static void shift(unsigned char *bytes, size_t size, ptrdiff_t by)
{
    if (by && size)
        memmove(bytes + by, bytes, size);
}

/* Brings `total` and `drafts` up to date for a splice that is about to be made. */
static void account_splice(struct node *node, unsigned at, unsigned removed,
                           const struct entry *entry)
{
    if (node->header.level == 0) {
        node->total += (uint64_t)(entry != NULL) - removed;
        return;
    }

    uint64_t later = node->drafts >> (at + removed);
    for (unsigned i = at; i < at + removed; i++)
        node->total -= node_child_total(node, i);
    if (entry) {
        node->total += (uint32_t)entry->total;
        later = later << 1 | (entry->child & DRAFT ? 1 : 0);
    }
    node->drafts = (node->drafts & ((UINT64_C(1) << at) - 1)) | later << at;
}

void node_splice(struct node *node, unsigned at, unsigned removed, const struct entry *entry)
{
    unsigned char row[ROW_MAX], texts[ENTRY_MAX];
    size_t size = entry ? encode_entry(node, entry, row, texts) : 0;
    unsigned count = node->header.count, added = entry != NULL;
    size_t start = texts_start(node, at), end = texts_start(node, at + removed);
    ptrdiff_t row_growth = ((ptrdiff_t)added - removed) * node->stride;
    ptrdiff_t text_growth = (ptrdiff_t)(size - (end - start));

    /* Two runs move: the later rows with the earlier texts, and the later texts. */
    unsigned char *middle = node->rows + (at + removed) * node->stride;
    size_t middle_size = (count - at - removed) * node->stride + start;
    unsigned char *tail = node->rows + count * node->stride + end;
    size_t tail_size = texts_start(node, count) - end;

    account_splice(node, at, removed, entry);
    if (row_growth < 0)
        shift(middle, middle_size, row_growth);
    shift(tail, tail_size, row_growth + text_growth);
    if (row_growth > 0)
        shift(middle, middle_size, row_growth);

    count += added - removed;
    node->header.count = (uint16_t)count;
    node->header.size += (uint32_t)(row_growth + text_growth);
    if (entry)
        memcpy(node->rows + at * node->stride, row, node->stride);
    if (entry && node->has_texts) {
        memcpy(node->rows + count * node->stride + start, texts, size);
        set_texts_end(node, at, start + size);
    }
    for (at += added; text_growth && at < count; at++)
        set_texts_end(node, at, texts_start(node, at + 1) + (size_t)text_growth);
}

void node_copy(struct node *node, unsigned at, const struct node *from, unsigned first,
               unsigned end)
{
    struct entry entry;

    while (first < end) {
        node_entry(from, first++, &entry);
        node_splice(node, at++, 0, &entry);
    }
}
