use std::time::Duration;

use deploywatch_core::kinds::Target;
use deploywatch_core::waiter::{Ask, Waiter};
use deploywatch_core::{Cause, Kind, Place, Report, State, Targets, Time, Usual};

use super::{frame, log};

fn row(name: &str, running: u64) -> Waiter {
    let resource = Target::parse(Kind::OrgPack, name).unwrap().at(Place::new("111122223333", "us-east-1").unwrap());
    let targets = Targets { total: 1000, succeeded: 999 - running, failed: 1, running, ..Targets::default() };
    let mut report = Report::without_operation(&resource, State::InProgress, &targets.describe("account"), Time::EPOCH);
    report.details.targets = Some(targets);
    report.details.running = vec!["400000000007 us-east-1".into()];
    report.details.running_since = [("400000000007 us-east-1".into(), Time::EPOCH)].into();
    report.details.usual = Some(Usual { seconds: 240, successes: 5 });
    report.details.findings = vec![Cause::new("Web", None, "container app exited with code 78")];
    report.details.causes =
        vec![Cause::new("400000000237 us-east-1", None, &"There are no configuration recorders. ".repeat(3))];
    let mut waiter = Waiter::new("waiter", Ask::new(resource), Time::EPOCH);
    waiter.progress = Some(report);
    waiter
}

#[test]
fn progress_reads_as_pinned() {
    let text = |lines: Vec<(_, String)>| lines.into_iter().map(|(_, line)| line + "\n").collect::<String>();
    let (rows, elapsed) = ([row("cis", 400)], Duration::from_secs(432));
    let now = Time::EPOCH + Duration::from_secs(95);
    let unread = Waiter::new("waiter", rows[0].ask.clone(), Time::EPOCH);
    let logged = [
        log::changes(&unread, &rows[0], false, now),
        log::changes(&rows[0], &rows[0], false, now),
        log::changes(&rows[0], &row("cis", 9), true, now),
    ];
    let shown = [40, 80, 160].map(|width| text(frame::draw(&rows, elapsed, now, width, 24))).join("\n");
    expect_test::expect_file!["../../../tests/golden/progress.txt"].assert_eq(&format!(
        "{shown}\n{}{}\n",
        text(logged.concat()),
        log::heartbeat(&rows, now)
    ));
}

#[test]
fn a_frame_fits_any_terminal() {
    let rows: Vec<Waiter> = (0..30).map(|number| row(&format!("pack-{number}"), number)).collect();
    for (count, width, height) in [(1, 2, 2), (1, 20, 3), (3, 80, 10), (30, 80, 24)] {
        let lines = frame::draw(&rows[..count], Duration::ZERO, Time::EPOCH, width, height);
        assert!(
            lines.len() < height && lines.iter().all(|(_, line)| console::measure_text_width(line) < width),
            "{lines:#?}"
        );
    }
}
