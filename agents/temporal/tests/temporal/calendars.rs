//! The server's reading of our calendars, beside the embedded scheduler's reading of the schedule.

use std::iter::successors;
use std::time::SystemTime;

use hookpoint_agent::Schedule;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use temporalio_client::grpc::WorkflowService;
use temporalio_client::tonic::Request;
use temporalio_client::{Connection, ConnectionOptions, Url};
use temporalio_common::protos::temporal::api::workflowservice::v1::ListScheduleMatchingTimesRequest;

use crate::support::Cluster;

/// The server gives up to 1,000.
const MOST_FIRINGS: usize = 1_000;
const HOUR: SignedDuration = SignedDuration::from_hours(1);

async fn firings(cluster: &Cluster, name: &str, from: Timestamp, to: Timestamp) -> Vec<Timestamp> {
    let options = ConnectionOptions::new(Url::parse(&format!("http://{}", cluster.address)).unwrap()).build();
    let request = ListScheduleMatchingTimesRequest {
        namespace: "default".to_owned(),
        schedule_id: format!("hookpoint-{name}"),
        start_time: Some(SystemTime::try_from(from).unwrap().into()),
        end_time: Some(SystemTime::try_from(to).unwrap().into()),
    };
    let answer = Connection::connect(options).await.unwrap().list_schedule_matching_times(Request::new(request)).await;
    answer.unwrap().into_inner().start_time.iter().map(|time| Timestamp::from_second(time.seconds).unwrap()).collect()
}

fn random_expression(random: &mut fastrand::Rng) -> String {
    let fields: [&[&str]; 5] = [
        &["0", "30", "15,45", "*/30", "59"],
        &["0", "1", "2", "3", "1-3", "2,14", "*/7", "*", "23"],
        &["*", "*", "1", "*/10", "25-31", "L", "15W"],
        &["*", "*", "3,10", "MAR-NOV"],
        &["*", "*", "0", "7", "1-5", "SAT,SUN", "0#2", "0L", "+SUN"],
    ];
    fields.map(|choices| choices[random.usize(..choices.len())]).join(" ")
}

#[tokio::test]
async fn the_server_fires_at_our_occurrences_and_otherwise_only_near_a_change_of_the_clocks() {
    let (cluster, mut random) = (Cluster::start(), fastrand::Rng::with_seed(18));
    let zones = ["Europe/Paris", "America/New_York", "America/Santiago", "Australia/Lord_Howe", "UTC"];
    let mut cases = vec![("30 2 * * *".to_owned(), "Europe/Paris"), ("@daily".to_owned(), "America/Santiago")];
    cases.extend([("0 14 */10 * 1".to_owned(), "UTC"), ("5 0 9 * * 1 2041".to_owned(), "UTC")]);
    cases.extend(["15,45 2 * * *", "59 1 * * *"].map(|expression| (expression.to_owned(), "Europe/Paris")));
    cases.extend(["30 9 * * SAT", "30 0,9 * * SUN"].map(|expression| (expression.to_owned(), "America/Santiago")));
    cases.extend((0..40).map(|case| (random_expression(&mut random), zones[case % zones.len()])));

    let mut differences = Vec::new();
    for (case, (expression, zone)) in cases.iter().enumerate() {
        let Ok(schedule) = Schedule::parse(Some(expression), &[], Some(zone), Timestamp::now()) else { continue };
        let (name, clock) = (format!("t{case}"), TimeZone::get(zone).unwrap());
        cluster.add(&name, "x", &["--cron", expression, "--tz", zone]);
        // One window for the schedules that are rare, and one around each change of the clocks for the frequent.
        let start: Timestamp = "2041-01-01T00:00:00.5Z".parse().unwrap();
        let changes = clock.following(start).take(2).map(|change| change.timestamp() - SignedDuration::from_hours(50));
        for from in changes.map(|from| from + SignedDuration::from_millis(500)).chain([start]) {
            let mut to = from + SignedDuration::from_hours(24 * 800);
            let fired = firings(&cluster, &name, from, to).await;
            to = fired.get(MOST_FIRINGS - 1).copied().unwrap_or(to);
            let next = |time: &Timestamp| schedule.next_after(*time).unwrap();
            let ours = Vec::from_iter(successors(next(&from), next).take_while(|time| *time <= to));
            let changes_within = |time: Timestamp, span| clock.to_offset(time - span) != clock.to_offset(time + span);
            // What the server leaves out of a repeated hour, a worker makes up for at the next firing.
            let is_made_up_for = |time: Timestamp| {
                let next = fired.get(fired.partition_point(|firing| *firing < time));
                changes_within(time, HOUR + SignedDuration::from_secs(1))
                    && next.is_none_or(|next| *next <= time + HOUR * 2)
            };
            let missing = ours.iter().find(|time| fired.binary_search(time).is_err() && !is_made_up_for(**time));
            let extra =
                fired.iter().find(|time| ours.binary_search(time).is_err() && !changes_within(**time, HOUR * 2));
            if missing.is_some() || extra.is_some() {
                differences.push(format!("`{expression}` in {zone}: missing {missing:?}, extra {extra:?}"));
            }
        }
    }
    assert!(differences.is_empty(), "{differences:#?}");
}

#[tokio::test]
async fn planned_times_are_whole_seconds_and_a_last_firing_keeps_the_schedule() {
    let cluster = Cluster::start();
    let time = |text: &str| text.parse::<Timestamp>().unwrap();
    let (from, to) = (time("2040-01-01T00:00Z"), time("2101-01-01T00:00Z"));
    cluster.add("asked", "x", &[]);
    assert_eq!(firings(&cluster, "asked", from, to).await, [time("2100-12-01T00:00Z")]);
    cluster.add("once", "x", &["--at", "2041-02-03T04:05:06.2+01:00"]);
    assert_eq!(firings(&cluster, "once", from, to).await, [time("2041-02-03T03:05:07Z"), time("2100-12-01T00:00Z")]);

    let most = Vec::from_iter((1..=10_000).map(|hour| (from + SignedDuration::from_hours(hour)).to_string()));
    cluster.add("most", "x", &Vec::from_iter(["--at"].into_iter().chain(most.iter().map(String::as_str))));
    assert_eq!(cluster.show("most")["next_run"], most[0]);
    assert_eq!(
        firings(&cluster, "most", time(&most[9_998]) + SignedDuration::from_secs(1), to).await[0],
        time(&most[9_999])
    );
}
