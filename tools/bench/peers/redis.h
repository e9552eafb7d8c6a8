/* For sections that send Redis commands of their own. A client of redis_peer is a redisContext. */
#ifndef BENCH_REDIS_H
#define BENCH_REDIS_H

#include <hiredis/hiredis.h>

/* As redisCommand(), but any error other than being out of memory ends the process. */
redisReply *redis_command(redisContext *redis, const char *command, ...);

/* The reply to the oldest command that has been appended, on the same terms. */
redisReply *redis_reply(redisContext *redis);

/* The number after a label, such as "used_memory:", in a section of INFO. */
uint64_t redis_info(redisContext *redis, const char *section, const char *label);

#endif
