/* Commands on one collection beside Redis's, the space that it takes, and how they scale. */
#include <inttypes.h>
#include <stdlib.h>

#include "harness/members.h"
#include "harness/report.h"
#include "peers/redis.h"
#include "sections.h"

static double larder_bytes(struct store *store)
{
    struct larder_item item;
    must(larder_peek(store->state, THE_COLLECTION, NULL, 0, &item));
    return (double)item.footprint;
}

static double redis_bytes(struct store *store)
{
    redisContext *redis = store_connect(store);
    redisReply *reply = redis_command(redis, "MEMORY USAGE " COLLECTION_KEY " SAMPLES 0");
    double bytes = (double)reply->integer;
    freeReplyObject(reply);
    store_disconnect(store, redis);
    return bytes;
}

static void report_space(struct store *larder, struct store *redis, enum larder_type type)
{
    double ours = larder_bytes(larder), theirs = redis_bytes(redis), count = (double)options.keys;
    char *measure = format("%s, bytes / Redis's", type_name(type));
    report(measure, ours / theirs, "x", AT_MOST(type == LARDER_LIST ? 1.5 : 0.6),
           "%.1f bytes a member against %.1f", ours / count, theirs / count);
    free(measure);
}

/* Writers of one key contend, so this times both one writer and several. */
static void report_speed(struct store *larder, struct store *redis, enum command command)
{
    struct job jobs[4];
    for (size_t i = 0; i < COUNT(jobs); i++) {
        jobs[i] = command_job(i % 2 ? redis : larder, command, options.keys);
        jobs[i].workers = i < 2 ? 1 : (unsigned)options.processes;
    }
    race(jobs, COUNT(jobs));
    for (size_t i = 0; i < COUNT(jobs); i += 2) {
        jobs[i].name = format("%s, %u at once", commands[command].name, jobs[i].workers);
        report_ratio(&jobs[i], &jobs[i + 1], AT_LEAST(commands[command].target));
    }
}

/* The rate with few members over the rate with many is how much a command slows down. */
static void report_growth(struct store *few, struct store *many, enum command command)
{
    struct job jobs[] = {command_job(few, command, options.keys / 10 + 1),
                         command_job(many, command, options.keys * 10)};
    jobs[0].workers = jobs[1].workers = 1;
    race(jobs, COUNT(jobs));
    jobs[0].name = format("%s, rate with few", commands[command].name);
    jobs[1].name = "many";
    report_ratio(&jobs[0], &jobs[1], AT_MOST(3));
}

void bench_collections(void)
{
    report_note("One key with %" PRIu64 " members of 10 bytes, drawn uniformly. The \"few\" key "
                "has a tenth of that, and the \"many\" key ten times that.",
                options.keys);
    struct store *larder = store_start(&larder_peer, size_for_members(options.keys), NULL);
    struct store *redis = store_start(&redis_peer, size_for_members(options.keys), NULL);
    struct store *few = store_start(&larder_peer, size_for_members(options.keys * 10), NULL);
    struct store *many = store_start(&larder_peer, few->size, NULL);
    for (enum larder_type type = LARDER_HASH; type <= LARDER_ZSET; type++) {
        members_load(larder, type, options.keys);
        members_load(redis, type, options.keys);
        members_load(few, type, options.keys / 10 + 1);
        members_load(many, type, options.keys * 10);
        report_space(larder, redis, type);
        for (enum command command = 0; command < COMMANDS; command++) {
            if (commands[command].type == type) {
                report_speed(larder, redis, command);
                report_growth(few, many, command);
            }
        }
    }
}
