/* Telling the user what a snapshot held besides its items, once it has been read. */
#ifndef RDB_EXPLAIN_H
#define RDB_EXPLAIN_H

#include "output/table.h"
#include "rdb/contents.h"

/* Such as "0 (12 keys), 3 (1 key)". The caller frees it. */
char *rdb_databases_text(const struct rdb_contents *contents);

/* Prints a line for each kind of thing that a restore leaves out. */
void rdb_notice_omissions(const struct rdb_contents *contents);

/* If the snapshot is the start of an append-only file, says where the later writes are. */
void rdb_notice_later_writes(const struct rdb_contents *contents, const char *name);

struct table rdb_databases_table(const struct rdb_contents *contents);
struct table rdb_omissions_table(const struct rdb_contents *contents);

#endif
