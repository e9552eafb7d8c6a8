/* The verbs that walk the keys, or a collection by cursor. */
#ifndef VERBS_SCANS_H
#define VERBS_SCANS_H

#include "verbs/request.h"

#define SCAN_USAGE "cursor [MATCH pattern] [COUNT count]"

void run_keys(struct request *r);
void run_randomkey(struct request *r);
void run_dbsize(struct request *r);
void run_scan(struct request *r);
void run_hscan(struct request *r);
void run_sscan(struct request *r);
void run_zscan(struct request *r);

#endif
