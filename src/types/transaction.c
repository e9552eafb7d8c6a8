#include "types/transaction.h"

#include <stdlib.h>

#include "types/string.h"

#define CLAIMS_BEFORE_BUSY 4

void transaction_start(struct transaction *transaction)
{
    memset(transaction, 0, offsetof(struct transaction, collection));
    transaction->overlay.collection = &transaction->collection;
    transaction->priority.laneless = true;
    txn_start_empty(&transaction->collection.txn);
}

void transaction_end(struct transaction *transaction)
{
    txn_end(&transaction->collection.txn);
    free(transaction->base.body);
    free(transaction->overlay.now.body);
}

/* A record as a transaction sees it: with no cell, and nothing that is only advisory. */
static struct record essence_of(struct record record, char text[DIGITS_MAX])
{
    body_as_text(&record, text);
    record.options &= ~OPTION_COPY;
    record.field[FIELD_PRIORITY] = 0;
    return record;
}

/* `found` is NULL for an absent key. */
static bool equals_base(const struct private_record *base, const struct record *found)
{
    char text[DIGITS_MAX];

    if (!found || !base->live)
        return !found && !base->live;

    const struct record now = essence_of(*found, text), *then = &base->record;
    return now.kind == then->kind && now.options == then->options && now.flags == then->flags &&
           memcmp(now.field, then->field, sizeof now.field) == 0 &&
           now.body_len == then->body_len && shared_equal(now.body, then->body, now.body_len);
}

/* ---- Starting, and starting again ---- */

static enum larder_status read_base(struct transaction *transaction, struct arena *arena,
                                    const struct key *key)
{
    struct snapshot found;
    char text[DIGITS_MAX];

    while (store_read(arena, key, false, &found)) {
        struct record record = essence_of(found.record, text);
        enum larder_status status = private_record_set(&transaction->base, &record);

        if (status != LARDER_OK)
            return status;
        if (snapshot_intact(arena, &found)) {
            store_warm(arena, &found);
            /* Steps that only read can go to the disk themselves. Others need the value. */
            return record_is_stub(&record) && !arena->read_only ? ON_DISK : LARDER_OK;
        }
    }
    transaction->base.live = false;
    return arena_truncated(arena) ? arena_refuse_truncated(arena) : LARDER_OK;
}

enum larder_status transaction_load(struct transaction *transaction, struct arena *arena,
                                    const struct key *key)
{
    struct overlay *overlay = &transaction->overlay;
    enum larder_status status = read_base(transaction, arena, key);

    overlay->now.live = overlay->changed = overlay->grows = overlay->unpacked = false;
    transaction->torn = false;
    transaction->priority.lost = clock_now();
    if (status == LARDER_OK && transaction->base.live)
        status = private_record_set(&overlay->now, &transaction->base.record);
    return status;
}

/* A chunk can be missing from the key's present version only through damage. */
static bool meets_damage(const struct transaction *transaction, struct arena *arena,
                         const struct key *key)
{
    struct snapshot found;

    return transaction->torn && store_read(arena, key, true, &found) &&
           equals_base(&transaction->base, &found.record) && snapshot_intact(arena, &found);
}

static enum larder_status await_turn(struct write *write, struct priority *priority)
{
    return store_look(write) ? priority_await(priority, write) : LARDER_OK;
}

static bool starved(struct transaction *transaction)
{
    if (transaction->priority.claims == 0)
        return false;
    if (!transaction->starving_since)
        transaction->starving_since = clock_now();
    return transaction->priority.claims >= CLAIMS_BEFORE_BUSY &&
           clock_now() - transaction->starving_since >= LARDER_BUSY_MS * MILLISECOND;
}

enum larder_status transaction_retry(struct transaction *transaction, struct arena *arena,
                                     const struct key *key)
{
    struct priority *priority = &transaction->priority;
    struct write write;

    if (meets_damage(transaction, arena, key))
        return fail_damaged("a part of the value is missing or malformed");
    if (starved(transaction))
        return fail(LARDER_BUSY,
                    "the key kept changing while the transaction ran; write it only through the "
                    "view, or make the steps quicker than a second and than the sets of that key");
    priority_note_loss(priority);
    /* If the claim fails, as in a full cache, the transaction goes on without it. */
    if (!arena->read_only)
        RUN_WRITE(&write, arena, key, await_turn(&write, priority));
    return transaction_load(transaction, arena, key);
}

