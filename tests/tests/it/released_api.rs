//! Names every public item of release 27e3374, so that this file stops compiling if one is removed or renamed.
//! Lines may be added here, and none may be removed.

#![allow(dead_code, unused_imports, deprecated)]

macro_rules! fields {
    ($type:ident: $($field:ident)+) => {
        const _: () = {
            fn name_fields(value: &$type) {
                let _ = ($(&value.$field,)+);
            }
        };
    };
}

macro_rules! variants {
    ($type:ident: $($variant:ident)+) => {
        const _: fn(&$type) -> bool = |value| false $(|| matches!(value, $type::$variant { .. }))+;
    };
}

macro_rules! methods {
    ($type:ident: $($method:ident)+) => {
        const _: fn() = || { $(let _ = $type::$method;)+ };
    };
}

macro_rules! trait_methods {
    ($trait:ident: $($method:ident)+) => {
        const _: () = {
            fn name_methods<T: $trait>() {
                $(let _ = T::$method;)+
            }
        };
    };
}

mod core_items {
    use deploywatch_core::{
        Arn, Ask, Baseline, Cause, Details, Exit, Fault, Hint, Hints, InstanceGroup, InvalidTarget, InvalidTime, Kind,
        Mail, MaxFailed, Nature, News, Operation, Override, Part, Pick, Place, Policy, QUESTION_KEYS, Question,
        ReadError, Reading, Record, Redirect, Registration, Report, Resource, SKEW, Scope, State, Tally, Target,
        Targets, TargetsOfGroup, Time, Timeline, Tolerance, Until, Verb, describe_duration, parse_duration,
    };
    fields!(Ask: resource identity pick for_delete allow_unchanged until grace deadline fail_fast tolerance announce);
    methods!(Ask: new at_once validate start);
    fields!(Baseline: id began identifier);
    methods!(Baseline: of);
    variants!(Pick: Current Since Operation After);
    fields!(Registration: id ask);
    variants!(Until: Settled RecordsReady Now);
    fields!(Hint: resource news at id pushed);
    methods!(Hint: unless_part);
    fields!(Hints: earliest latest latest_beginning latest_delete ids pushed received);
    methods!(Hints: last_look merge);
    variants!(News: Began Deleting Moved Hasten);
    variants!(Nature: Deployment NotBegun Rollback);
    fields!(Operation: key nature verb state raw_status summary began ended withheld undated_success names records_ready confirming disagreement failed_accounts timeline details);
    methods!(Operation: is_deletion);
    fields!(Reading: operations absent standing lagging owner unchanged retry_after);
    methods!(Reading: absent unchanged lagging of);
    fields!(Scope: followed names identities latest begun_from news_from recorded awaited selecting hinted fail_fast);
    methods!(Scope: only_follows reaches is_news wants);
    fields!(Policy: kinds names accounts);
    methods!(Policy: parse serves admit);
    fields!(Question: kind target account region since operation latest for_delete allow_unchanged until timeout grace fail_fast max_failed ignore_accounts);
    methods!(Question: with has_selector parse_target ask);
    variants!(Fault: Throttled Transient OrganizationDenied Refused);
    methods!(Fault: passes patience);
    fields!(ReadError: fault action message);
    methods!(ReadError: new);
    fields!(Cause: place code message remedy count also);
    methods!(Cause: new);
    fields!(Details: operation_id identifier resource_type targets running causes warnings records mails redirects stack_instances_group skipped outputs omitted);
    methods!(Details: warn);
    fields!(InstanceGroup: deployment_targets regions parameter_overrides);
    fields!(Mail: domain addresses);
    fields!(Override: parameter_key parameter_value);
    fields!(Record: name record_type value domains);
    fields!(Redirect: domain from to);
    fields!(Report: schema_version id signal_id kind target account region state operation raw_status summary started_at settled_at details error);
    methods!(Report: LIMIT of without_operation move_to set_error to_json fitted);
    fields!(Targets: total succeeded failed running cancelled skipped);
    methods!(Targets: count failure describe);
    fields!(TargetsOfGroup: accounts organizational_unit_ids);
    fields!(Arn: partition service region account resource);
    methods!(Arn: parse);
    variants!(InvalidTarget: Kind Name Certificate Account Region);
    variants!(Kind: Pack OrgPack Stack StackSet Certificate Request);
    methods!(Kind: ALL as_str of);
    fields!(Place: account region);
    methods!(Place: new unknown partition account region);
    fields!(Resource: place kind name);
    methods!(Resource: deployment_id validate);
    fields!(Target: kind name region account identity);
    methods!(Target: parse at);
    variants!(Exit: Success Drifted Unsettled CannotObserve NotFound Cancelled PartiallyFailed Failed);
    methods!(Exit: USAGE code);
    variants!(State: Pending InProgress ActionRequired RollingBack Succeeded Failed PartiallyFailed Cancelled Superseded NotFound Expired);
    methods!(State: ALL is_final advance exit as_str);
    variants!(Verb: Create Update Delete Import Renew None);
    fields!(Tally: targets);
    methods!(Tally: add skip report_in);
    variants!(InvalidTime: Duration Instant);
    methods!(Time: EPOCH MAX from_millis millis whole_seconds since parse_since);
    fields!(Part: name state began ended);
    variants!(MaxFailed: Count Percent);
    fields!(Tolerance: max_failed ignored_accounts);
}

