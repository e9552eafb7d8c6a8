#include "rdb/collections.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* The length of a score's text is one byte, and these stand for scores. */
enum { SCORE_NAN = 253, SCORE_INFINITY, SCORE_MINUS_INFINITY };

enum { QUICKLIST_ELEMENT = 1, QUICKLIST_NODE = 2 };

struct member {
    uint64_t name, value; /* Their lengths. */
    double score;
    uint64_t deadline_ms;
};

static inline uint64_t take_text(struct rdb_collection *it, const struct rdb_text *text)
{
    rdb_text_read(it->in, text, gather_text(it->members, text->length));
    return text->length;
}

static uint64_t take_next_text(struct rdb_collection *it)
{
    struct rdb_text text = rdb_text(it->in);

    return take_text(it, &text);
}

static inline void end_member(struct rdb_collection *it, struct member member)
{
    if (isnan(member.score))
        rdb_malformed(it->in, "a score");
    it->last_deadline_ms = MAX(it->last_deadline_ms, member.deadline_ms);
    if (member.deadline_ms && member.deadline_ms <= it->now_ms) {
        gather_drop(it->members, member.name + member.value);
        return;
    }
    it->timed_fields += member.deadline_ms != 0;
    gather_member(it->members, member.name, member.value, member.score);
    footprint_add(&it->footprint, it->encoding->type, member.name, member.value);
}

/* Gives NaN for a text that is no number. */
static double parse_score(struct rdb_input *in, struct rdb_text text)
{
    char digits[SCORE_NAN], *end;

    if (text.form == RDB_INTEGER)
        return (double)text.integer;
    if (text.length == 0 || text.length >= sizeof digits)
        return NAN;
    rdb_text_read(in, &text, digits);
    digits[text.length] = '\0';

    double score = strtod(digits, &end);
    return end == digits + text.length ? score : NAN;
}

/* ---- In nodes ---- */

static uint64_t packed_deadline(struct rdb_node *node)
{
    struct rdb_text text;

    rdb_node_need(node, &text);
    if (text.form != RDB_INTEGER || text.integer < 0)
        rdb_malformed(node->in, "a field's deadline");
    return (uint64_t)text.integer;
}

static void read_node(struct rdb_collection *it)
{
    struct rdb_node node = rdb_node_open(it->in, it->encoding->packing);
    unsigned type = it->encoding->type;
    struct rdb_text text;

    while (rdb_node_next(&node, &text)) {
        struct member member = {.name = take_text(it, &text)};

        if (type == LARDER_HASH || type == LARDER_ZSET)
            rdb_node_need(&node, &text);
        if (type == LARDER_HASH)
            member.value = take_text(it, &text);
        else if (type == LARDER_ZSET)
            member.score = parse_score(it->in, text);
        if (it->encoding->shape == RDB_DEADLINES_AFTER)
            member.deadline_ms = packed_deadline(&node);
        end_member(it, member);
    }
}

static bool has_many_nodes(const struct rdb_encoding *encoding)
{
    return encoding->shape == RDB_QUICKLIST || encoding->shape == RDB_QUICKLIST_2;
}

static void read_nodes(struct rdb_collection *it)
{
    struct rdb_input *in = it->in;

    for (uint64_t left = has_many_nodes(it->encoding) ? rdb_number(in) : 1;
         rdb_next_of(in, &left);) {
        uint64_t kind = it->encoding->shape == RDB_QUICKLIST_2 ? rdb_number(in) : QUICKLIST_NODE;

        if (kind == QUICKLIST_NODE)
            read_node(it);
        else if (kind == QUICKLIST_ELEMENT)
            end_member(it, (struct member){.name = take_next_text(it)});
        else
            rdb_malformed(in, "a quicklist");
    }
}

/* ---- One by one ---- */

static double text_score(struct rdb_input *in)
{
    unsigned length = rdb_byte(in);

    if (length > SCORE_NAN)
        return length == SCORE_INFINITY ? INFINITY : -INFINITY;
    return parse_score(in, rdb_raw_text(length));
}

static double binary_score(struct rdb_input *in)
{
    uint64_t bits = rdb_little_endian(in, sizeof bits);
    double score;

    memcpy(&score, &bits, sizeof score);
    return score;
}

static void read_unpacked(struct rdb_collection *it, uint64_t earliest_ms)
{
    const struct rdb_encoding *encoding = it->encoding;
    struct rdb_input *in = it->in;

    for (uint64_t left = rdb_number(in); rdb_next_of(in, &left);) {
        struct member member = {0};

        if (encoding->shape == RDB_DEADLINES_BEFORE) {
            member.deadline_ms = rdb_number(in);
            if (member.deadline_ms && encoding->has_earliest)
                member.deadline_ms += earliest_ms - 1;
        }
        member.name = take_next_text(it);
        if (encoding->type == LARDER_HASH)
            member.value = take_next_text(it);
        else if (encoding->type == LARDER_ZSET)
            member.score = encoding->shape == RDB_TEXT_SCORES ? text_score(in) : binary_score(in);
        if (encoding->shape == RDB_DEADLINES_AFTER)
            member.deadline_ms = rdb_deadline(rdb_signed(in, 8));
        end_member(it, member);
    }
}

void rdb_collection_read(struct rdb_collection *it)
{
    uint64_t earliest_ms = it->encoding->has_earliest ? rdb_little_endian(it->in, 8) : 0;

    if (it->encoding->packing == RDB_UNPACKED)
        read_unpacked(it, earliest_ms);
    else
        read_nodes(it);
}

void rdb_collection_skip(struct rdb_input *in, const struct rdb_encoding *encoding)
{
    if (encoding->packing == RDB_UNPACKED) {
        rdb_collection_read(&(struct rdb_collection){in, encoding, &(struct gathering){0}});
        return;
    }
    rdb_bytes(in, NULL, encoding->has_earliest ? 8 : 0);
    for (uint64_t left = has_many_nodes(encoding) ? rdb_number(in) : 1; rdb_next_of(in, &left);) {
        rdb_skip_numbers(in, encoding->shape == RDB_QUICKLIST_2);
        rdb_skip_text(in);
    }
}
