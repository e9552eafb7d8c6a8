/*
 * Prints what the declarations of the shared structs do not show: each part's version, and how the
 * library encodes some samples. A line is a part, a tab and a fact. A part is a region's id, or
 * "file" for the header and for all that is in the log.
 */
#include <inttypes.h>
#include <stdio.h>

#include "admin/regions.h"
#include "policy/ghosts.h"
#include "policy/state.h"
#include "types/zset.h"
#include "waits/waits.h"

#define FILE_PART REGIONS_MAX
#define SAMPLE UINT64_C(0xfedcba9876543210)

static struct arena arena = {.layout.shift = 16};

static void start_fact(unsigned part, const char *name)
{
    if (part == FILE_PART)
        printf("file\t%s", name);
    else
        printf("%u\t%s", part, name);
}

static void print_number(unsigned part, const char *name, uint64_t number)
{
    start_fact(part, name);
    printf(" = %#" PRIx64 "\n", number);
}

#define PRINT(part, expression) print_number(part, #expression, expression)

static void print_bytes(const char *name, const void *bytes, size_t size)
{
    start_fact(FILE_PART, name);
    printf(" = ");
    for (size_t i = 0; i < size; i++)
        printf("%02x", ((const unsigned char *)bytes)[i]);
    printf("\n");
}

static void print_versions(void)
{
    printf("file\tversion %d\n", LAYOUT_VERSION);
    for (unsigned id = 0; id < REGIONS_MAX; id++)
        if (regions[id])
            printf("%u\tversion %" PRIu32 "\n%u\tid %u\n", id, regions[id]->version, id, id);
}

static void print_header(void)
{
    PRINT(FILE_PART, HEADER_BYTES);
    PRINT(FILE_PART, MARK_OFFSET);
    PRINT(FILE_PART, GATE_RETIRED);
    PRINT(FILE_PART, GATE_LAPSED);
    PRINT(FILE_PART, GATE_TIMED);
    PRINT(FILE_PART, POLICY_GUARDED);
    for (unsigned number = 0; number < POLICY_COUNT; number++)
        printf("file\tpolicy %u is %s\n", number, policies[number].name);
}

/* The pages are segments, but how they are read goes with the version of the index's control. */
static void print_index(void)
{
    const unsigned part = REGION_INDEX_CONTROL;
    const uint64_t slot = slot_make(SAMPLE, 0x12345678, WARMTH_READ | 0x5a);
    const unsigned __int128 position = hash_position(SAMPLE, 1009);

    print_number(part, "a key's hash", arena_hash(&arena, "key", 3));
    print_number(part, "a slot", slot);
    print_number(part, "a claim", slot_at_stage(slot, STAGE_CLAIM, 0));
    print_number(part, "a copy", slot_at_stage(slot, STAGE_COPY, 0x55));
    print_number(part, "a moved slot", slot_at_stage(slot, STAGE_MOVED, 0x55));
    print_number(part, "a hash's page", (uint64_t)(position >> 64));
    print_number(part, "its fraction of that page", (uint64_t)position);
    print_number(part, "its stride", probe_stride(tag_class(hash_tag(SAMPLE + 5))));
    print_number(part, "a ghost", ghost_of(SAMPLE, 1));
    PRINT(part, stamped(3, 5));
    PRINT(part, SLOT_TENTATIVE);
    PRINT(part, SLOT_DEAD);
    PRINT(part, PROBE_MAX);
    PRINT(part, CLASSES);
    PRINT(part, OVERFLOW_MAX);
    PRINT(part, GHOST_BITS);
}