mod core_judge_items {
    use deploywatch_core::judge::{Memo, Stopwatch, Witness};
    fields!(Memo: watch witness org_pack stack stack_set certificate request);
    fields!(Witness: name says);
    methods!(Witness: after suffices);
    methods!(Stopwatch: held end_lap);
}

mod core_judge_certificate_items {
    use deploywatch_core::judge::certificate::{Certificate, Memo, Renewal, Validation, judge};
    fields!(Certificate: arn status certificate_type domain alternative_names validations failure_reason revocation_reason serial created issued imported renewal);
    fields!(Validation: domain method status record emails redirect);
    fields!(Renewal: status reason updated validations);
}

mod core_judge_org_pack_items {
    use deploywatch_core::judge::org_pack::{Account, Case, Evidence, Memo, Put, Roll, Row};
    fields!(Put: name arn at excluded);
    fields!(Row: account status code message updated);
    methods!(Row: testimony);
    fields!(Account: id active management);
    variants!(Roll: NotRead Read Denied);
    fields!(Evidence: region put summary rows);
    methods!(Case: open witness needs_roll judge);
}

mod core_judge_pack_items {
    use deploywatch_core::judge::pack::{PackStatus, judge};
    fields!(PackStatus: name arn state reason stack_arn requested completed);
}

mod core_judge_request_items {
    use deploywatch_core::judge::request::{Hook, Memo, Request, judge, own_operations, stack_set_of, weigh_in};
    fields!(Request: token type_name identifier operation status code message event_time retry_after hooks);
    fields!(Hook: name status message only_warns);
    methods!(Hook: failed);
}

mod core_judge_stack_items {
    use deploywatch_core::judge::stack::{
        Episode, Stack, add_outputs, doubt, episodes, hides_nothing, improvise, rolled_back_to_good,
        standing_after_rollback,
    };
    fields!(Stack: id status reason created updated deleted root outputs);
    methods!(Stack: began is_past);
    fields!(Episode: operation events);
}

mod core_judge_stack_causes_items {
    use deploywatch_core::judge::stack_causes::{Failure, failures, own_reason};
    fields!(Failure: at cause nested);
    methods!(Failure: under);
}

mod core_judge_stack_instances_items {
    use deploywatch_core::judge::stack_instances::{Layout, Pair};
    fields!(Layout: suspended);
    methods!(Layout: new add add_target samples set_overrides has_overrides groups standing);
}

mod core_judge_stack_log_items {
    use deploywatch_core::judge::stack_log::{Log, Memo, StackEvent};
    fields!(StackEvent: id at status resource physical_id reason operation_id token hook);
    fields!(Log: events whole searched);
    methods!(Log: suffices made_late leaves_room prepend join compact);
    fields!(Memo: logs current root guessed);
    methods!(Memo: bound);
}

mod core_judge_stack_set_items {
    use deploywatch_core::judge::stack_set::{
        CallAs, Instance, Memo, Results, SetOperation, StackSet, judge, together,
    };
    variants!(CallAs: Own DelegatedAdmin);
    fields!(Memo: call_as set);
    fields!(StackSet: id deleted service_managed);
    fields!(SetOperation: id action status reason created ended failed_count);
    methods!(SetOperation: is_deployment testimony outline);
    fields!(Instance: account region status reason organizational_unit);
    methods!(Results: add);
}

