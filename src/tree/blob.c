#include "tree/blob.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/array.h"

#define HEADER sizeof(struct node_header)
#define CHUNK_MAX 8192 /* A chunk is assembled on the stack. */
#define COMPARED 1024  /* How many bytes are compared at a time. */

/* How many bytes of a text each chunk holds. Small chunks waste less of a segment's end. */
static size_t span_of(const struct arena *arena)
{
    return MIN(MAX(segment_bytes(arena) / 16, 1024), CHUNK_MAX) - CHUNK_OVERHEAD - HEADER;
}

uint64_t blob_chunks(const struct arena *arena, const struct text *text)
{
    return text->blob ? howmany(text->length, span_of(arena)) : 0;
}

size_t blob_chunk_length(const struct arena *arena, const struct text *text, uint64_t ordinal)
{
    return HEADER + MIN(span_of(arena), text->length - ordinal * span_of(arena));
}

static __attribute__((noinline)) void add_blob(struct txn *txn, struct text *text, uint64_t order)
{
    size_t span = span_of(txn->arena);
    struct {
        struct node_header header;
        unsigned char bytes[CHUNK_MAX];
    } body;

    text->blob = DRAFT; /* Even after a failure, a node must take only the prefix. */
    if (!txn_admit(txn, text->length))
        return;
    for (size_t done = 0; txn_sound(txn) && done < text->length; done += span) {
        size_t length = blob_chunk_length(txn->arena, text, done / span);

        body.header =
            (struct node_header){.style = STYLE_BLOB, .size = (uint32_t)length, .label = order};
        memcpy(body.bytes, text->bytes + done, length - HEADER);

        uint64_t id = txn_add(txn, &body, length);
        if (done == 0 && id)
            text->blob = id;
    }
}

static void add_draft_blob(struct txn *txn, struct text *text, uint64_t order)
{
    text->blob = DRAFT;
    if (!txn_admit(txn, txn->blob_bytes + text->length))
        return;

    struct draft_blob *blobs =
        array_reserve(txn->blobs, &txn->blob_capacity, txn->blob_count + 1, sizeof *blobs);
    unsigned char *bytes = blobs ? malloc(text->length) : NULL;

    txn->blobs = blobs ? blobs : txn->blobs;
    if (!bytes) {
        txn_out_of_memory(txn);
        return;
    }
    blobs[txn->blob_count++] =
        (struct draft_blob){memcpy(bytes, text->bytes, text->length), text->length, order, 0};
    txn->blob_bytes += text->length;
    text->blob = DRAFT | txn->blob_count;
}

/* Damage may give a stored text a draft's id. That fails the transaction, and gives NULL. */
static struct draft_blob *draft_blob_of(struct txn *txn, const struct text *text)
{
    uint64_t index = (text->blob & ~DRAFT) - 1;

    if (index < txn->blob_count && txn->blobs[index].length == text->length)
        return &txn->blobs[index];
    txn_fail(txn, TXN_LOST);
    return NULL;
}

static void save_draft_blob(struct txn *txn, struct node *node, const struct text *text)
{
    struct draft_blob *draft = text->blob & DRAFT ? draft_blob_of(txn, text) : NULL;

    if (!draft)
        return;
    if (!draft->saved_as) {
        struct text whole = text_of(draft->bytes, draft->length);

        add_blob(txn, &whole, draft->order);
        draft->saved_as = whole.blob;
    }
    node_set_blob(node, text, draft->saved_as);
}

void blobs_save(struct txn *txn, struct node *node)
{
    struct entry entry;

    for (unsigned at = 0; txn->blob_count && at < node->header.count; at++) {
        node_entry(node, at, &entry);
        save_draft_blob(txn, node, &entry.name);
        save_draft_blob(txn, node, &entry.value);
    }
}

void text_store_if_long(struct txn *txn, struct text *text, size_t most, uint64_t order)
{
    if (text->length > most)
        (txn->write ? add_blob : add_draft_blob)(txn, text, order);
}

void text_retire(struct txn *txn, const struct text *text)
{
    if (text->blob & DRAFT) {
        txn->blob_bytes -= draft_blob_of(txn, text) ? text->length : 0;
        return;
    }
    for (uint64_t i = 0; text->blob && txn_sound(txn) && i < blob_chunks(txn->arena, text); i++)
        txn_retire(txn, blob_chunk_id(text, i), blob_chunk_length(txn->arena, text, i));
}

static bool read_blob(struct txn *txn, const struct text *text, size_t offset, unsigned char *buf,
                      size_t size)
{
    size_t span = span_of(txn->arena);

    if (text->blob & DRAFT) {
        const struct draft_blob *draft = draft_blob_of(txn, text);

        return draft && memcpy(buf, draft->bytes + offset, size);
    }
    for (size_t done = 0, part; done < size; done += part, offset += part) {
        part = MIN(size - done, span - offset % span);
        if (txn_fetch(txn, blob_chunk_id(text, offset / span), HEADER + offset % span, buf + done,
                      part) != blob_chunk_length(txn->arena, text, offset / span))
            return txn_fail(txn, TXN_LOST);
    }
    return true;
}

void text_copy(struct txn *txn, const struct text *text, void *buf)
{
    if (text->blob)
        read_blob(txn, text, 0, buf, text->length);
    else
        copy_part(buf, text->bytes, 0, text->length);
}

/* Returns a part of a text, read into buf if the text is a blob, or NULL on failure. */
static const unsigned char *part_of(struct txn *txn, const struct text *text, size_t offset,
                                    unsigned char *buf, size_t size)
{
    if (!text->blob)
        return text->bytes + offset;
    return read_blob(txn, text, offset, buf, size) ? buf : NULL;
}

static __attribute__((noinline)) int compare_rest(struct txn *txn, const struct text *one,
                                                  const struct text *other, size_t common)
{
    unsigned char bufs[2][COMPARED];
    int difference = 0;

    for (size_t done = BLOB_PREFIX; !difference && done < common; done += COMPARED) {
        size_t size = MIN(common - done, COMPARED);
        const unsigned char *ours = part_of(txn, one, done, bufs[0], size);
        const unsigned char *theirs = part_of(txn, other, done, bufs[1], size);

        difference = ours && theirs ? memcmp(ours, theirs, size) : 1;
    }
    return difference;
}

int text_compare(struct txn *txn, const struct text *one, const struct text *other)
{
    size_t common = MIN(one->length, other->length);
    size_t at_hand = one->blob | other->blob ? MIN(common, BLOB_PREFIX) : common;
    int difference = at_hand ? memcmp(one->bytes, other->bytes, at_hand) : 0;

    if (!difference && at_hand < common && one->blob != other->blob)
        difference = compare_rest(txn, one, other, common);
    return difference ? difference : (one->length > other->length) - (one->length < other->length);
}