static enum larder_status give_up(struct write *write, const struct priority *priority)
{
    priority_give_up(priority, write);
    return LARDER_OK;
}

enum larder_status transaction_yield(struct transaction *transaction, struct arena *arena,
                                     const struct key *key)
{
    struct write write;

    RUN_WRITE(&write, arena, key, give_up(&write, &transaction->priority));
    transaction->priority.until = 0;
    return LARDER_OK;
}

/* ---- Committing ---- */

struct commit {
    struct transaction *transaction;
    struct collection *drafted; /* A large collection whose members have changed, or NULL. */
    struct priority priority;   /* Waits for others, and never claims. */

    /* Its head's body, once its drafts are saved, which can be done only once. */
    size_t length;
    bool has_chunks;
    unsigned char body[HEAD_BODY_MAX];
};

/* The key is unpinned meanwhile, as its segment may have the only space. So look it up again. */
static enum larder_status save_drafted(struct write *write, struct commit *commit, bool timed)
{
    struct txn *txn = &commit->drafted->txn;

    txn->write = write;
    txn->timed = timed;
    lane_unpin(write->lane, PIN_KEY);
    collection_admit(commit->drafted, write->shrinks);
    commit->length = collection_save(commit->drafted, commit->body);
    commit->has_chunks = chunks_pending(write);
    if (txn->status == AGAIN || txn->status == TXN_LOST)
        return LARDER_CONFLICT;
    return txn_sound(txn) ? AGAIN : txn->status;
}

static enum larder_status publish_drafted(struct write *write, struct commit *commit,
                                          struct record draft)
{
    if (!commit->length)
        return save_drafted(write, commit, draft.field[FIELD_DEADLINE]);
    /* A clear, or waiting without the lane, has abandoned them. */
    if (commit->has_chunks != chunks_pending(write))
        return LARDER_CONFLICT;
    draft.body = commit->body;
    draft.body_len = (uint32_t)commit->length;
    return txn_publish(&commit->drafted->txn, &draft);
}

static enum larder_status attempt(struct write *write, struct commit *commit)
{
    const struct overlay *overlay = &commit->transaction->overlay;
    bool live = store_look(write);

    write->shrinks = !overlay->grows;
    if (live) {
        enum larder_status status = priority_heed(&commit->priority, write);

        if (status != LARDER_OK)
            return status;
        store_freeze(write);
    }
    if (!equals_base(&commit->transaction->base, live ? &write->found.record : NULL))
        return LARDER_CONFLICT;
    if (!overlay->now.live)
        return write->occupied ? store_remove(write) : LARDER_OK;
    if (commit->drafted)
        return publish_drafted(write, commit, overlay->now.record);

    struct record draft = overlay->now.record;
    return draft.kind == LARDER_STRING ? string_write(write, &draft) : write_put(write, &draft);
}

enum larder_status transaction_commit(struct transaction *transaction, struct arena *arena,
                                      const struct key *key)
{
    const struct overlay *overlay = &transaction->overlay;
    struct collection *it = overlay->unpacked ? overlay->collection : NULL;
    const struct job job = {.type = overlay->now.record.kind, .access = ACCESS_WRITE};
    struct commit commit;
    struct write write;

    if (!overlay->changed)
        return LARDER_OK;
    if (it && !txn_sound(&it->txn))
        return fail(it->txn.status,
                    "a step of the transaction was refused part of the way, as too big for the "
                    "cache or the heap; give up the transaction when a step fails");
    if (it)
        it->job = &job;
    commit.transaction = transaction;
    commit.drafted = it && it->drafted && !it->small ? it : NULL;
    commit.priority = (struct priority){.until = transaction->priority.until};
    commit.length = 0;

    uint64_t bytes = commit.drafted ? collection_unsaved_bytes(it)
                                    : overlay->now.live * overlay->now.record.body_len;
    return RUN_BIG_WRITE(&write, arena, key, bytes, attempt(&write, &commit));
}
