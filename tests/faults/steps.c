/*
 * Each scenario runs once to list the fault points that it reaches. Then at each of them one
 * trial kills the victim, and another stops it, overwrites the whole log, and resumes it.
 */
#include <err.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "faults/scenarios.h"
#include "faults/scene.h"
#include "rig/fillers.h"
#include "rig/indexing.h"
#include "rig/residents.h"
#include "rig/spills.h"
#include "rig/stage.h"

#define DEPTH 2           /* Occurrences of each point. */
#define READS_PER_DEPTH 6 /* More for reads, which all share one fault point. */
#define WAIT_MAX (10 * MILLISECOND)
#define PROBE_BYTES 900
#define PROBE_SLACK 9 /* A segment's worth: which lanes keep one open is a matter of chance. */

extern const char *const first_point[] __asm__("__start_fault_points");
extern const char *const end_of_points[] __asm__("__stop_fault_points");

/*
 * Most scenarios make many of these writes, which are counts, hints, and a lane's notes to itself.
 * A fault at one leaves much the same as a fault at the next write. So unless DEPTH is given, they
 * are interrupted only in the scenarios that ask for it.
 */
static const char minor_points[] =
    " clean_cursor clean_date clean_end_run clean_gain clean_rewind clean_verdict count_in_lane"
    " district_changed expiry_histogram_note ghost_leave group_changed index_count lane_beat"
    " lane_charge lane_count_slots log_deadline log_landmark log_last_deadline log_pick"
    " move_note_hash policy_tick pool_count pool_hint pool_intend recover_round summary_begin"
    " summary_end summary_keep survey_turn upkeep_interval upkeep_schedule victim_count"
    " victim_end_search victim_forget victim_intend ";

static bool is_interrupted(const struct scenario *scenario, const char *point)
{
    char word[64];

    snprintf(word, sizeof word, " %s ", point);
    return scenario->minor_points || !strstr(minor_points, word);
}

/* A cache's size, and how many items fit once it has been emptied. */
struct capacity {
    uint64_t size, fits;
};

static bool scene_is_saved;

static struct larder *set_scene(const struct scenario *scenario)
{
    struct larder *cache = (scenario->disk        ? stage_begin_with_disk
                            : scenario->no_events ? stage_begin_without_events
                                                  : stage_begin)(
        1, scenario->policy ? scenario->policy : "noeviction");

    OK(larder_set_sampling(cache, false)); /* Or sampling's points would be in every scenario. */
    trial_begin();
    trial->history.lossy = scenario->policy && !scenario->disk;
    fillers_start(cache, 20 * KIB);
    story_run(cache, SURVIVOR, scenario->given);
    return cache;
}

/* The others read and write at once, without waiting for the victim. */
static void carry_on(struct larder *cache, const struct scenario *scenario, const char *story)
{
    story_run(cache, SURVIVOR, scenario->meanwhile);
    story_run(cache, SURVIVOR, "observe");
    world.slept = 0;
    story_run(cache, SURVIVOR, story);
    ck_assert_msg(world.slept <= WAIT_MAX, "a survivor waited %" PRIu64 " us", world.slept);
    assert_sound(cache);
}

static void assert_one_cache_within_ceiling(struct larder *cache)
{
    struct larder_info info = info_of(cache);
    struct larder *newcomer;

    OK(larder_open("test", &(struct larder_options){.read_only = true}, &newcomer));
    REQUIRE(info_of(newcomer).id == info.id && files_in_folder() == 1);
    ck_assert_uint_le(info.file_bytes, info.size);
    larder_close(newcomer);
}

/* Deletes each key, since clearing would hide a leak. */
static struct capacity measure_capacity(struct larder *cache)
{
    char value[PROBE_BYTES];
    struct capacity capacity = {info_of(cache).size, 0};
    enum larder_status status;

    pattern_fill(value, sizeof value, 0);
    OK(larder_del_prefix(cache, "", 0, NULL));
    OK(larder_set_policy(cache, "noeviction"));
    while ((status = larder_set(cache, KEY(capacity.fits), value, sizeof value, 0)) == LARDER_OK)
        capacity.fits++;
    EXPECT(LARDER_FULL, status);

    uint64_t items = stats_of(cache).items;
    if (items != capacity.fits)
        ck_abort_msg("it counts %" PRIu64 " items, and has %" PRIu64, items, capacity.fits);
    assert_sound(cache);
    return capacity;
}

/* Ends a trial whose victim is gone. A dead process's lease must be free to take. */
static struct capacity conclude(struct larder *cache, const struct scenario *scenario)
{
    story_run(cache, SURVIVOR, scenario->finally);
    if (scenario->disk)
        spills_verify(cache);
    story_run(cache, SURVIVOR, "unload pause pause observe lease");
    history_check(&trial->history);

    bool kept = !history_has(&trial->history, LOSSY | WIPES | FOLLOWER) &&
                (!scenario->policy || scenario->disk || strstr(scenario->policy, "volatile"));
    fillers_verify(cache, kept);
    residents_verify(cache, kept);
    assert_one_cache_within_ceiling(cache);
    larder_unfollow(cache);
    story_run(cache, SURVIVOR, scenario->no_events ? "advise" : "hear advise");

    struct capacity capacity = measure_capacity(cache);
    uint32_t held = indexing_pages_held(cache);
    REQUIRE(held <= (history_was_cut(&trial->history, "get_without_lane") ? 2 : 0));
    capacity.fits += held * PROBE_SLACK;
    OK(larder_clear(cache)); /* So that a migration has space to finish. */
    indexing_assert_tidy(cache);
    if (!scene_is_saved)
        larder_close(cache);
    return capacity;
}

