/* What a reader learns of a snapshot besides its items, in a fixed amount of memory. */
#ifndef RDB_CONTENTS_H
#define RDB_CONTENTS_H

#include "dump/format.h"

/* X(kind, one, several) for each kind of thing that no cache can take. */
#define RDB_OMISSIONS(X)                                                                           \
    X(STREAM, "stream", "streams")                                                                 \
    X(ARRAY, "array", "arrays")                                                                    \
    X(MODULE_VALUE, "value of a module", "values of modules")                                      \
    X(LONG_KEY, "key of over 4096 bytes", "keys of over 4096 bytes")                               \
    X(BIG_VALUE, "value of over 512M", "values of over 512M")                                      \
    X(FIELD_TTLS, "hash's per-field TTLs", "hashes' per-field TTLs")                               \
    X(KEY_METADATA, "key's module metadata", "keys' module metadata")                              \
    X(MODULE_STATE, "module's own state", "modules' own state")                                    \
    X(FUNCTIONS, "library of functions", "libraries of functions")                                 \
    X(SCRIPT, "cached script", "cached scripts")

#define AS_OMISSION(kind, one, several) OMIT_##kind,
enum rdb_omission_kind { RDB_OMISSIONS(AS_OMISSION) OMISSION_KINDS };

enum { OMISSIONS_NAMED = 10, OMISSION_NAME_MAX = 200, DATABASES_LISTED = 32 };

struct rdb_omission {
    uint64_t count;
    size_t length;
    char names[OMISSIONS_NAMED * (OMISSION_NAME_MAX + 20)]; /* The first few, as a list. */
};

struct rdb_database {
    uint64_t number, keys;
};

struct rdb_contents {
    /* These are known from the start. Old snapshots have none of them. */
    char server[48];     /* Such as "Valkey 9.1.0". */
    uint64_t taken_ms;   /* Since 1970. */
    uint64_t used_bytes; /* The server's memory. */
    bool is_aof_base;    /* It begins an append-only file, or the set of them. */

    uint64_t commands_offset; /* Where an append-only file's commands follow it, or 0. */
    uint64_t keys, chosen_keys;
    size_t database_count;
    struct rdb_database databases[DATABASES_LISTED]; /* The first that have keys. */
    struct rdb_omission omissions[OMISSION_KINDS];   /* Of the chosen databases' keys. */
};

void rdb_count_key(struct rdb_contents *contents, uint64_t database);

/* The name may be empty. A remark, such as a module's name, follows it unless that is NULL. */
void rdb_count_omission(struct rdb_contents *contents, enum rdb_omission_kind kind,
                        struct dump_bytes name, const char *remark);

#endif
