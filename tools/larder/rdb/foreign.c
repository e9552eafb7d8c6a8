#include "rdb/foreign.h"

/* A stream's id is two numbers, or 16 bytes. A time takes 8. */
enum { ID_NUMBERS = 2, ID_BYTES = 16, TIME_BYTES = 8 };

enum { MODULE_END, MODULE_SIGNED, MODULE_UNSIGNED, MODULE_FLOAT, MODULE_DOUBLE, MODULE_STRING };
enum { ARRAY_STRING, ARRAY_INTEGER, ARRAY_DOUBLE, ARRAY_SHORT_STRING };
enum { METADATA_CLASS_BYTES = 4 };

struct skipping {
    struct rdb_input *in;
    uint64_t gain; /* How much longer its strings are than what the file has of them. */
};

static void skip_text(struct skipping *it)
{
    struct rdb_text text = rdb_text(it->in);

    rdb_bytes(it->in, NULL, text.stored);
    it->gain += text.length - text.stored;
}

/* ---- Streams ---- */

static void skip_ids(struct rdb_input *in)
{
    for (uint64_t left = rdb_number(in); rdb_next_of(in, &left);)
        rdb_bytes(in, NULL, ID_BYTES);
}

static void skip_group(struct skipping *it, unsigned revision)
{
    struct rdb_input *in = it->in;

    skip_text(it);
    rdb_skip_numbers(in, ID_NUMBERS + (revision >= 2)); /* The last id, and the entries read. */
    for (uint64_t pending = rdb_number(in); rdb_next_of(in, &pending);) {
        rdb_bytes(in, NULL, ID_BYTES + TIME_BYTES);
        rdb_number(in); /* Deliveries. */
    }
    for (uint64_t consumers = rdb_number(in); rdb_next_of(in, &consumers);) {
        skip_text(it);
        rdb_bytes(in, NULL, TIME_BYTES * (revision >= 3 ? 2 : 1)); /* Last seen, and active. */
        skip_ids(in);
    }
    if (revision >= 5)
        skip_ids(in); /* Those that XNACK has handed back. */
}

/* What lets XADD notice a message that its producer repeats. */
static void skip_producers(struct skipping *it)
{
    struct rdb_input *in = it->in;

    rdb_skip_numbers(in, 2); /* For how long, and how many. */
    for (uint64_t producers = rdb_number(in); rdb_next_of(in, &producers);) {
        skip_text(it);
        for (uint64_t messages = rdb_number(in); rdb_next_of(in, &messages);) {
            skip_text(it);
            rdb_skip_numbers(in, ID_NUMBERS);
        }
    }
    rdb_skip_numbers(in, 2); /* How many were added, and repeated. */
}

static uint64_t skip_stream(struct skipping *it, unsigned revision)
{
    struct rdb_input *in = it->in;

    for (uint64_t nodes = rdb_number(in); rdb_next_of(in, &nodes);) {
        skip_text(it); /* The first id. */
        skip_text(it);
    }

    uint64_t entries = rdb_number(in);
    rdb_skip_numbers(in, ID_NUMBERS); /* The last id. */
    if (revision >= 2) /* The first id, the highest deleted, and the entries ever added. */
        rdb_skip_numbers(in, 2 * ID_NUMBERS + 1);
    for (uint64_t groups = rdb_number(in); rdb_next_of(in, &groups);)
        skip_group(it, revision);
    if (revision >= 4)
        skip_producers(it);
    return entries;
}

/* ---- Arrays ---- */

static uint64_t skip_array(struct skipping *it)
{
    struct rdb_input *in = it->in;
    uint64_t elements = rdb_number(in);

    if (rdb_number(in))
        rdb_number(in); /* Where ARINSERT last wrote. */
    for (uint64_t left = elements; rdb_next_of(in, &left);) {
        rdb_number(in); /* The index. */

        uint64_t kind = rdb_number(in);
        if (kind == ARRAY_STRING || kind == ARRAY_SHORT_STRING)
            skip_text(it);
        else if (kind == ARRAY_INTEGER || kind == ARRAY_DOUBLE)
            rdb_bytes(in, NULL, 8);
        else
            rdb_malformed(in, "an array");
    }
    return elements;
}

/* ---- Modules ---- */

/* Each value that a module saves follows its kind, so a reader needs no module to skip it. */
static void skip_module_values(struct skipping *it)
{
    for (uint64_t kind; (kind = rdb_number(it->in)) != MODULE_END;) {
        if (kind == MODULE_SIGNED || kind == MODULE_UNSIGNED)
            rdb_number(it->in);
        else if (kind == MODULE_FLOAT || kind == MODULE_DOUBLE)
            rdb_bytes(it->in, NULL, kind == MODULE_FLOAT ? 4 : 8);
        else if (kind == MODULE_STRING)
            skip_text(it);
        else
            rdb_malformed(it->in, "a module's data");
    }
}

/* A module's id is nine characters of six bits each, and then ten bits of version. */
static void name_module(uint64_t id, char *name)
{
    static const char alphabet[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";

    for (unsigned i = 0; i < RDB_MODULE_NAME_BYTES; i++, id <<= 6)
        name[i] = alphabet[id >> 58];
}

struct rdb_foreign rdb_skip_foreign(struct rdb_input *in, const struct rdb_encoding *encoding)
{
    struct skipping it = {in};
    struct rdb_foreign value = {0};
    uint64_t start = rdb_offset(in);

    if (encoding->type == RDB_STREAM) {
        value.members = skip_stream(&it, encoding->revision);
    } else if (encoding->type == RDB_ARRAY) {
        value.members = skip_array(&it);
    } else {
        name_module(rdb_number(in), value.module);
        skip_module_values(&it);
    }
    value.bytes = rdb_offset(in) - start + it.gain;
    return value;
}

struct rdb_foreign rdb_skip_module(struct rdb_input *in)
{
    return rdb_skip_foreign(in, &(struct rdb_encoding){true, RDB_MODULE});
}

void rdb_skip_key_metadata(struct rdb_input *in)
{
    for (uint64_t classes = rdb_number(in); rdb_next_of(in, &classes);) {
        rdb_bytes(in, NULL, METADATA_CLASS_BYTES);
        skip_module_values(&(struct skipping){in});
    }
}
