use std::fmt;

use croner::Cron;
use croner::parser::{CronParser, FixedTimeRule};
use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Error;

const MOST_TIMES: usize = 10_000;

/// When a task runs.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Schedule {
    /// Only on request.
    #[default]
    AdHoc,
    /// Whenever a cron expression matches the clock of a time zone.
    #[non_exhaustive]
    Cron {
        /// Five fields, or six with the seconds first.
        expression: String,
        /// The time zone's IANA name.
        zone: String,
    },
    /// At each of these times.
    #[non_exhaustive]
    Planned {
        /// The times, earliest first.
        #[schemars(with = "Vec<String>")]
        times: Vec<Timestamp>,
    },
}

impl Schedule {
    /// Reads a schedule as a user gives it: a cron expression, a list of times, or neither.
    ///
    /// A time is RFC 3339, or like `2027-01-05 09:00` in `zone`, which is the local one unless given.
    pub fn parse(cron: Option<&str>, times: &[String], zone: Option<&str>, now: Timestamp) -> Result<Self, Error> {
        let clock = zone.map_or_else(|| Ok(TimeZone::system()), find_zone)?;
        match (cron, times) {
            (None, []) if zone.is_none() => Ok(Self::AdHoc),
            (None, []) => Err(Error::Config("a time zone needs a cron expression or a time to apply to".to_owned())),
            (Some(_), [_, ..]) => Err(Error::Config("a task has a cron expression or times, not both".to_owned())),
            (Some(expression), []) => {
                let zone = clock
                    .iana_name()
                    .or((clock.to_fixed_offset().is_ok_and(|offset| offset.is_zero())).then_some("UTC"));
                let zone = zone.ok_or_else(|| {
                    Error::Config("the local time zone has no name; give one, such as Europe/Paris".to_owned())
                })?;
                let schedule = Self::Cron { expression: expression.trim().to_owned(), zone: zone.to_owned() };
                schedule
                    .next_after(now)?
                    .map(|_| schedule)
                    .ok_or_else(|| Error::Config(format!("the cron expression `{expression}` never matches")))
            }
            (None, times) if times.len() > MOST_TIMES => {
                Err(Error::Config(format!("a task can have {MOST_TIMES} times at most")))
            }
            (None, times) => {
                let mut times =
                    times.iter().map(|text| future_time(text.trim(), &clock, now)).collect::<Result<Vec<_>, _>>()?;
                times.sort();
                times.dedup();
                Ok(Self::Planned { times })
            }
        }
    }

    /// The first occurrence that is later than `time`.
    pub fn next_after(&self, time: Timestamp) -> Result<Option<Timestamp>, Error> {
        match self {
            Self::AdHoc => Ok(None),
            Self::Planned { times } => Ok(times.iter().copied().find(|planned| *planned > time)),
            Self::Cron { expression, zone } => {
                let cron = parse_cron(expression)?;
                let whole_second = Timestamp::from_second(time.as_second()).unwrap_or(time);
                Ok(cron
                    .find_next_occurrence(&whole_second.to_zoned_datetime(find_zone(zone)?), false)
                    .ok()
                    .map(|next| next.timestamp()))
            }
        }
    }
}

impl fmt::Display for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::AdHoc => f.write_str("on request"),
            Self::Cron { expression, zone } => write!(f, "{expression} ({zone})"),
            Self::Planned { times } if times.len() == 1 => f.write_str("once"),
            Self::Planned { times } => write!(f, "{} planned times", times.len()),
        }
    }
}

fn parse_cron(expression: &str) -> Result<Cron, Error> {
    // As in Vixie cron: `30 2,14 * * *` runs twice a day, also when the clocks change.
    let parser = CronParser::builder().fixed_time_rule(FixedTimeRule::NoWildcard).build();
    parser.parse(expression).map_err(|error| Error::Config(format!("the cron expression `{expression}`: {error}")))
}

fn find_zone(name: &str) -> Result<TimeZone, Error> {
    TimeZone::get(name.trim())
        .map_err(|_| Error::Config(format!("there is no time zone `{name}`; write one like Europe/Paris")))
}

fn future_time(text: &str, zone: &TimeZone, now: Timestamp) -> Result<Timestamp, Error> {
    let refuse = |cause: &dyn fmt::Display| Error::Config(format!("the time `{text}` {cause}"));
    let time = text.parse::<Timestamp>().or_else(|_| {
        let clock: DateTime = text
            .parse()
            .map_err(|error| refuse(&format_args!("is neither RFC 3339 nor like `2027-01-05 09:00`: {error}")))?;
        zone.to_ambiguous_timestamp(clock)
            .unambiguous()
            .map_err(|_| refuse(&"is skipped or repeated when the clocks change; add its offset, as in -05:00"))
    })?;
    // The store compares milliseconds.
    let time = Timestamp::from_millisecond(time.as_millisecond()).unwrap_or(time);
    if time > now { Ok(time) } else { Err(refuse(&"is in the past")) }
}
