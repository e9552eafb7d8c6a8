#include "api/collection.h"

#include "api/member.h"
#include "types/table.h"

enum larder_status call_finish(const struct job *job, const struct collection *it,
                               enum larder_status status, uint64_t *answer)
{
    if (answer && (status == LARDER_OK || status == LARDER_SHORT_BUFFER))
        *answer = it->answer;
    return job->members ? members_finish(job->members, status) : status;
}

enum larder_status call_has(struct larder *cache, const void *key, size_t key_len,
                            enum larder_type type, const struct text *name)
{
    enum larder_status status =
        member_read_quickly(cache, key, key_len, type, name->bytes, name->length, NULL, 0, NULL);

    if (caa_likely(status != AGAIN))
        return status;
    return ON_COLLECTION(cache, key, key_len, NULL, table_has(it, name), .type = type,
                         .access = ACCESS_READ);
}

enum larder_status call_length(struct larder *cache, const void *key, size_t key_len,
                               enum larder_type type, enum access access, uint64_t *length)
{
    return ON_COLLECTION(cache, key, key_len, length, collection_answer(it, collection_length(it)),
                         .type = type, .access = access);
}

void larder_members_free(struct larder_members *members)
{
    members_free(members);
}
