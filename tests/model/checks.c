/* The protocol holds in every scenario, and fails without any one of its guards. */
#include <stdlib.h>
#include <string.h>

#include "guards.h"
#include "scenarios.h"
#include "support/harness.h"

#define AS_ROW(name, scenario, fault) {#name, #scenario, fault},

static const struct {
    const char *name, *scenario;
    enum fault fault;
} guards[] = {GUARDS(AS_ROW)};

enum guard omitted = NO_GUARD;

static const struct scenario *scenario_named(const char *name)
{
    const struct scenario *scenario = scenarios;

    while (strcmp(scenario->name, name) != 0)
        REQUIRE(++scenario < scenarios + scenario_count);
    return scenario;
}

static struct outcome expect(const struct scenario *scenario, enum fault fault)
{
    const char *guard = omitted == NO_GUARD ? "nothing" : guards[omitted].name;
    const char *shown = getenv("TRACE");
    struct outcome outcome = explore(scenario);

    if (getenv("STATES"))
        printf("%9u states: %s, less %s\n", outcome.states, scenario->name, guard);
    if (outcome.fault && (outcome.fault != fault || (shown && strcmp(shown, guard) == 0)))
        explore_print_trace(stdout);
    fflush(stdout);
    ck_assert_msg(outcome.fault == fault, "in %s, less %s, %s. Expected: %s", scenario->name, guard,
                  fault_text(outcome.fault), fault_text(fault));
    return outcome;
}

static void expect_sound(const struct scenario *scenario)
{
    word generation = expect(scenario, NO_FAULT).generation;

    ck_assert_msg(generation == scenario->generation, "%s reaches generation %u", scenario->name,
                  generation);
}

TEST_EACH(the_protocol_holds, scenario_count)
{
    expect_sound(&scenarios[_i]);
}

TEST_EACH(the_protocol_holds_in_big_scenarios, getenv("BIG") ? big_scenario_count : 0)
{
    expect_sound(&big_scenarios[_i]);
}

TEST_EACH(each_guard_is_needed, NO_GUARD)
{
    omitted = _i;
    expect(scenario_named(guards[_i].scenario), guards[_i].fault);
}

/*
 * A known limit. A reader with no lane cannot pin the record whose move it ends. If it is stopped,
 * and the same lane moves another key with the same tag, bucket and location, it commits that copy.
 */
TEST(a_helper_with_no_lane_can_take_one_copy_for_another)
{
    expect(&unpinned_helper, TWO_SLOTS);
}
