/* Options are a declaration: each takes effect when it differs from the one declared last. */
#include "api/handle.h"
#include "policy/policy.h"
#include "store/regrade.h"
#include "store/resize.h"

/* Many workers may declare one size at once. LARDER_BUSY leaves it for a later one to apply. */
static enum larder_status apply_size(struct arena *arena, const char *path, uint64_t size)
{
    struct patience patience = {0};
    enum larder_status status;

    do
        status = size == arena_size(arena) ? LARDER_OK : resize(arena, path, size);
    while (status == LARDER_BUSY && shared_load(&arena_header(arena)->resizer) &&
           patience_wait(&patience, log_segments(arena)));
    return status;
}

static enum larder_status apply(struct arena *arena, const char *path, enum setting setting,
                                uint64_t value)
{
    switch (setting) {
    case SETTING_SIZE:
        return apply_size(arena, path, value);
    case SETTING_POLICY:
        store_set_policy(arena, (unsigned)value - 1);
        return LARDER_OK;
    case SETTING_COMPRESS:
        shared_store(declare_compress, &arena_header(arena)->compress_above,
                     value == UINT64_MAX ? 0 : value);
        return LARDER_OK;
    default:
        if (fchmod(arena->presence.fd, (mode_t)value))
            return fail_errno("cannot change the mode of %s: %m; only its owner may", path);
        return LARDER_OK;
    }
}

static enum larder_status declare(struct arena *arena, const struct request *request,
                                  enum setting setting)
{
    uint64_t *declared = &arena_header(arena)->declared[setting];
    uint64_t value = request->settings[setting];

    if (!value || value == shared_load(declared))
        return LARDER_OK;

    enum larder_status status = apply(arena, request->name.path, setting, value);
    if (status == LARDER_OK)
        shared_store(declare_note, declared, value);
    return status == LARDER_BUSY ? LARDER_OK : status;
}

enum larder_status handle_declare(struct larder *cache)
{
    const struct request *request = &cache->request;
    struct arena *arena = cache->arena;
    uint64_t events_size = arena_header(arena)->identity.events_size;
    uint64_t size = request->settings[SETTING_SIZE], policy = request->settings[SETTING_POLICY];
    enum larder_status status = LARDER_OK;

    if (request->events_size && request->events_size != events_size)
        return fail(LARDER_INVALID,
                    "%s has an event ring of %s, which cannot change to %s; make it anew with "
                    "`larder create --replace`",
                    request->name.path, SIZE_TEXT(events_size), SIZE_TEXT(request->events_size));
    if (size && size != shared_load(&arena_header(arena)->declared[SETTING_SIZE]))
        status = resize_check(arena, request->name.path, size);

    /* A policy that evicts may be what allows the size. */
    if (status == LARDER_OK && policy && policies[policy - 1].scope == SCOPE_ALL)
        status = declare(arena, request, SETTING_POLICY);
    for (enum setting setting = 0; status == LARDER_OK && setting < SETTING_COUNT; setting++)
        status = declare(arena, request, setting);
    return status;
}
