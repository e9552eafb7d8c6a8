#include "admin/copy/import.h"

#include <math.h>
#include <stdlib.h>

#include "types/chain.h"

/* A string is compressed if it was before, whatever the setting is now, so that it fits again. */
enum larder_status import_string(struct importer *job, struct record *draft)
{
    const struct transit *item = job->item;
    size_t most = body_max(job->write.arena), taken = item->length;
    size_t packed = item->compressed ? body_pack(item->contents, &taken, job->body, most) : 0;
    bool fits_packed = packed && taken == item->length;
    struct chain chain;

    if (fits_packed || item->length <= most) {
        draft->options = fits_packed ? OPTION_COMPRESSED : item->spilled ? OPTION_STUB : 0;
        draft->body = fits_packed ? job->body : item->contents;
        draft->body_len = (uint32_t)(fits_packed ? packed : item->length);
        return write_put(&job->write, draft);
    }
    chain_begin(&chain, &job->write, item->deadline, item->length);
    chain.packed = item->compressed;

    enum larder_status status = chain_end(&chain, item->contents, item->length, draft);
    return status == LARDER_OK ? write_put(&job->write, draft) : status;
}

static const void *read_member(enum larder_type type, const void *place,
                               struct larder_member *member)
{
    struct transit_member texts;
    const void *next = transit_member(place, &texts);

    *member =
        (struct larder_member){.bytes = type == LARDER_LIST ? texts.value : texts.name,
                               .length = type == LARDER_LIST ? texts.value_len : texts.name_len,
                               .value = texts.value,
                               .value_len = texts.value_len};
    if (type == LARDER_ZSET)
        memcpy(&member->score, texts.value, sizeof member->score);
    return next;
}

static enum larder_status step(void *pace)
{
    return pace_step(pace, 0);
}

static enum larder_status check_scores(const struct importer *job)
{
    const void *place = job->item->contents;
    enum larder_status status = LARDER_OK;
    struct larder_member member;

    for (size_t i = 0; status == LARDER_OK && i < job->item->members; i++) {
        place = read_member(LARDER_ZSET, place, &member);
        status = isnan(member.score) ? LARDER_CORRUPT : step(job->pace);
    }
    return status;
}

static bool reserve_ranked(struct importer *job)
{
    if (job->item->type == LARDER_LIST || job->item->members <= job->ranked_capacity)
        return true;
    free(job->ranked);
    job->ranked = calloc(job->item->members, sizeof *job->ranked);
    job->ranked_capacity = job->ranked ? job->item->members : 0;
    return job->ranked;
}

enum larder_status import_collection(struct importer *job, struct record *draft)
{
    const struct transit *item = job->item;

    if (item->members == 0)
        return LARDER_CORRUPT;
    if (!reserve_ranked(job))
        return fail_copy_heap();

    const struct build_input input = {.type = item->type,
                                      .count = item->members,
                                      .read = read_member,
                                      .first = item->contents,
                                      .step = step,
                                      .arg = job->pace,
                                      .bytes_max = UINT64_MAX,
                                      .ranked = job->ranked};
    enum larder_status status = item->type == LARDER_ZSET ? check_scores(job) : LARDER_OK;

    if (status == LARDER_OK)
        status = build_collection(&job->build, &input, &job->write, draft);
    if (status != LARDER_OK)
        return status;
    return job->build.length == item->members ? write_put(&job->write, draft) : LARDER_CORRUPT;
}
