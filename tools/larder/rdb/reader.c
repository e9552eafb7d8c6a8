/* A snapshot is a run of records. Each starts with an opcode, or with the type of a key's value. */
#include "rdb/reader.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "cli/fail.h"
#include "rdb/collections.h"
#include "rdb/foreign.h"

enum opcode {
    OP_RAM_RECENCY = 107,  /* Redis Enterprise's. */
    OP_KEY_METADATA = 243, /* In Valkey's dialect, the slots that a cluster is importing. */
    OP_SLOT_SIZES,
    OP_FUNCTIONS,
    OP_MODULE_STATE = 247,
    OP_IDLE_TIME,
    OP_FREQUENCY,
    OP_PROPERTY,
    OP_DATABASE_SIZES,
    OP_DEADLINE_MS,
    OP_DEADLINE_SECONDS,
    OP_DATABASE,
    OP_END,
};

/* What the records before a key say of it. */
struct prelude {
    uint64_t deadline_ms;
    bool has_metadata;
};

/* ---- Records that are not keys ---- */

/* Reads the start of a string, and terminates it. */
static void read_words(struct rdb_input *in, char *to, size_t size)
{
    struct rdb_text text = rdb_text(in);

    to[rdb_text_start(in, &text, to, size - 1)] = '\0';
}

static void read_property(struct rdb_reader *reader)
{
    struct rdb_contents *contents = &reader->contents;
    char name[32], value[32];

    read_words(&reader->in, name, sizeof name);
    read_words(&reader->in, value, sizeof value);

    uint64_t number = strtoull(value, NULL, 10);
    if (strcmp(name, "valkey-ver") == 0)
        snprintf(contents->server, sizeof contents->server, "Valkey %s", value);
    else if (strcmp(name, "redis-ver") == 0 && !*contents->server)
        snprintf(contents->server, sizeof contents->server, "Redis %s", value);
    else if (strcmp(name, "ctime") == 0 && number <= UINT32_MAX)
        contents->taken_ms = number * 1000;
    else if (strcmp(name, "used-mem") == 0)
        contents->used_bytes = number;
    else if (strcmp(name, "aof-base") == 0)
        contents->is_aof_base = number;
    else if (strcmp(name, "lua") == 0)
        rdb_count_omission(contents, OMIT_SCRIPT, (struct dump_bytes){0}, NULL);
}

/* A library's code starts as in "#!lua name=mylib". */
static void skip_functions(struct rdb_reader *reader)
{
    char code[OMISSION_NAME_MAX];

    read_words(&reader->in, code, sizeof code);
    code[strcspn(code, "\r\n")] = '\0';

    const char *label = strcasestr(code, "name="), *name = label ? label + strlen("name=") : "";
    rdb_count_omission(&reader->contents, OMIT_FUNCTIONS,
                       (struct dump_bytes){name, strcspn(name, " ")}, NULL);
}

static void skip_module_state(struct rdb_reader *reader)
{
    struct rdb_foreign state = rdb_skip_module(&reader->in);

    rdb_count_omission(&reader->contents, OMIT_MODULE_STATE,
                       (struct dump_bytes){state.module, RDB_MODULE_NAME_BYTES}, NULL);
}

static void skip_slot_import(struct rdb_input *in)
{
    rdb_skip_text(in);
    for (uint64_t ranges = rdb_number(in); rdb_next_of(in, &ranges);)
        rdb_skip_numbers(in, 2);
}

/* Gives false, having read nothing, for a byte that is none of these opcodes. */
static bool read_other_record(struct rdb_reader *reader, unsigned opcode, struct prelude *prelude)
{
    struct rdb_input *in = &reader->in;

    switch (opcode) {
    case OP_DEADLINE_MS:
        prelude->deadline_ms = rdb_deadline(rdb_signed(in, 8));
        break;
    case OP_DEADLINE_SECONDS:
        prelude->deadline_ms = rdb_deadline(rdb_signed(in, 4) * 1000);
        break;
    case OP_DATABASE:
        reader->database = rdb_number(in);
        break;
    case OP_PROPERTY:
        read_property(reader);
        break;
    case OP_FUNCTIONS:
        skip_functions(reader);
        break;
    case OP_MODULE_STATE:
        skip_module_state(reader);
        break;
    case OP_KEY_METADATA:
        prelude->has_metadata = !reader->dialect.valkey;
        (reader->dialect.valkey ? skip_slot_import : rdb_skip_key_metadata)(in);
        break;
    case OP_FREQUENCY:
        rdb_byte(in);
        break;
    case OP_IDLE_TIME:
    case OP_RAM_RECENCY:
        rdb_number(in);
        break;
    case OP_DATABASE_SIZES:
        rdb_skip_numbers(in, 2);
        break;
    case OP_SLOT_SIZES:
        rdb_skip_numbers(in, 3);
        break;
    default:
        return false;
    }
    return true;
}

static unsigned begin_record(struct rdb_input *in)
{
    in->record_offset = rdb_offset(in);
    return rdb_byte(in);
}

struct rdb_reader *rdb_reader_new(FILE *file, FILE *copy, const struct rdb_options *options)
{
    struct rdb_reader *reader = allocated(calloc(1, sizeof *reader));
    struct rdb_input *in = &reader->in;

    reader->options = *options;
    in->file = file;
    in->copy = copy;
    in->checks_lzf = options->thorough;
    reader->dialect = rdb_read_header(in);
    while (rdb_has_more(in) && *in->window.at == OP_PROPERTY) {
        begin_record(in);
        read_property(reader);
    }
    return reader;
}

void rdb_reader_free(struct rdb_reader *reader)
{
    free(reader->in.compressed.bytes);
    free(reader->in.decompressed.bytes);
    free(reader);
}

