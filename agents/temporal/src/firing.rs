//! Deciding whether a workflow that Temporal has started should run its task.

use hookpoint_agent::{Error, Schedule};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

use crate::calendar::{LAST_YEAR, SECOND, find_zone};

/// Within this time of a clock change, Temporal may fire at times that are not occurrences of the task's schedule.
const UNSETTLED: SignedDuration = SignedDuration::from_hours(2);

/// Why Temporal started a workflow.
#[derive(Debug, PartialEq)]
pub enum Firing {
    /// Someone asked for a run.
    Requested,
    /// This occurrence has not had a run.
    Due(Timestamp),
    /// No occurrence is waiting for a run, so the workflow has nothing to do.
    Spare,
}

/// Classifies a workflow that Temporal started for the time `fired`, and that has reached a worker at `now`.
///
/// One run covers every occurrence up to its start, as in the embedded scheduler.
/// After downtime Temporal starts two workflows, so the second is spare unless a later occurrence has come.
pub fn judge(
    schedule: &Schedule,
    fired: Timestamp,
    previous_start: Option<Timestamp>,
    now: Timestamp,
) -> Result<Firing, Error> {
    let Some(earliest) = earliest_meant(schedule, fired)? else { return Ok(Firing::Requested) };
    let waiting = schedule.next_after(previous_start.unwrap_or(Timestamp::MIN).max(just_before(earliest)))?;
    Ok(waiting.filter(|due| *due <= now.max(fired)).map_or(Firing::Spare, Firing::Due))
}

/// The earliest occurrence time that a calendar firing at `fired` may stand for.
/// `None` if the calendars do not fire at that time.
fn earliest_meant(schedule: &Schedule, fired: Timestamp) -> Result<Option<Timestamp>, Error> {
    if let Schedule::Cron { expression, zone, .. } = schedule {
        let (clock, earlier) = (find_zone(zone)?, fired.saturating_sub(UNSETTLED).unwrap_or(fired));
        let change = clock.following(earlier).next().map(|change| change.timestamp());
        // Near a clock change we can't predict the hour and minute of Temporal's firings, but we can predict the
        // second.
        let second = clock.to_datetime(fired).second().unsigned_abs();
        if change.is_some_and(|change| change.duration_since(fired) <= UNSETTLED)
            && (second == 0
                || crate::calendar::parse_cron(expression)?.pattern.seconds.values().contains(&second.into()))
        {
            return Ok(Some(earlier));
        }
    }
    let is_the_keeper = TimeZone::UTC.to_datetime(fired).year() > LAST_YEAR;
    Ok((is_the_keeper || schedule.next_after(just_before(fired))? == Some(fired)).then_some(fired))
}

fn just_before(time: Timestamp) -> Timestamp {
    time.saturating_sub(SECOND).unwrap_or(time)
}

#[cfg(test)]
mod tests {
    use jiff::civil::Time;

    use super::*;
    use crate::calendar::KEEPER_DAY;

    fn judged(cron: &str, fired: &str, previous_start: Option<&str>, now: &str) -> Firing {
        let schedule = Schedule::parse(Some(cron), &[], Some("Europe/Paris"), Timestamp::UNIX_EPOCH).unwrap();
        judge(&schedule, time(fired), previous_start.map(time), time(now)).unwrap()
    }

    /// A time in the night when Paris has 02:30 twice, at 00:30 and 01:30 UTC.
    fn time(utc: &str) -> Timestamp {
        format!("2030-10-27T{utc}Z").parse().unwrap()
    }

    #[test]
    fn a_fixed_time_runs_once_in_a_repeated_hour() {
        assert_eq!(judged("30 2 * * *", "00:30:00", None, "00:30:01"), Firing::Due(time("00:30:00")));
        assert_eq!(judged("30 2 * * *", "01:30:00", Some("00:30:01"), "01:30:01"), Firing::Spare);
        assert_eq!(judged("30 2 * * *", "01:30:00", None, "01:30:01"), Firing::Due(time("00:30:00")));
        assert_eq!(judged("15,45 2 * * *", "02:00:00", Some("00:15:01"), "02:00:01"), Firing::Due(time("00:45:00")));
        assert_eq!(judged("59 1 * * *", "00:59:00", Some("00:00:00"), "00:59:01"), Firing::Spare);
        assert_eq!(judged("*/30 2 * * *", "02:30:00", Some("01:30:01"), "02:30:01"), Firing::Spare);
        assert_eq!(judged("30 * * * *", "01:30:00", Some("00:30:01"), "01:30:01"), Firing::Due(time("01:30:00")));
    }

    #[test]
    fn a_run_stands_for_every_occurrence_up_to_its_start() {
        assert_eq!(judged("0 * * * *", "05:00:00", Some("08:10:00"), "08:20:00"), Firing::Spare);
        assert_eq!(judged("0 * * * *", "05:00:00", Some("08:10:00"), "09:20:00"), Firing::Due(time("09:00:00")));
    }

    #[test]
    fn any_other_time_is_a_request() {
        assert_eq!(judged("0 * * * *", "05:00:07", Some("05:00:07.5"), "05:00:08"), Firing::Requested);
        assert_eq!(judged("30 2 * * *", "01:40:07", Some("00:30:01"), "01:40:08"), Firing::Requested);
    }

    #[test]
    fn the_firing_that_keeps_a_schedule_runs_nothing() {
        let fired = KEEPER_DAY.to_datetime(Time::MIN).to_string() + "Z";
        let fired = fired.parse().unwrap();
        assert_eq!(judge(&Schedule::AdHoc, fired, None, fired).unwrap(), Firing::Spare);
    }
}
