//! Selectors and faults, in virtual time.

use deploywatch_core::waiter::{Tolerance, Until};
use deploywatch_simulation::world::{Method, account};

use crate::common::*;

const REUSABLE: [Kind; 4] = [Kind::Pack, Kind::OrgPack, Kind::Stack, Kind::StackSet];

#[tokio::test(start_paused = true)]
async fn since_passes_over_an_earlier_success() {
    for kind in REUSABLE {
        let (stage, earlier) = Stage::with(-60, Deploy::of(kind, "app"));
        stage.add(30, earlier.then(Verb::Update).lasting(600).failing(3));
        assert_eq!(
            verdict(&stage.wait(since(&earlier, 0)).await),
            (Exit::Failed, State::Failed, Verb::Update),
            "{kind}"
        );
    }
}

#[tokio::test(start_paused = true)]
async fn since_passes_over_an_earlier_success_that_is_still_being_confirmed() {
    let stage = Stage::open();
    // Without the list of accounts, a success takes a second look.
    stage.fail("ListAccounts", Fault::Refused, Time::MAX);
    let earlier = stage.add(-4, Deploy { stuck: true, ..Deploy::of(Kind::OrgPack, "cis").lasting(2) });
    stage.add(20, earlier.clone().then(Verb::Update).lasting(60).failing(3));
    assert_eq!(stage.wait(since(&earlier, 0)).await.exit, Exit::Failed);
}

#[tokio::test(start_paused = true)]
async fn since_passes_over_an_earlier_success_that_a_stale_read_shows_as_running() {
    for kind in REUSABLE {
        let (stage, earlier) = Stage::with(-4, Deploy::of(kind, "app").lasting(3));
        stage.lag(Duration::from_secs(3), at(2));
        let ours = stage.add(20, earlier.then(Verb::Update).lasting(60).failing(3));
        let answer = stage.wait(since(&earlier, 0)).await;
        assert_eq!((answer.exit, answer.report.started_at), (Exit::Failed, Some(ours.began)), "{kind}");
    }
}

#[tokio::test(start_paused = true)]
async fn since_prefers_a_later_operation_to_a_success_with_no_time_of_ending() {
    let (stage, made) = Stage::with(-600, Deploy::of(Kind::Stack, "app"));
    stage.fail("DescribeStackEvents", Fault::Refused, Time::MAX);
    let earlier = stage.add(-4, made.then(Verb::Update).lasting(3));
    stage.add(20, earlier.then(Verb::Update).lasting(60).failing(3));
    assert_eq!(verdict(&stage.wait(since(&earlier, 0)).await), (Exit::Failed, State::Failed, Verb::Update));
}

#[tokio::test(start_paused = true)]
async fn since_claims_nothing_of_a_create_within_the_skew_whose_ending_is_hidden() {
    let (stage, earlier) = Stage::with(-4, Deploy::of(Kind::Stack, "app").lasting(3));
    stage.fail("DescribeStackEvents", Fault::Refused, Time::MAX);
    stage.add(20, earlier.then(Verb::Update).lasting(60).failing(3));
    assert_eq!(verdict(&stage.wait(since(&earlier, 0)).await), (Exit::Cancelled, State::Superseded, Verb::Create));
}

#[tokio::test(start_paused = true)]
async fn since_passes_over_an_issuance_whose_time_a_renewal_has_replaced() {
    let (stage, issuance) = Stage::with(-4, Deploy::of(Kind::Certificate, "app").lasting(3));
    stage.add(0, issuance.then(Verb::Renew).lasting(60).failing(1));
    assert_eq!(verdict(&stage.wait(since(&issuance, 0)).await), (Exit::Failed, State::Failed, Verb::Renew));
}

#[tokio::test(start_paused = true)]
async fn since_allows_for_skew_and_does_not_pass_where_it_cannot_tell() {
    use Exit::{CannotObserve, Success};
    for (denied, lasts, exit) in
        [(false, 3, Success), (false, 30, Success), (true, 90, Success), (true, 3, CannotObserve)]
    {
        let (stage, ours) = Stage::with(-1, Deploy::of(Kind::Stack, "app").lasting(lasts));
        stage.fail("DescribeStackEvents", Fault::Refused, if denied { Time::MAX } else { at(0) });
        assert_eq!(stage.wait(since(&ours, 0)).await.exit, exit, "{denied} {lasts}");
        assert_eq!(stage.clock.now() >= at(0) + pace::GRACE, exit != Success, "{denied} {lasts}");
    }
}