mod core_pace_items {
    use deploywatch_core::pace::{
        BURST, CLOCK_ERROR, DISAGREEMENT, EXPIRY, GRACE, OVERDUE, PROGRESS, RUN_GRACE, SPACING, STALENESS, Situation,
        TRAIL, VANISHED, backoff, burst, interval, queue_seconds,
    };
    fields!(Situation: calm expects_event is_stack_set waits_for_person awaited calls retry_after);
}

mod core_prose_items {
    use deploywatch_core::prose::{Tone, console_link, headline, lines, plain, sentence, subject};
    variants!(Tone: Plain Quiet Good Warning Bad);
    methods!(Tone: of);
}

mod core_remedy_items {
    use deploywatch_core::remedy::find;
}

mod core_status_items {
    use deploywatch_core::status::{
        ALL, CERTIFICATE, ORG_PACK, PACK, RENEWAL, REQUEST, STACK, STACK_INSTANCE, STACK_RESOURCE, STACK_SET_OPERATION,
        STACK_SET_RESULT, Status, Vocabulary,
    };
    fields!(Status: name state verb);
    fields!(Vocabulary: title note statuses);
    methods!(Vocabulary: find read);
}

mod core_survey_items {
    use deploywatch_core::survey::{Sighting, Watermark, compare};
    fields!(Sighting: name at deleting);
}

mod core_text_items {
    use deploywatch_core::text::{close, count, cut, folded, inert_json, line, markdown, suggest};
}

mod core_track_items {
    use deploywatch_core::track::{
        Alarm, Answer, Budget, Change, Conclusion, Deployment, LEASE, Ledger, Look, Pin, Release, Schedule, Transition,
        Turn, Waiter, conclude, keys_to_load,
    };
    fields!(Look: resource began ended calls hints stirred scope);
    fields!(Conclusion: changes hints_spent next);
    methods!(Budget: book slow_down);
    fields!(Change: deployment signal);
    fields!(Deployment: key report opened announced transitions parts);
    fields!(Transition: state at);
    fields!(Ledger: memo open);
    methods!(Ledger: scope note);
    fields!(Pin: key began identifier);
    fields!(Alarm: resource sequence due);
    fields!(Release: answered hints_spent next calls);
    fields!(Schedule: resource turn calls stirred hints waiters);
    methods!(Schedule: new alarm expected overdue hint has_room admit claim renew defer stall release);
    variants!(Turn: Booked AskAgain);
    fields!(Answer: exit report);
    fields!(Waiter: id ask registered progress answer);
    methods!(Waiter: new trouble timed_out unanswered end);
}

mod engine_items {
    use deploywatch_engine::{
        Client, Clock, Cloud, Clouds, Courier, Delivery, Desk, Engine, Entry, Error, Index, Item, Key, MemoryStore,
        Outbox, Page, Read, Record, Span, Store, Stored, SystemClock, Table, Timer, Wake, Work, instances_of, local,
        names, persist,
    };
    fields!(Engine: table timer policy);
    methods!(Engine: hint heartbeat register wake);
    fields!(Work: looks failed_looks calls overdue);
    fields!(Client: table desk pause);
    methods!(Client: new wait history list);
    trait_methods!(Desk: register);
    trait_methods!(Cloud: packs org_packs org_pack_summary org_pack_rows accounts stack stack_events stacks validation_failures stack_set stack_sets set_operations set_operation set_results set_instances set_targets set_overrides certificate certificates request requests);
    trait_methods!(Clouds: at);
    type AnyPage = Page<()>;
    fields!(AnyPage: items next);
    methods!(MemoryStore: items);
    variants!(Delivery: Nothing Made Postponed GivenUp);
    fields!(Outbox: table courier);
    methods!(Outbox: deliver sweep);
    trait_methods!(Clock: now);
    trait_methods!(Courier: to_topic to_bus call_back);
    variants!(Error: Conflict Unavailable Refused);
    trait_methods!(Timer: send);
    variants!(Wake: Look Discover Sweep Redrive);
    fields!(Entry: key index);
    fields!(Index: lane at brief);
    fields!(Item: key version format body index fresh expires);
    fields!(Key: partition sort);
    methods!(Key: schedule ledger deployment signal waiter callback watermark budget);
    fields!(Span: lane from to newest_first after limit);
    trait_methods!(Store: get commit query entries);
    trait_methods!(Record: listed is_fresh);
    type AnyStored = Stored<()>;
    fields!(AnyStored: version record);
    fields!(Table: store clock retention);
    methods!(Table: waiter given_up new now due);
}

