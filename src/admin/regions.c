#include "admin/regions.h"

#include "admin/declare.h"
#include "counters/counters.h"
#include "events/ring.h"
#include "index/pages.h"
#include "log/tier.h"
#include "near/link.h"
#include "policy/state.h"
#include "sampling/samples.h"
#include "store/orphans.h"
#include "store/reader_pins.h"
#include "waits/waits.h"

/* An id is never reused. If two regions had the same id, the compiler would warn here. */
const region_specs regions = {
    [REGION_FREE_HINTS] = &free_hints_region,
    [REGION_POLICY_CONTROL] = &policy_control_region,
    [REGION_INDEX_CONTROL] = &index_control_region,
    [REGION_LOG_CONTROL] = &log_control_region,
    [REGION_SEGMENT_TABLE] = &segment_table_region,
    [REGION_LANES] = &lanes_region,
    [REGION_COUNTERS] = &counters_region,
    [REGION_SHARDS] = &shards_region,
    [REGION_DISTRICTS] = &districts_region,
    [REGION_SAMPLES] = &samples_region,
    [REGION_EVENTS] = &events_region,
    [REGION_READER_PINS] = &reader_pins_region,
    [REGION_SWEEP_CONTROL] = &sweep_control_region,
    [REGION_LINK] = &link_region,
    [REGION_DECLARATIONS] = &declarations_region,
    [REGION_WAITS] = &waits_region,
    [REGION_TIER] = &tier_region,
};
