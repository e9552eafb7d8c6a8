#include "api/options.h"

#include <inttypes.h>
#include <stdio.h>
#include <strings.h>
#include <unistd.h>

#include "api/handle.h"
#include "policy/policy.h"

enum larder_status options_policy(const char *name, unsigned *number)
{
    char known[POLICY_COUNT * 24], *end = known;

    *number = name ? policy_number(name) : POLICY_COUNT;
    if (*number < POLICY_COUNT)
        return LARDER_OK;
    for (unsigned i = 0; i < POLICY_COUNT; i++)
        end = stpcpy(stpcpy(end, i ? ", " : ""), policies[i].name);
    return fail(LARDER_INVALID, "there is no policy \"%.40s\"; choose one of %s", name ? name : "",
                known);
}

static enum larder_status check_size(uint64_t size)
{
    if (size > LARDER_SIZE_MAX)
        return fail(LARDER_INVALID, "a size of %s is over the greatest, %s; use several caches",
                    SIZE_TEXT(size), SIZE_TEXT(LARDER_SIZE_MAX));
    if (size >= LARDER_SIZE_MIN)
        return LARDER_OK;
    return fail(LARDER_INVALID,
                "a size of %" PRIu64 " bytes is too small: the least is %s; did you mean %" PRIu64
                "M?",
                size, SIZE_TEXT(LARDER_SIZE_MIN), size > 0 && size < 8192 ? size : 1);
}

static enum larder_status check_disk_size(uint64_t size)
{
    if (size > LARDER_DISK_SIZE_MAX)
        return fail(LARDER_INVALID, "a disk size of %s is over the greatest, %s; choose less",
                    SIZE_TEXT(size), SIZE_TEXT(LARDER_DISK_SIZE_MAX));
    if (size >= LARDER_DISK_SIZE_MIN)
        return LARDER_OK;
    return fail(LARDER_INVALID,
                "a disk size of %" PRIu64
                " bytes is too small: the least is %s; give a unit, as in 1G",
                size, SIZE_TEXT(LARDER_DISK_SIZE_MIN));
}

enum larder_status options_disk(const struct name *name, const char *given,
                                char path[LARDER_DISK_PATH_MAX + 1], uint64_t *size)
{
    char here[LARDER_DISK_PATH_MAX + 1] = "";
    int length = given ? (int)strnlen(given, LARDER_DISK_PATH_MAX + 3) : 0;

    path[0] = '\0';
    while (length > 0 && strchr("\r\n", given[length - 1]))
        length--;
    if (length == 3 && strncasecmp(given, "off", 3) == 0)
        *size = SETTING_OFF;
    if (*size == SETTING_OFF)
        return LARDER_OK;
    if (*size && check_disk_size(*size) != LARDER_OK)
        return LARDER_INVALID;
    *size -= *size % DISK_BLOCK;
    if (!given)
        return LARDER_OK;
    if (!length)
        return fail(LARDER_INVALID, "the disk tier's path is empty; name a file, or leave it out");
    if (given[length - 1] == '/')
        return fail(LARDER_INVALID,
                    "\"%.200s\" cannot be a disk tier, which is one file; name a "
                    "file in that folder",
                    given);
    if (given[0] != '/' && !getcwd(here, sizeof here))
        return fail_errno("cannot find the current folder: %m; give an absolute path for the disk");
    if (snprintf(path, LARDER_DISK_PATH_MAX + 1, "%s%s%.*s", here, here[0] ? "/" : "", length,
                 given) > LARDER_DISK_PATH_MAX)
        return fail(LARDER_INVALID, "the disk tier's path is over %d bytes; shorten it",
                    LARDER_DISK_PATH_MAX);
    if (strcmp(path, name->path) == 0)
        return fail(LARDER_INVALID, "%s is the cache's own file; give the disk tier another", path);
    return LARDER_OK;
}

static enum larder_status check_disk(struct request *request, const struct larder_options *options)
{
    uint64_t size = options->disk_size;
    enum larder_status status = options_disk(&request->name, options->disk, request->disk, &size);

    if (status != LARDER_OK)
        return status;
    if (setting_number(size) && !options->disk && options->creation != LARDER_CREATE_REPLACE)
        return fail(LARDER_INVALID, "a disk size needs a file; give the option disk too");
    request->settings[SETTING_DISK_SIZE] = size;
    /* The hash is posted as a lock, so it has no more bits than those do. */
    if (request->disk[0])
        request->settings[SETTING_DISK] =
            XXH3_64bits(request->disk, strlen(request->disk)) >> 9 | 1;
    return LARDER_OK;
}

static enum larder_status check_settings(struct request *request,
                                         const struct larder_options *options)
{
    enum larder_status status = CHECK_RESERVE(options, options);
    unsigned policy = 0;

    if (status == LARDER_OK && options->size)
        status = check_size(options->size);
    if (status == LARDER_OK && options->policy)
        status = options_policy(options->policy, &policy);
    if (status == LARDER_OK)
        status = check_disk(request, options);
    if (status != LARDER_OK)
        return status;
    if (options->flags &
        ~(uint64_t)(LARDER_OPEN_NEVER_SHRINK | LARDER_OPEN_SNAPSHOT | LARDER_OPEN_NEVER_SPILL))
        return refuse_reserve("larder_options");
    if (options->mode > 0777)
        return fail(LARDER_INVALID, "%#o is not a file's permissions; give them in octal, as 0660",
                    options->mode);
    if ((unsigned)options->creation > LARDER_CREATE_ON_WRITE)
        return fail(LARDER_INVALID, "%d is no way to create a cache; use an enum larder_creation",
                    (int)options->creation);

    request->settings[SETTING_SIZE] = options->size;
    request->settings[SETTING_POLICY] = options->policy ? policy + 1 : 0;
    request->settings[SETTING_COMPRESS] = options->compress_above;
    request->settings[SETTING_MODE] = options->mode;
    request->settings[SETTING_EVENTS] = options->events_size;
    request->flags = options->flags;
    request->read_only = options->read_only;
    request->creation = options->read_only ? LARDER_CREATE_NEVER : options->creation;
    return owner_parse(&request->owner, options->owner);
}

enum larder_status options_check(struct request *request, const char *name,
                                 const struct larder_options *options)
{
    const struct larder_options none = {.creation = name ? LARDER_CREATE_NEVER : 0};
    enum larder_status status = name_parse(&request->name, name);

    if (status == LARDER_OK)
        status = check_settings(request, options ? options : &none);
    if (status != LARDER_OK)
        return status;

    if (request->name.form == NAME_ANONYMOUS && request->creation == LARDER_CREATE_NEVER)
        return fail(LARDER_INVALID, "a NULL name makes a new cache, so it cannot be read-only or "
                                    "only attach; name the process that has one, as pid:1234");
    if (request->name.form == NAME_PROCESS) {
        if (request->creation == LARDER_CREATE_NEW || request->creation == LARDER_CREATE_REPLACE)
            return fail(LARDER_INVALID, "only its own process can create an anonymous cache; "
                                        "choose a name");
        request->creation = LARDER_CREATE_NEVER;
    }
    return LARDER_OK;
}
