/* The six meanings of heat. Each must accept any byte, which another policy or damage may leave. */
#include "policy/policy.h"

/* Several of these functions ignore some of their parameters. */
#pragma GCC diagnostic ignored "-Wunused-parameter"

static unsigned cold(unsigned tick)
{
    return 0;
}

static unsigned unmoved_by_hit(unsigned heat, struct moment moment)
{
    return heat;
}

static unsigned unmoved_by_copy(unsigned heat, bool on_probation)
{
    return heat;
}

static unsigned one_less(unsigned heat, bool on_probation)
{
    return heat ? heat - 1 : 0;
}

static uint64_t worth_its_heat(unsigned heat, unsigned tick, uint64_t deadline)
{
    return heat;
}

/* ---- A counter to 3. Cleaning lowers it: on leaving probation, to at most 1 ---- */

static unsigned counter_settled(unsigned tick)
{
    return COUNTER_MAX;
}

/* An ORM reads a new object in a burst that looks like heat, so only 1 in 64 young hits counts. */
static unsigned counter_hit(unsigned heat, struct moment moment)
{
    unsigned counter = heat & COUNTER_MAX;

    return counter + (counter < COUNTER_MAX && (!moment.young || moment.dice % 64 == 0));
}

static unsigned counter_spared(unsigned heat, bool on_probation)
{
    unsigned counter = heat & COUNTER_MAX, most = on_probation ? 2 : COUNTER_MAX;

    return one_less(counter < most ? counter : most, false);
}

static uint64_t counter_worth(unsigned heat, unsigned tick, uint64_t deadline)
{
    return heat & COUNTER_MAX;
}

const struct meter meter_counter = {cold,           counter_hit,   counter_settled,
                                    counter_spared, counter_worth, false};

/* ---- CLOCK's bit, which a hit sets and cleaning clears ---- */

static unsigned bit_settled(unsigned tick)
{
    return 1;
}

static unsigned bit_hit(unsigned heat, struct moment moment)
{
    return 1;
}

static unsigned bit_spared(unsigned heat, bool on_probation)
{
    return 0;
}

const struct meter meter_bit = {cold, bit_hit, bit_settled, bit_spared, worth_its_heat, false};

/* ---- The tick of the last use ---- */

static unsigned recency_now(unsigned tick)
{
    return tick;
}

static unsigned recency_hit(unsigned heat, struct moment moment)
{
    return moment.tick;
}

/* The clock wraps, and may have moved on a little since the cleaner read it. */
static uint64_t recency_worth(unsigned heat, unsigned tick, uint64_t deadline)
{
    return (uint8_t)(heat - tick - 16);
}

const struct meter meter_recency = {recency_now,     recency_hit,   recency_now,
                                    unmoved_by_copy, recency_worth, true};

/* ---- Redis's logarithmic counter, with its default factor, which cleaning decays ---- */

#define FREQUENCY_FRESH 5
#define FREQUENCY_FACTOR 10

static unsigned frequency_fresh(unsigned tick)
{
    return FREQUENCY_FRESH;
}

static unsigned frequency_settled(unsigned tick)
{
    return UINT8_MAX;
}

static unsigned frequency_hit(unsigned heat, struct moment moment)
{
    unsigned above = heat > FREQUENCY_FRESH ? heat - FREQUENCY_FRESH : 0;

    return heat + (heat < UINT8_MAX &&
                   (uint64_t)moment.dice * (above * FREQUENCY_FACTOR + 1) <= UINT32_MAX);
}

const struct meter meter_frequency = {frequency_fresh, frequency_hit,  frequency_settled,
                                      one_less,        worth_its_heat, true};

/* ---- No heat: by deadline, or all alike ---- */

static uint64_t worth_its_deadline(unsigned heat, unsigned tick, uint64_t deadline)
{
    return deadline;
}

static uint64_t worth_nothing(unsigned heat, unsigned tick, uint64_t deadline)
{
    return 0;
}

const struct meter meter_deadline = {
    cold, unmoved_by_hit, cold, unmoved_by_copy, worth_its_deadline, true};
const struct meter meter_none = {cold, unmoved_by_hit, cold, unmoved_by_copy, worth_nothing, false};