#[tokio::test(start_paused = true)]
async fn an_operation_is_found_by_its_id_or_token_however_old() {
    for (kind, prefix) in [(Kind::Stack, "op"), (Kind::Stack, "token"), (Kind::StackSet, "op")] {
        let (stage, created) = Stage::with(-9000, Deploy::of(kind, "app"));
        let failed = stage.add(-8000, created.then(Verb::Update).failing(3));
        (0..150).for_each(|later| _ = stage.add(-7000 + later * 10, created.then(Verb::Update)));
        let ask = Ask { pick: Pick::Operation(format!("{prefix}-{}", failed.serial)), ..about(&failed) };
        assert_eq!(stage.wait(ask).await.report.started_at, Some(failed.began), "{kind}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_rerun_never_turns_a_failure_green() {
    for kind in REUSABLE {
        for (failures, exit) in [(0, Exit::Success), (3, Exit::Failed)] {
            let (stage, earlier) = Stage::with(-600, Deploy::of(kind, "app").failing(failures));
            assert_eq!(stage.wait(Ask { allow_unchanged: true, ..since(&earlier, 0) }).await.exit, exit, "{kind}");
            assert_eq!(stage.wait(since(&earlier, 0)).await.exit, Exit::NotFound);
        }
    }
}

#[tokio::test(start_paused = true)]
async fn for_delete_waits_for_absence_and_a_denial_is_not_absence() {
    for kind in [Kind::Pack, Kind::OrgPack, Kind::Stack, Kind::Certificate] {
        let (stage, created) = Stage::with(-600, Deploy::of(kind, "app"));
        let deleted = stage.add(20, created.then(Verb::Delete).lasting(30));
        let ask = Ask { for_delete: true, ..about(&created) };
        assert_eq!(verdict(&stage.wait(ask.clone()).await), (Exit::Success, State::Succeeded, Verb::Delete), "{kind}");
        assert!(stage.clock.now() >= deleted.ended());
        // Only CloudFormation shows what has been deleted. Any other name that is absent may be mistyped.
        assert_eq!(
            stage.wait(ask.clone()).await.exit,
            if kind == Kind::Stack { Exit::Success } else { Exit::NotFound }
        );
        assert_eq!(stage.wait(Ask { allow_unchanged: true, ..ask.clone() }).await.exit, Exit::Success);
        stage.fail("", Fault::Refused, Time::MAX);
        assert_eq!(stage.wait(ask).await.exit, Exit::CannotObserve);
    }
}

#[tokio::test(start_paused = true)]
async fn fail_fast_ends_at_the_rollback_with_the_deepest_cause() {
    let (stage, stack) = Stage::with(0, Deploy { depth: 4, ..Deploy::of(Kind::Stack, "app").lasting(1000).failing(1) });
    let answer = stage.wait(Ask { fail_fast: true, ..about(&stack) }).await;
    assert_eq!(verdict(&answer), (Exit::Failed, State::RollingBack, Verb::Create));
    assert_eq!(answer.report.details.causes[0].place, "Inner/Inner/Inner/Inner/Queue");
    assert_eq!(answer.report.details.causes.len(), 1);
}

#[tokio::test(start_paused = true)]
async fn a_hook_is_the_cause() {
    // Only a stack's hook has a result with its rules.
    for (kind, rules) in
        [(Kind::Stack, "; rule Encryption failed: the check of Encryption has failed"), (Kind::Request, "")]
    {
        let stage = Stage::open();
        let deploy =
            stage.add(0, Deploy { hooked: true, reason: "encrypt it".into(), ..Deploy::of(kind, "app").failing(1) });
        assert_eq!(
            stage.wait(about(&deploy)).await.report.details.causes[0].message,
            format!("hook Corp::Guard: encrypt it{rules}")
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_look_reads_only_the_events_that_are_new() {
    let (stage, stack) = Stage::with(-1000, Deploy { size: 400, ..Deploy::of(Kind::Stack, "app").lasting(1020) });
    assert_eq!(stage.wait(about(&stack)).await.exit, Exit::Success);
    let pages = stage.calls.lock().unwrap().iter().filter(|api| **api == "DescribeStackEvents").count();
    assert!(pages <= 9 + 20, "{pages} pages for 9 at first and then a look a second");
}

#[tokio::test(start_paused = true)]
async fn extras_that_cannot_be_read_are_warnings_and_rows_are_evidence() {
    for (kind, api, exit) in [
        (Kind::Stack, "DescribeStackEvents", Exit::Failed),
        (Kind::StackSet, "ListStackInstances", Exit::PartiallyFailed),
        (Kind::OrgPack, "ListAccounts", Exit::PartiallyFailed),
        (Kind::StackSet, "ListStackSetOperationResults", Exit::CannotObserve),
        (Kind::OrgPack, "GetOrganizationConformancePackDetailedStatus", Exit::CannotObserve),
    ] {
        let (stage, deploy) = Stage::with(0, Deploy { stuck: true, ..Deploy::of(kind, "app").lasting(30).failing(1) });
        stage.fail(api, Fault::Refused, Time::MAX);
        let answer = stage.wait(about(&deploy)).await;
        assert_eq!(answer.exit, exit, "{api}");
        assert!(answer.report.to_json().contains(api), "{api}");
    }
}

#[tokio::test(start_paused = true)]
async fn throttling_is_outlasted_and_an_organization_denial_only_for_a_while() {
    let (stage, pack) = Stage::with(0, Deploy::of(Kind::OrgPack, "cis"));
    stage.fail("", Fault::Throttled, at(3600));
    assert_eq!(stage.wait(Ask { deadline: Some(at(60)), ..about(&pack) }).await.exit, Exit::CannotObserve);
    assert_eq!(stage.wait(about(&pack)).await.exit, Exit::Success);
    stage.fail("", Fault::OrganizationDenied, stage.clock.now() + Duration::from_secs(25));
    assert_eq!(stage.wait(about(&pack)).await.exit, Exit::Success);
    stage.fail("", Fault::OrganizationDenied, stage.clock.now() + Duration::from_secs(45));
    assert_eq!(stage.wait(about(&pack)).await.exit, Exit::CannotObserve);
}

#[tokio::test(start_paused = true)]
async fn a_put_that_hides_an_ending_supersedes_it() {
    let (stage, first) = Stage::with(0, Deploy::of(Kind::Pack, "base").lasting(60).failing(1));
    stage.add(60, first.then(Verb::Update));
    assert_eq!(verdict(&stage.wait(about(&first)).await), (Exit::Cancelled, State::Superseded, Verb::Create));
}

#[tokio::test(start_paused = true)]
async fn evidence_that_contradicts_itself_ends_the_wait() {
    let (stage, pack) = Stage::with(0, Deploy { size: 0, ..Deploy::of(Kind::OrgPack, "cis") });
    let answer = stage.wait(about(&pack)).await;
    assert!(
        answer.exit == Exit::Unsettled && answer.report.error.unwrap().contains("no account has reported a status")
    );
    assert!(stage.clock.now() >= pack.ended() + pace::DISAGREEMENT);
}

#[tokio::test(start_paused = true)]
async fn every_way_to_validate_a_certificate_is_reported() {
    for (method, list) in [(Method::Dns, "records"), (Method::Email, "mails"), (Method::Http, "redirects")] {
        let (stage, certificate) = Stage::with(0, Deploy { method, ..Deploy::of(Kind::Certificate, "c").lasting(100) });
        let answer = stage.wait(Ask { until: Until::RecordsReady, ..about(&certificate) }).await;
        assert_eq!(verdict(&answer), (Exit::Success, State::ActionRequired, Verb::Create));
        assert!(serde_json::to_value(&answer.report).unwrap()[list].to_string().contains("shop.example.net"));
    }
    let stage = Stage::open();
    let private = stage.add(0, Deploy { method: Method::Private, ..Deploy::of(Kind::Certificate, "c").lasting(100) });
    assert_eq!(stage.wait(Ask { until: Until::RecordsReady, ..about(&private) }).await.report.state, State::Succeeded);
}

#[tokio::test(start_paused = true)]
async fn a_renewal_and_a_reimport_are_deployments_of_their_own() {
    for (first, verb) in [(Verb::Create, Verb::Renew), (Verb::Import, Verb::Import)] {
        let (stage, issued) = Stage::with(-9000, Deploy::of(Kind::Certificate, "c").then(first));
        let before = stage.wait(about(&issued)).await;
        stage.add(30, issued.then(verb).lasting(if verb == Verb::Renew { 60 } else { 0 }));
        let answer = stage.wait(since(&issued, 0)).await;
        assert_eq!(verdict(&answer), (Exit::Success, State::Succeeded, verb));
        assert_ne!(answer.report.id, before.report.id);
    }
}

#[tokio::test(start_paused = true)]
async fn a_request_on_a_stack_set_is_judged_by_its_instances() {
    let (stage, set) = Stage::with(1, Deploy::of(Kind::StackSet, "network").lasting(30).failing(1));
    let subject = ("AWS::CloudFormation::StackSet".into(), set.set_id());
    let request = stage.add(0, Deploy { subject, ..Deploy::of(Kind::Request, "token").lasting(40) });
    let answer = stage.wait(about(&request)).await;
    assert_eq!((answer.exit, answer.report.raw_status.as_deref()), (Exit::PartiallyFailed, Some("SUCCESS")));
}

#[tokio::test(start_paused = true)]
async fn a_large_deployment_is_paged_through_only_now_and_then() {
    for kind in [Kind::OrgPack, Kind::StackSet] {
        let stage = Stage::open();
        stage.world.write().unwrap().organization = 1000;
        let deploy = stage.add(0, Deploy { size: 1000, ..Deploy::of(kind, "app").lasting(1200).failing(1) });
        assert_eq!(stage.wait(about(&deploy)).await.exit, Exit::PartiallyFailed);
        assert!(stage.clock.now().since(deploy.ended()) < pace::PROGRESS, "{kind}");
        let calls = stage.calls.lock().unwrap().len();
        assert!(calls < 1300, "{kind}: {calls} calls, where ten pages a look would be 3,000");
    }
}

#[tokio::test(start_paused = true)]
async fn a_read_that_shows_nothing_does_not_make_an_ignored_account_count() {
    let stage = Stage::open();
    let pack = stage.add(0, Deploy { size: 300, ..Deploy::of(Kind::OrgPack, "cis").lasting(600).failing(200) });
    let ignored_accounts = (100..300).map(account).collect();
    let ask =
        Ask { fail_fast: true, tolerance: Tolerance { ignored_accounts, ..Tolerance::default() }, ..about(&pack) };
    assert_eq!(tokio::join!(stage.wait(ask), flicker(&stage, 400, 405)).0.exit, Exit::Success);
}

#[tokio::test(start_paused = true)]
async fn a_request_that_stops_showing_has_not_deleted_anything() {
    let (stage, request) = Stage::with(0, Deploy::of(Kind::Request, "token").then(Verb::Delete).lasting(60).failing(1));
    let ask = Ask { for_delete: true, ..about(&request) };
    assert_eq!(tokio::join!(stage.wait(ask), flicker(&stage, 2, 7)).0.exit, Exit::Failed);
}

/// Between two times, AWS shows nothing.
async fn flicker(stage: &Stage, from: i64, to: i64) {
    stage.clock.until(at(from)).await;
    let world = std::mem::take(&mut *stage.world.write().unwrap());
    stage.clock.until(at(to)).await;
    *stage.world.write().unwrap() = world;
}

#[tokio::test(start_paused = true)]
async fn the_deployment_that_a_caller_already_knows_counts_only_if_no_other_begins() {
    for (next, exit) in [(Some(60), Exit::Failed), (None, Exit::Success)] {
        let (stage, known) = Stage::with(-60, Deploy::of(Kind::Stack, "app"));
        let previous = Some(stage.wait(about(&known).at_once()).await.report.id);
        next.map(|second| stage.add(second, known.then(Verb::Update).failing(1)));
        assert_eq!(stage.wait(Ask { previous, ..about(&known) }).await.exit, exit);
    }
}

#[tokio::test(start_paused = true)]
async fn tolerance_does_not_pass_an_update_whose_instances_cannot_be_listed() {
    let (stage, made) = Stage::with(-600, Deploy::of(Kind::StackSet, "app"));
    stage.add(0, made.then(Verb::Update).failing(1));
    stage.fail("ListStackInstances", Fault::Refused, Time::MAX);
    assert_eq!(stage.wait(since(&made, 0)).await.exit, Exit::PartiallyFailed);
    let tolerance =
        Tolerance { max_failed: Some(deploywatch_core::waiter::MaxFailed::Count(1)), ..Tolerance::default() };
    assert_eq!(stage.wait(Ask { tolerance, ..since(&made, 0) }).await.exit, Exit::CannotObserve);
}