mod engine_records_items {
    use deploywatch_engine::records::{Brief, Channel, DEPLOYMENTS, GIVEN_UP, LOOKS, Letter, OWED, Owed, Seat};
    fields!(Seat: waiter calls_back);
    variants!(Channel: Topic Bus Callback);
    variants!(Letter: Signal Callback);
    fields!(Owed: letter channels due trouble fresh);
    fields!(Brief: id kind target account region state operation started_at settled_at summary);
    methods!(Brief: of);
}

mod events_items {
    use deploywatch_events::{Malformed, Message, decode, encode};
    variants!(Message: Hints Heartbeat Register);
}

mod resources_items {
    use deploywatch_resources::{
        Action, Audit, Context, Diff, Finding, FindingKind, Invalid, Plan, Schema, Step, Verdict, creation, diff, plan,
        plan_for, properties,
    };
    fields!(Audit: validates transforms silent_transforms);
    fields!(Context: account region);
    fields!(Diff: verdict findings);
    methods!(Diff: of);
    fields!(Finding: path kind rule reason);
    methods!(Finding: is_drift);
    variants!(FindingKind: Drift Unverifiable Equivalent);
    variants!(Verdict: Match Drift);
    variants!(Action: None Update Replace Impossible);
    fields!(Plan: action patch reasons);
    fields!(Step: op path value);
    fields!(Schema: type_name);
    methods!(Schema: declared audit new);
}

mod resources_document_items {
    use deploywatch_resources::document::{MOST_BYTES, Unreadable, parse};
    variants!(Unreadable: TooLarge TooDeep Encoding Empty Syntax);
}

mod resources_instances_items {
    use deploywatch_resources::instances::{Declared, PROPERTY, TYPE};
    methods!(Declared: new compare);
}

mod aws_items {
    use deploywatch_aws::{
        Accounts, Connection, DynamoStore, Identity, Login, Publisher, Queue, Service, Session, envelope, time,
    };
    methods!(Accounts: new session);
    fields!(Connection: identity home accounts service client);
    methods!(Connection: open now registration);
    methods!(Publisher: new to_topic to_bus);
    methods!(Queue: new named beside post bury depth);
    fields!(Service: name inbox);
    methods!(Service: find queue client);
    fields!(Identity: account arn clock);
    fields!(Login: region fallback_region profile role_arn external_id);
    fields!(Session: config usual_region);
    methods!(Session: load assume region in_region without_retries identity);
    methods!(DynamoStore: new);
}

mod aws_failure_items {
    use deploywatch_aws::failure::{Called, plumbing};
}

mod callback_items {
    use deploywatch_callback::{Callback, Callbacks, Origins, Outcome, Reply, Response};
    variants!(Callback: Task CustomResource);
    fields!(Callbacks: vault origins session);
    methods!(Callbacks: keep answer);
    methods!(Origins: new check);
    fields!(Reply: url stack_id request_id logical_id physical_id);
    methods!(Reply: body send);
    fields!(Response: success reason data);
    methods!(Response: of failure);
    variants!(Outcome: Success Failure);
    methods!(Outcome: of);
}

mod lambda_items {
    use deploywatch_lambda::{Context, count, failures, messages, optional, required};
    fields!(Context: session home table);
    methods!(Context: load vault timers engine);
}

mod live_items {
    use deploywatch_live::{Error, Live, OrgPack, check_type};
    variants!(Error: Input Aws);
    fields!(Live: place);
    methods!(Live: org_pack put_org_pack delete_org_pack at context schema read existing diff instances create update delete);
    fields!(OrgPack: name template_body template_s3_uri delivery_s3_bucket delivery_s3_key_prefix input_parameters excluded_accounts);
}

/// Generic methods can be named only in a call.
mod generic_methods {
    use deploywatch_aws::Queue;
    use deploywatch_aws::failure::Called;
    use deploywatch_engine::{Key, Record, Table};

    fn of_table<R: Record>(table: &Table, key: Key, record: &R) {
        let _ = (table.load::<R>(&key), table.load_all::<R>("", ""), table.update(&key, record, |_, _| ()));
        let _ = (table.item(key.clone(), 0, record), table.save(key, 0, record));
    }

    fn of_queue(queue: &Queue) {
        drop(queue.move_to(queue, |_| true));
    }

    fn of_called<C: Called<()>>([one, two, three, four]: [C; 4]) {
        let _ = (one.unless("", |_, _| true), two.of_owner("", |_, _| true), three.read(""), four.done(""));
    }
}