/* The cache's capacity if the victim's story never starts, or runs to its end. */
static struct capacity rehearse(const struct scenario *scenario, bool runs)
{
    struct larder *cache = set_scene(scenario);

    if (runs)
        victim_run(cache, VICTIM, scenario->when, (struct fault){0}, scenario->rival);
    carry_on(cache, scenario, "unload lap");
    return conclude(cache, scenario);
}

/* While the victim is stopped, every other trial has a survivor do the same to the key. */
static void contend(struct larder *cache, const struct scenario *scenario, struct fault fault)
{
    const char *space = strrchr(scenario->when, ' '), *last = space ? space + 1 : scenario->when;

    if (fault.occurrence % 2 && !(operation_named(last)->traits & (CHORE | FOLLOWER))) {
        story_run(cache, SURVIVOR, "unload");
        story_run(cache, SURVIVOR, last);
    }
}

static void try(const struct scenario *scenario, struct fault fault,
                const struct capacity expected[2])
{
    stage_announce("given \"%s\", when \"%s\" gets %s at %s %u", scenario->given, scenario->when,
                   fault.signal == SIGKILL ? "SIGKILL" : "SIGSTOP", fault.point, fault.occurrence);

    struct larder *cache = scene_is_saved ? scene_restore() : set_scene(scenario);
    pid_t victim = victim_run(cache, VICTIM, scenario->when, fault, scenario->rival);
    assert_sound(cache);
    if (fault.signal == SIGSTOP)
        contend(cache, scenario, fault);
    carry_on(cache, scenario, "unload lap observe");
    if (fault.signal == SIGSTOP) {
        victim_resume(victim);
        history_death(&trial->history, VICTIM);
    }

    struct capacity capacity = conclude(cache, scenario);
    const struct capacity *wanted = &expected[capacity.size == expected[true].size];
    REQUIRE(capacity.size == wanted->size);
    if (capacity.fits + PROBE_SLACK < wanted->fits)
        ck_abort_msg("%" PRIu64 " items fit, not %" PRIu64, capacity.fits, wanted->fits);
}

/* Spreads the tries from the first occurrence to the last. */
static unsigned occurrence_of(unsigned try, unsigned tries, unsigned times)
{
    return 1 + (tries > 1 ? (unsigned)((uint64_t)try * (times - 1) / (tries - 1)) : 0);
}

static bool asked_for(const struct scenario *scenario)
{
    const char *pattern = getenv("SCENARIO");
    char title[256];

    snprintf(title, sizeof title, "%s / %s", scenario->given, scenario->when);
    return !pattern || fnmatch(pattern, title, FNM_EXTMATCH) == 0;
}

static size_t count_asked_for(void)
{
    size_t count = 0;

    for (size_t i = 0; i < scenario_count; i++)
        count += asked_for(&scenarios[i]);
    if (!count)
        errx(2, "SCENARIO matches no 'GIVEN / WHEN' of tests/faults/scenarios.c");
    return count;
}

static const struct scenario *nth_asked_for(int n)
{
    const struct scenario *scenario = scenarios;

    while (!asked_for(scenario) || n-- > 0)
        scenario++;
    return scenario;
}

TEST_EACH(a_process_killed_or_stopped_anywhere_hurts_no_one, count_asked_for())
{
    const struct scenario *scenario = nth_asked_for(_i);
    unsigned depth = (unsigned)stage_setting("DEPTH", DEPTH);

    stage_announce("given \"%s\", when \"%s\"", scenario->given, scenario->when);
    struct capacity expected[2] = {rehearse(scenario, false)};
    expected[true] = rehearse(scenario, true);

    struct census census = trial->census;
    scene_is_saved = !history_has(&trial->history, CHANGES_FILES);
    if (scene_is_saved)
        scene_save(set_scene(scenario));
    for (const struct visit *at = census.visits; at < census.visits + census.count; at++) {
        unsigned tries = at->point == READING ? depth * READS_PER_DEPTH : depth;

        if (!is_interrupted(scenario, at->point) && !stage_setting("DEPTH", 0))
            continue;
        tries = tries < at->times ? tries : at->times;
        for (unsigned i = 0; i < tries; i++) {
            unsigned occurrence = occurrence_of(i, tries, at->times);

            try(scenario, (struct fault){at->point, occurrence, SIGSTOP}, expected);
            if (at->point != READING)
                try(scenario, (struct fault){at->point, occurrence, SIGKILL}, expected);
        }
    }
    stage_end();
}

TEST(every_fault_point_is_reached)
{
    static bool reached[4096];
    size_t points = (size_t)(end_of_points - first_point);

    REQUIRE(points > 0 && points <= COUNT(reached));
    for (const struct scenario *at = scenarios; at < scenarios + scenario_count; at++) {
        stage_announce("given \"%s\", when \"%s\"", at->given, at->when);

        struct larder *cache = set_scene(at);
        victim_run(cache, VICTIM, at->when, (struct fault){0}, at->rival);
        for (size_t i = 0; i < points; i++)
            reached[i] |= census_times(&trial->census, first_point[i]) > 0 &&
                          is_interrupted(at, first_point[i]);
        larder_remove("spare");
        larder_close(cache);
    }
    stage_end();

    char missed[1024] = "";
    for (size_t i = 0; i < points; i++) {
        size_t length = strlen(missed);

        if (!reached[i] && !strstr(missed, first_point[i]))
            snprintf(missed + length, sizeof missed - length, " %s", first_point[i]);
    }
    ck_assert_msg(!missed[0], "add a scenario to tests/faults/scenarios.c that reaches:%s", missed);
}
