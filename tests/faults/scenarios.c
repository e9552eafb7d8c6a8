#include "faults/scenarios.h"

/* The words are operations: see tests/rig, and scenery.c. */
const struct scenario scenarios[] = {
    /* Strings */
    {"", .when = "set"},
    {"set", .when = "set_brief"},
    {"set_big", .when = "set"},
    {"set_big", .when = "set_huge"},
    {"set", .when = "set_repetitive"},
    {"crowd_bucket", .when = "add"},
    {"set_brief tick", .when = "add_big"},
    {"add@insert_commit", .when = "add"},
    {"crowd_bucket", .when = "add", .rival = {"add", .at = "index_claim"}},
    {"", .when = "add", .rival = {"add clear del", .at = "index_claim"}},
    {"set", .when = "replace", .rival = {"set_big", .at = "index_change"}},
    {"set", .when = "read_token"},
    {"set_big", .when = "read_token cas"},
    {"set", .when = "append"},
    {"set_big", .when = "append"},
    {"crowd_bucket set", .when = "del"},
    {"set_big", .when = "take"},
    {"set_big_brief", .when = "touch"},
    {"set_big", .when = "del_prefix"},
    {"set_big", .when = "clear"},
    {"set clear", .when = "set"},
    {"", .when = "incr"},
    {"incr", .when = "incr"},
    {"incr_brief tick", .when = "incr"},

    /* Readers */
    {"set", .when = "get"},
    {"set", .when = "get get_batch"},
    {"set_big", .when = "get"},
    {"set_big_brief tick", .when = "get"},
    {"set_brief tick", .when = "get_without_lane"},
    {"set_huge", .when = "get", .rival = {"set_huge turn linger", READING, 200, 3}},
    {"set_big", .when = "check"},

    /* Leases */
    {"", .when = "lease"},
    {"set_big_brief tick", .when = "lease"},
    {"", .when = "lease fill"},
    {"", .when = "lease release"},
    {"set_big_brief tick", .when = "lease release"},
    {"lease@lane_release", .when = "lease"},

    /* Collections */
    {"hset", .when = "hincrby"},
    {"hset", .when = "hset_many"},
    {"hset_lots", .when = "hset_blob"},
    {"hset_many hset_blob", .when = "hdel_many"},
    {"hset_lots", .when = "del"},
    {"hset_lots", .when = "hgetall"},
    {"rpush_lots", .when = "lpush"},
    {"rpush_many rpush_blob", .when = "rpop_many"},
    {"rpush_lots", .when = "ltrim"},
    {"sadd_many", .when = "spop_all"},
    {"zadd_many", .when = "zincrby", .rival = {"zadd", .at = "index_claim"}},
    {"hset_lots pack", .when = "churn"},
    {"rpush_lots brim", .when = "lpop"},

    /* Events and samples */
    {"set_big_brief tick", .when = "listen"},
    {"sample set", .when = "get"},
    {"sample flood tick", .when = "read_much", "adaptive"},
    {"sample", .when = "flood", "adaptive"},
    {"", .when = "sample"},

    /* A followed cache */
    {"set", .when = "follow"},
    {"", .when = "follow set renew"},
    {"", .when = "follow renew set renew"},
    {"", .when = "follow renew set lapse renew"},
    {"", .when = "follow renew set lose_link"},
    {"follow renew set_big lapse", .when = "get"},
    {"", .when = "follow renew set unfollow"},

    /* Cleaning, in a write of the key and in others' */
    {"pack set_big", .when = "set_huge"},
    {"incr pack", .when = "incr"},
    {"set_big pack tick", .when = "churn"},
    {"set_big pack clear", .when = "churn"},
    {"set turn", .when = "set", .rival = {"clear", .at = "segment_take"}},
    {"pack", .when = "churn", .rival = {"pin_victim", .at = "index_change"}},
    {"set_big_brief brim", .when = "touch"},
    {"set_brief brim touch@log_append unload", .when = "churn"},
    {"crowd", .when = "set_big", "adaptive"},
    {"flood set_big", .when = "churn", "adaptive"},
    {"flood set_big", .when = "churn", "clock"},
    {"flood set_big", .when = "churn", "allkeys-lru"},
    {"flood set_big", .when = "churn", "allkeys-lfu"},
    {"flood set_big", .when = "churn", "allkeys-random"},
    {"flood set_big", .when = "churn", "volatile-lru"},
    {"flood set_big", .when = "churn", "volatile-lfu"},
    {"flood set_big", .when = "churn", "volatile-random"},
    {"flood set_big", .when = "churn", "volatile-ttl"},

    /* Recovery, and the sweep */
    {"set set@log_credit", .when = "attach"},
    {"set@log_epoch", .when = "attach"},
    {"set_big del@index_change:2", .when = "attach"},
    {"set_big pack churn@index_change:3", .when = "attach"},
    {"pack churn@segment_undead", .when = "attach"},
    {"strand_lane", .when = "attach"},
    {"pack set_huge@index_claim:30 attach", .when = "brim"},
    {"set_huge hold set", .when = "turn"},

    /* The whole cache */
    {"flood", .when = "switch_policy", "allkeys-lfu"},
    {"set_big", .when = "grow"},
    {"grow set_big", .when = "shrink"},
    {"grow flood", .when = "shrink", "adaptive"},
    {"grow crowd", .when = "shrink", "adaptive"},
    {"grow@segment_provide:9", .when = "pause"},
    {"set", .when = "declare"},
    {"remove", .when = "create"},
    {"set", .when = "recreate"},
    {"set", .when = "remove"},
};

const size_t scenario_count = COUNT(scenarios);
