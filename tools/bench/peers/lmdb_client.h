/* For sections that call LMDB themselves. */
#ifndef BENCH_LMDB_CLIENT_H
#define BENCH_LMDB_CLIENT_H

#include <lmdb.h>

/* A client of lmdb_peer. */
struct lmdb_client {
    MDB_env *env;
    MDB_dbi dbi;
    MDB_txn *reader; /* Renewed for each get, which is quicker than a new one. */
};

/* Ends the process unless the code is MDB_SUCCESS. */
void lmdb_check(int code);

#endif
