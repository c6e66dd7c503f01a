/* What the files say of themselves: their clocks, and the lines of text that were skipped. */
#include "evidence.h"

#include <inttypes.h>

static void check_skipped_lines(const char *path, const skipped_lines *skipped, const char *order)
{
    if (skipped->damaged_row > 0)
        warn("%s, line %" PRIu64 " is skipped as a title, but may be a damaged row of data", path,
             skipped->damaged_row);
    if (skipped->unknown_title > 0)
        warn("%s, line %" PRIu64 " looks like a title row, but is not understood, so the columns "
             "are read as %s; title them with those names, in their real order",
             path, skipped->unknown_title, order);
}

/* The times are those of the first and last events or time tags, so the scan is a little longer
 * than they show. Gives a bound on that, in seconds. */
static double clock_slack(const event_counts *counts)
{
    return 0.002 + (counts->span[1] - counts->span[0]) * (0.01 + 5 / (double)counts->prompts);
}

static void check_time_frame(const settings *given, const scan *data)
{
    const reader *file = &data->file;
    const double *frame = given->frame, *span = data->counts.span;
    double start = span[0], end = span[1], slack = clock_slack(&data->counts);
    if (file->scan_duration > 0) {
        start = file->scan_start;
        end = start + file->scan_duration;
        if (span[1] > span[0] && (span[0] < start - 0.1 * file->scan_duration ||
                                  span[1] > end + 0.1 * file->scan_duration))
            warn("%s says that the scan runs from %g to %g s, but its events run from %g to %g s, "
                 "so --frame gets the wrong duration; correct \"Start time (s)\" and \"Duration "
                 "(s)\"",
                 given->events, start, end, span[0], span[1]);
        slack = 0.001;
    }
    if (data->frame_is_on_clock)
        warn("--frame %g:%g is taken as a time on the scanner's clock, as it lies past the end of "
             "%s; --frame counts from the first time tag, which is at %g s",
             frame[0], frame[1], given->events, start);
    const char *option = given->frame_count > 0 ? "--frames" : "--frame";
    if (frame[0] < start - slack || frame[1] > end + slack)
        warn("%s %g:%g reaches outside the scan, which runs from %g to %g s, so the image holds a "
             "shorter time; %s is in seconds%s",
             option, frame[0], frame[1], start, end, option, frame[1] > 10 * end ? ", not ms" : "");
}

void check_files(const settings *given, const scan *data)
{
    check_skipped_lines(given->events, &data->file.skipped, "x1 y1 z1 x2 y2 z2 in mm");
    check_skipped_lines(given->scanner, &data->machine.skipped, "ring detector [layer] x y z");
    if (*data->file.damage.text)
        warn("%s", data->file.damage.text);
    if (*data->machine.damage.text)
        warn("%s", data->machine.damage.text);
    if (data->machine.kind == SCANNER_YRT && given->axes != ORIENTATION_SCANNER)
        warn("--orientation %s takes the scanner's axes to be left-handed, as the mMR's are, but "
             "YRT-PET's are usually right-handed, and the image is then mirrored; check it against "
             "a marker, or leave the option out",
             orientation_name((orientation)given->axes));
    if (given->has_frame)
        check_time_frame(given, data);
}