/* ---- Keys ---- */

static void end_value(struct rdb_reader *reader)
{
    reader->unread = NULL;
    reader->in.keys += rdb_sound(&reader->in);
}

static void skip_value(struct rdb_reader *reader)
{
    if (reader->unread->type == LARDER_STRING)
        rdb_skip_text(&reader->in);
    else if (reader->unread->type < DUMP_TYPES)
        rdb_collection_skip(&reader->in, reader->unread);
    else
        rdb_skip_foreign(&reader->in, reader->unread);
    end_value(reader);
}

/* Reads up to the next key, and gives its value's encoding. Gives NULL at the end or on failure. */
static const struct rdb_encoding *find_key(struct rdb_reader *reader, struct prelude *prelude)
{
    struct rdb_input *in = &reader->in;
    unsigned byte;

    do
        byte = begin_record(in);
    while (read_other_record(reader, byte, prelude));

    const struct rdb_encoding *encoding = rdb_encoding(byte, reader->dialect.valkey);
    if (byte == OP_END)
        reader->contents.commands_offset = rdb_read_trailer(in, reader->dialect);
    else if (!encoding)
        rdb_fail(in,
                 "has a record of the unknown type %u at byte %" PRIu64 ", after %s; "
                 "it is damaged, or neither a release of Redis nor one of Valkey wrote it",
                 byte, in->record_offset, rdb_keys_label(in->keys).text);
    return rdb_sound(in) ? encoding : NULL;
}

/* Gives whether the key is one to hand on. */
static bool read_key(struct rdb_reader *reader, struct dump_bytes *key)
{
    struct rdb_text text = rdb_text(&reader->in);

    *key = (struct dump_bytes){reader->key,
                               rdb_text_start(&reader->in, &text, reader->key, sizeof reader->key)};
    rdb_count_key(&reader->contents, reader->database);
    if (reader->options.one_database && reader->database != reader->options.database)
        return false;
    reader->contents.chosen_keys++;
    if (text.length > LARDER_KEY_MAX)
        rdb_count_omission(&reader->contents, OMIT_LONG_KEY, *key, NULL);
    return text.length <= LARDER_KEY_MAX && rdb_sound(&reader->in);
}

bool rdb_read_item(struct rdb_reader *reader, struct dump_item *item)
{
    struct prelude prelude;
    struct dump_bytes key;

    do {
        if (reader->unread)
            skip_value(reader);
        prelude = (struct prelude){0};
        if (!(reader->unread = find_key(reader, &prelude)))
            return false;
    } while (!read_key(reader, &key));

    if (prelude.has_metadata)
        rdb_count_omission(&reader->contents, OMIT_KEY_METADATA, key, NULL);
    *item = (struct dump_item){.key = key,
                               .type = (enum larder_type)reader->unread->type,
                               .flags = LARDER_FLAGS_BYTES,
                               .deadline_ms = prelude.deadline_ms};
    return true;
}

/* ---- Values ---- */

static enum value_kind omit(struct rdb_reader *reader, enum rdb_omission_kind kind,
                            const struct dump_item *item, const char *remark)
{
    rdb_count_omission(&reader->contents, kind, item->key, remark);
    return VALUE_FOREIGN;
}

static enum value_kind read_string(struct rdb_reader *reader, struct dump_item *item,
                                   struct gathering *value)
{
    struct rdb_text text = rdb_text(&reader->in);
    char *bytes = gather_text(value, text.length);

    rdb_text_read(&reader->in, &text, bytes);
    item->value = bytes;
    item->length = text.length;
    item->footprint = footprint_of_string(item);
    return item->length > LARDER_VALUE_MAX ? omit(reader, OMIT_BIG_VALUE, item, NULL)
                                           : VALUE_STORABLE;
}

static enum value_kind read_collection(struct rdb_reader *reader, struct dump_item *item,
                                       struct gathering *value)
{
    struct rdb_collection it = {&reader->in, reader->unread, value, reader->options.now_ms};

    rdb_collection_read(&it);
    item->length = value->count;

    /* A hash whose fields all expire ends with the last of them. */
    if (it.last_deadline_ms && it.timed_fields == item->length &&
        (!item->deadline_ms || it.last_deadline_ms < item->deadline_ms))
        item->deadline_ms = it.last_deadline_ms;
    if (it.timed_fields)
        rdb_count_omission(&reader->contents, OMIT_FIELD_TTLS, item->key, NULL);

    item->footprint = footprint_of_collection(item, &it.footprint);
    if (item->footprint > import_limit(LARDER_VALUE_MAX))
        return omit(reader, OMIT_BIG_VALUE, item, NULL);
    return item->length ? VALUE_STORABLE : VALUE_NONE;
}

static enum value_kind read_foreign(struct rdb_reader *reader, struct dump_item *item)
{
    struct rdb_foreign value = rdb_skip_foreign(&reader->in, reader->unread);

    item->length = value.members;
    item->footprint = item->key.length + value.bytes;
    if (reader->unread->type == RDB_MODULE)
        return omit(reader, OMIT_MODULE_VALUE, item, value.module);
    return omit(reader, reader->unread->type == RDB_STREAM ? OMIT_STREAM : OMIT_ARRAY, item, NULL);
}

enum value_kind rdb_read_value(struct rdb_reader *reader, struct dump_item *item,
                               struct gathering *value)
{
    unsigned type = reader->unread->type;

    gather_begin(value);

    enum value_kind kind = type == LARDER_STRING ? read_string(reader, item, value)
                           : type < DUMP_TYPES   ? read_collection(reader, item, value)
                                                 : read_foreign(reader, item);
    end_value(reader);
    return rdb_sound(&reader->in) ? kind : VALUE_NONE;
}
