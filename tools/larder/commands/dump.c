#include <inttypes.h>
#include <stdlib.h>

#include "cli/open.h"
#include "cli/outfile.h"
#include "cli/progress.h"
#include "cli/units.h"
#include "dump/save.h"
#include "dump/writer.h"
#include "inspect/source.h"

static enum exit_status run(const struct args *args)
{
    struct source *source = source_of_cache(open_to_read(args), args->operands[0]);
    struct outfile file = outfile_open(args->operands[1]);
    struct blocks *out = allocated(calloc(1, sizeof *out));
    struct scratch scratch = {0};
    struct dump_bytes key;
    uint64_t saved = 0;
    bool stdout_is_free = file.path;

    out->file = file.file;
    progress_start("dumping", source->origin.stats.items);
    dump_write_start(out, &source->origin);
    while (!*out->problem && source_next(source, &key, NULL)) {
        uint64_t written = out->offset;

        saved += dump_save(out, source->cache, key, &scratch);
        progress_step(out->offset - written);
    }
    dump_write_finish(out);
    must_be_sound(out, file.name);
    outfile_commit(&file);
    progress_end();

    if (stdout_is_free)
        printf("dumped %" PRIu64 " items, %s\n", saved, size_label(out->offset).text);

    struct larder_disk disk = disk_of(source->cache);
    flush_output();
    if (disk.problem)
        notice("the values on the disk are left out, since %s cannot be used: %s", disk.path,
               disk.problem);
    free(scratch.string.bytes);
    larder_members_free(&scratch.members);
    free(out);
    source_close(source);
    return EXIT_DONE;
}

const struct command dump_command = {
    .name = "dump",
    .operands = "NAME FILE",
    .least = 2,
    .most = 2,
    .summary = "Write every item to a file, while the cache is in use.",
    .details = "Each item is as it was at one instant, however large, and every key that exists\n"
               "throughout is included. Only you can read the file, which appears once complete.\n"
               "A FILE of - is standard output.",
    .flags = {OWNER_FLAG},
    .examples = {"larder dump pages pages.dump", "larder dump pages - | gzip > pages.dump.gz"},
    .run = run,
};
