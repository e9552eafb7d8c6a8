/* Opening the cache that a command names. None of these calls creates one. */
#ifndef CLI_OPEN_H
#define CLI_OPEN_H

#include "cli/command.h"

/* clang-format off */
#define OWNER_FLAG {"owner", "USER", "Accept a cache that belongs to this user."}

#define CREATION_FLAGS                                                             \
    {"size", "SIZE", "The ceiling, such as 64M or 1.5G."},                         \
    {"policy", "POLICY", "What to evict. 'larder --help' lists the policies."},    \
    {"events", "SIZE", "Room for a ring of expiries and evictions, or off."},      \
    {"compress-above", "SIZE", "Compress longer strings with LZ4, or off."},       \
    {"owner", "USER[:GROUP]", "Who owns the cache. The default is you."},          \
    {"mode", "MODE", "Its permissions, in octal. The default is 0600."}
/* clang-format on */

/* Anyone's cache, read-only. It may be of an older layout. */
enum larder_status try_to_look(const char *name, struct larder **cache);
struct larder *open_to_look(const char *name);

/* Anyone's cache, in order to remove from it or configure it. */
struct larder *open_to_manage(const char *name);

/* The first operand's cache. Values leave or enter another user's only with OWNER_FLAG. */
struct larder *open_to_read(const struct args *args);
struct larder *open_to_store(const struct args *args);

/* The given options, with each of CREATION_FLAGS that was typed laid over them. */
struct larder_options creation_options(const struct args *args, struct larder_options options);

/* Lists the caches that there are, and names the command or the option that makes one. */
_Noreturn void fail_for_no_cache(const char *name, const char *maker);

/* As must(), with that message for LARDER_NO_CACHE. */
void must_reach(const char *name, enum larder_status status);

struct larder_info info_of(struct larder *cache);
struct larder_stats stats_of(struct larder *cache);

#endif