/* The bits of a state word that a decoder depends on. */
#define STATE_BITS(decode)                                                                         \
    do {                                                                                           \
        uint64_t mask = 0;                                                                         \
        for (uint64_t bit = 1; bit; bit <<= 1)                                                     \
            mask |= (decode)(bit) ? bit : 0;                                                       \
        print_number(REGION_SEGMENT_TABLE, "the bits of " #decode, mask);                          \
    } while (0)

static void print_segments(void)
{
    STATE_BITS(state_phase);
    STATE_BITS(state_queue);
    STATE_BITS(state_lane);
    STATE_BITS(state_sequence);
    STATE_BITS(volume_bytes);
    STATE_BITS(volume_items);
    STATE_BITS(volume_payload);
    PRINT(REGION_SEGMENT_TABLE, STATE_STUBS);
    PRINT(REGION_SEGMENT_TABLE, STATE_SPILLING);
    PRINT(REGION_SEGMENT_TABLE, STATE_SPILLED);
    PRINT(REGION_SEGMENT_TABLE, STATE_LOOSE);
    PRINT(REGION_SEGMENT_TABLE, STATE_CHUNKS);
    PRINT(REGION_SEGMENT_TABLE, STATE_TIMED);
    PRINT(REGION_FREE_HINTS, GROUP_BLOCKS);
    PRINT(REGION_DISTRICTS, DISTRICT_GROUPS);
    PRINT(REGION_LANES, LANES_PER_GUEST);
}

static void print_record(const char *name, struct record draft)
{
    alignas(uint64_t) unsigned char bytes[128] = {0};

    draft.key = (const unsigned char *)"its key!";
    draft.key_len = 8;
    draft.body = (const unsigned char *)"value";
    draft.body_len = record_is_cell(&draft) ? CELL_BYTES : 5;
    record_measure(&draft);
    record_encode(&draft, bytes);
    print_bytes(name, bytes, draft.size);
}

static void print_records(void)
{
    print_record("a short record", (struct record){.flags = 0x21, .options = OPTION_COPY});
    print_record("a timed record",
                 (struct record){.field[FIELD_DEADLINE] = 0x1234567 * (uint64_t)DEADLINE_GRAIN});
    print_record("a cell", (struct record){.options = OPTION_CELL, .number = -0x1234});
    print_record("a long record with a deadline",
                 (struct record){.flags = 1, .field[FIELD_DEADLINE] = 0x123456789});
    print_record("a stub", (struct record){.options = OPTION_STUB});
    print_record("a chunk", (struct record){.kind = KIND_CHUNK, .field[FIELD_OWNER_ID] = 1});
    print_record("a group of locks", (struct record){.kind = KIND_LOCKS, .field[FIELD_NOTE] = 1});

    struct record full = {.kind = LARDER_ZSET, .flags = 0xabcd, .options = OPTION_COMPRESSED};
    for (enum field field = 0; field < FIELD_COUNT; field++)
        full.field[field] = 1 + field;
    print_record("a record with every field", full);
    PRINT(FILE_PART, OPTION_HEAD);
    PRINT(FILE_PART, OPTION_COPY);
    PRINT(FILE_PART, ON_DISK_MARK);
    PRINT(FILE_PART, CELL_FROZEN);
    PRINT(FILE_PART, DEADLINE_GRAIN);
    PRINT(FILE_PART, ID_STEP);
}

static void print_nodes(void)
{
    static const char *const names[][2] = {
        [STYLE_HASHED] = {"a hashed leaf", "a hashed inner node"},
        [STYLE_SCORED] = {"a scored leaf", "a scored inner node"},
        [STYLE_LISTED] = {"a listed leaf", "a listed inner node"},
    };
    const struct text blob = {(const unsigned char *)"the start of a long text", 100000, 0x7700};
    const struct entry entry = {SAMPLE, text_of("name", 4), blob, 0x1100, 0x22, 0x33};
    struct node node;

    for (enum style style = 0; style < STYLE_BLOB; style++) {
        for (unsigned level = 0; level < 2; level++) {
            node_start(&node, style, level);
            node_splice(&node, 0, 0, &entry);
            print_bytes(names[style][level], node_body(&node), node.header.size);
        }
    }
    print_number(FILE_PART, "the length of a blob's chunk", blob_chunk_length(&arena, &blob, 0));
    print_number(FILE_PART, "a member's order", table_order(&arena, "name", 4));
    print_number(FILE_PART, "a score's order", zset_order_of(-1.5));
    PRINT(FILE_PART, NODE_MAX);
    PRINT(FILE_PART, SHORT_NAME);
    PRINT(FILE_PART, SHORT_VALUE);
}

int main(void)
{
    for (size_t i = 0; i < sizeof arena.secret; i++)
        arena.secret[i] = (unsigned char)(i * 151);
    print_versions();
    print_header();
    print_index();
    print_segments();
    PRINT(REGION_WAITS, STRIPES);
    PRINT(REGION_WAITS, HASH_OF_EVENTS);
    PRINT(REGION_WAITS, HASH_OF_UPKEEP);
    PRINT(REGION_TIER, LAP);
    print_records();
    print_nodes();
    return 0;
}
