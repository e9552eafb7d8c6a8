/* A name and its options, checked. A handle keeps this in order to follow the name. */
#ifndef ADMIN_REQUEST_H
#define ADMIN_REQUEST_H

#include "arena/name.h"
#include "arena/owner.h"

/*
 * What options can declare. 0 declares nothing, so a policy is its number plus one, and SETTING_OFF
 * stands for no ring, no disk tier and no compression. The disk tier's file is a hash of its path.
 * The numbers are part of the file format.
 */
enum setting {
    SETTING_SIZE,
    SETTING_POLICY,
    SETTING_EVENTS,
    SETTING_DISK_SIZE,
    SETTING_DISK,
    SETTING_COMPRESS,
    SETTING_MODE,
    SETTING_COUNT
};

#define SETTING_OFF UINT64_MAX

/* These convert between a setting, where off is SETTING_OFF, and a number, where off is 0. */
static inline uint64_t setting_from(uint64_t number)
{
    return number ? number : SETTING_OFF;
}

static inline uint64_t setting_number(uint64_t setting)
{
    return setting == SETTING_OFF ? 0 : setting;
}

struct request {
    enum larder_creation creation;
    bool read_only;
    uint64_t flags;
    uint64_t settings[SETTING_COUNT];
    struct owner owner;
    struct name name;
    char disk[LARDER_DISK_PATH_MAX + 1]; /* Absolute, or empty. */
};

/* A replacement's options are an administrator's change, as larder_resize() is. */
static inline bool request_declares(const struct request *request)
{
    return !request->read_only && request->creation != LARDER_CREATE_REPLACE;
}

#endif
