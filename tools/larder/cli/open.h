/* Opening the cache that a command names. */
#ifndef CLI_OPEN_H
#define CLI_OPEN_H

#include "cli/command.h"

/* clang-format off */
#define OWNER_FLAG {"owner", "USER", "Accept a cache that belongs to this user."}

#define DISK_FLAGS                                                                 \
    {"disk", "PATH", "Move cold strings of 1K or more to this file."},             \
    {"disk-size", "SIZE", "That file's size, or off. The default is 1G."}

#define CREATION_FLAGS                                                             \
    {"size", "SIZE", "The memory ceiling, such as 64M or 1.5G."},                         \
    {"policy", "POLICY", "What to evict. 'larder --help' lists the policies."},    \
    {"events", "SIZE", "Size of the ring of expiry and eviction events, or off."},      \
    {"compress-above", "SIZE", "Compress longer strings with LZ4, or off."},       \
    {"owner", "USER[:GROUP]", "Who owns the cache. The default is you."},          \
    {"mode", "MODE", "Its permissions, in octal. The default is 0600."},         \
    DISK_FLAGS
/* clang-format on */

/* As larder_open(), failing with the tool's own remedies. `maker` is as for fail_for_no_cache(). */
struct larder *open_as(const char *name, const struct larder_options *options, const char *maker);

/* `owner` is as in struct larder_options. */
struct larder *open_existing(const char *name, const char *owner, bool read_only);

/* Opens any user's cache read-only, even one of an older layout. */
enum larder_status try_to_look(const char *name, struct larder **cache);
struct larder *open_to_look(const char *name);

/* Opens any user's cache, to delete keys or change settings. */
struct larder *open_to_manage(const char *name);

/*
 * Opens the first operand's cache to read or write values. Another user's cache needs OWNER_FLAG.
 */
struct larder *open_to_read(const struct args *args);
struct larder *open_to_store(const struct args *args);

/* The given options, overridden by any of CREATION_FLAGS on the command line. */
struct larder_options creation_options(const struct args *args, struct larder_options options);

/* The same for DISK_FLAGS alone, which CREATION_FLAGS includes. */
struct larder_options disk_options(const struct args *args, struct larder_options options);

/* Fails with a list of the existing caches. `maker` is the command or option that creates one. */
_Noreturn void fail_for_no_cache(const char *name, const char *maker);

/* As must(), with that message for LARDER_NO_CACHE. */
void must_reach(const char *name, enum larder_status status);

struct larder_info info_of(struct larder *cache);
struct larder_stats stats_of(struct larder *cache);
struct larder_disk disk_of(struct larder *cache);

#endif
