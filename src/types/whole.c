#include "types/whole.h"

#include <stdlib.h>

#include "reclaim/space.h"
#include "types/build.h"
#include "types/chain.h"
#include "types/list.h"
#include "types/string.h"
#include "types/zset.h"

/* ---- Reading ---- */

enum larder_status whole_give(struct collection *it, struct larder_item *item)
{
    const struct run all = {0, collection_length(it)};
    struct record record = it->write.found.record;

    if (!it->exists)
        return LARDER_MISS;
    /* Its segment may have been reused by now, so describe the attempt's copy. */
    if (record_is_head(&record))
        record.body = (const unsigned char *)&it->descriptor;
    item_describe(&record, item);
    item->length = all.count;

    switch (it->job->type) {
    case LARDER_LIST:
        return list_give(it, all);
    case LARDER_ZSET:
        return zset_give(it, all, LEFT);
    default:
        return table_give_all(it, it->job->type == LARDER_HASH ? give_name_and_value : give_name);
    }
}

/* ---- Replacing ---- */

struct replacement {
    const struct whole *whole;
    struct write write;
    struct record draft;

    /* Adds the value's chunks, if any, and gives the draft its body. */
    enum larder_status (*prepare)(struct replacement *job, void *workspace);
    void *workspace;
    bool prepared, has_chunks;
};

static enum larder_status look(struct replacement *job)
{
    const struct larder_import_options *options = job->whole->options;

    job->write.filling = options->overdraw ? &space_overdraft : NULL;
    return store_look(&job->write) && options->when == LARDER_IF_ABSENT ? LARDER_EXISTS : LARDER_OK;
}

/*
 * The chunks do not depend on the old value, so they outlast a lost swap, and a busy key cannot
 * starve the write. Only a clear makes it prepare them again.
 */
static enum larder_status replace(struct replacement *job)
{
    struct write *write = &job->write;
    enum larder_status status = look(job);

    if (status != LARDER_OK)
        return status;
    if (job->prepared && job->has_chunks == chunks_pending(write))
        return write_put(write, &job->draft);

    /* The key's segment may have the only space. Once unpinned, it must be looked up again. */
    lane_unpin(write->lane, PIN_KEY);
    chunks_abandon(write);
    status = job->prepare(job, job->workspace);
    job->prepared = status == LARDER_OK;
    job->has_chunks = chunks_pending(write);
    return job->prepared ? AGAIN : status;
}

static enum larder_status refuse_size(const struct arena *arena)
{
    uint64_t most = log_value_max(arena);

    return fail(LARDER_TOO_BIG, "the value would take more than the limit of %s, %s",
                SIZE_TEXT(most),
                most < LARDER_VALUE_MAX
                    ? "a quarter of the cache; split it over several keys, or raise the size"
                    : "which is the same in any cache; split it over several keys");
}

static enum larder_status replace_short_string(struct replacement *job)
{
    struct record draft = job->draft;
    enum larder_status status = look(job);

    draft.body = job->whole->members->bytes;
    draft.body_len = (uint32_t)job->whole->members->length;
    return status == LARDER_OK ? string_write(&job->write, &draft) : status;
}

static enum larder_status prepare_chain(struct replacement *job, void *chain)
{
    const struct larder_member *string = job->whole->members;

    chain_begin(chain, &job->write, job->draft.field[FIELD_DEADLINE], string->length);
    return chain_end(chain, string->bytes, string->length, &job->draft);
}

static enum larder_status put_string(struct arena *arena, const struct key *key,
                                     struct replacement *job)
{
    size_t length = job->whole->members->length;
    bool may_fit_record = length < 16 * body_max(arena); /* Once it is compressed. */
    struct chain chain;

    if (length > VALUE_ALWAYS_FITS && length > log_value_max(arena))
        return refuse_size(arena);
    job->prepare = prepare_chain;
    job->workspace = &chain;
    return RUN_BIG_WRITE(&job->write, arena, key, may_fit_record ? 0 : length,
                         may_fit_record ? replace_short_string(job) : replace(job));
}

static const void *read_member(enum larder_type type, const void *place,
                               struct larder_member *member)
{
    const struct larder_member *given = place;

    (void)type;
    *member = *given;
    return given + 1;
}

/* A long build must not look like a stopped writer. */
static enum larder_status show_progress(void *arg)
{
    const struct write *write = arg;

    lane_beat(write->lane);
    return LARDER_OK;
}

struct builder {
    struct build_input input;
    struct build build;
};

static enum larder_status prepare_collection(struct replacement *job, void *workspace)
{
    struct builder *builder = workspace;
    enum larder_status status =
        build_collection(&builder->build, &builder->input, &job->write, &job->draft);

    return status == LARDER_TOO_BIG ? refuse_size(job->write.arena) : status;
}

/*
 * The margin is for nodes and blobs that are cut in other places than in the cache that the
 * collection came from. Not inlined, to keep the builder off a string's stack.
 */
static __attribute__((noinline)) enum larder_status
put_collection(struct arena *arena, const struct key *key, struct replacement *job)
{
    const struct whole *whole = job->whole;
    uint64_t most = log_value_max(arena) + log_value_max(arena) / 8, bytes = 0;
    struct ranked *ranked = NULL;
    struct builder builder;

    for (size_t i = 0; i < whole->count; i++)
        if ((bytes += build_member_bytes(whole->type, &whole->members[i])) > most)
            return refuse_size(arena);
    if (whole->type != LARDER_LIST && !(ranked = reallocarray(NULL, whole->count, sizeof *ranked)))
        return fail_heap();
    builder.input = (struct build_input){.type = whole->type,
                                         .count = whole->count,
                                         .read = read_member,
                                         .first = whole->members,
                                         .step = show_progress,
                                         .arg = &job->write,
                                         .bytes_max = most,
                                         .ranked = ranked};
    job->prepare = prepare_collection;
    job->workspace = &builder;

    enum larder_status status = RUN_BIG_WRITE(&job->write, arena, key, bytes, replace(job));
    free(ranked);
    return status;
}

enum larder_status whole_put(struct arena *arena, const struct key *key, const struct whole *whole)
{
    const struct larder_import_options *options = whole->options;
    struct replacement job;

    job.whole = whole;
    job.prepared = false;
    job.draft = (struct record){
        .kind = (uint8_t)whole->type,
        .flags = options->flags,
        .field = {
            [FIELD_DEADLINE] = clock_deadline(options->ttl_ms), [FIELD_NOTE] = options->note}};
    return (whole->type == LARDER_STRING ? put_string : put_collection)(arena, key, &job);
}
