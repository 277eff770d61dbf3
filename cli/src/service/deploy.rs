//! `service deploy`: works out what will change, asks, and then changes it.

use deploywatch_core::Exit;
use deploywatch_core::prose::Tone;
use deploywatch_install::bucket::Bucket;
use deploywatch_install::code::Code;
use deploywatch_install::parameters::{Plan, Values};
use deploywatch_install::stacks::{Change, ChangeSet, Proposal, Stack};
use deploywatch_install::{Error, Site, functions, template};

use super::members::Rollout;
use super::package;
use super::steps::{self, Halt, Steps};
use crate::args::Global;
use crate::args::service::{self as args, Deploy};
use crate::confirm::confirm;
use crate::stop::Stop;
use crate::{connect, output};

/// A change to the service's stack, and where its code goes.
struct StackChange {
    set: ChangeSet,
    bucket: Bucket,
    has_bucket: bool,
}

pub async fn deploy(global: &Global, args: &Deploy) -> Result<u8, Stop> {
    let (site, connection) = connect::to_site(global).await?;
    output::notes(&[steps::heading(&site, &connection)]);
    let stack = site.stack().await?;
    let deployed = stack.as_ref().filter(|stack| stack.is_deployed());
    let mut given: Values = args.parameters.iter().cloned().collect();
    let running_on = deployed.and_then(|stack| stack.parameter("Architecture"));
    let default = given.get("Architecture").map(String::as_str).or(running_on);
    let code = package::code(&args.code, default.map(args::architecture).transpose()?)?;
    given.insert("Architecture".into(), code.architecture.to_string());
    given.extend(args.organization.clone().map(|id| ("OrganizationId".into(), id)));

    let rollout = Rollout::plan(&site, args).await?;
    let change = if args.code_only {
        check_code_only(&site, deployed, &code)?;
        None
    } else {
        let plan = check(&site, deployed, &given).await?;
        if let Some(failed) = stack.as_ref().filter(|stack| stack.was_never_created()) {
            output::note(
                Tone::Warning,
                &format!("  Delete the stack {}, whose first create failed, and create it again", failed.id),
            );
            show(&site, None, &plan, rollout.is_some()).await;
            rollout.iter().for_each(|rollout| output::notes(&rollout.lines()));
            if !confirm("Deploy this?", args.yes, global.json)? {
                return Ok(Exit::Cancelled.code());
            }
            let mut steps = Steps::begin(&connection, global);
            let replace = async {
                steps.operation(site.stacks().delete(failed)).await?;
                carry_out(&site, propose(&site, None, &plan, &code).await?, &code, rollout, &mut steps).await
            };
            let ended = replace.await;
            return steps.finish(&site, ended);
        }
        let change = propose(&site, stack.as_ref(), &plan, &code).await?;
        show(&site, deployed, &plan, rollout.is_some()).await;
        change
    };
    let outdated = match deployed {
        Some(_) if change.is_none() => site.functions().outdated(&code).await?,
        _ => Vec::new(),
    };
    outdated.iter().for_each(|zip| output::note(Tone::Plain, &format!("  Update the code of {}", zip.function)));
    rollout.iter().for_each(|rollout| output::notes(&rollout.lines()));

    if change.is_some() || !outdated.is_empty() || rollout.is_some() {
        let agreed = confirm("Deploy this?", args.yes, global.json);
        if !matches!(agreed, Ok(true)) {
            if let Some(change) = change {
                site.stacks().discard(change.set).await?;
            }
            return agreed.map(|_| Exit::Cancelled.code());
        }
    }
    let mut steps = Steps::begin(&connection, global);
    if change.is_none() && outdated.is_empty() {
        steps.done(format!("{}: nothing has changed", site.name));
    }
    let ended = carry_out(&site, change, &code, rollout, &mut steps).await;
    steps.finish(&site, ended)
}

/// Refuses to put new code on a stack that it may not work with.
fn check_code_only(site: &Site, deployed: Option<&Stack>, code: &Code) -> Result<(), String> {
    let stack = deployed.ok_or_else(|| format!("there is no service {}, so there is no code to update", site.name))?;
    match stack.parameter("Architecture") {
        Some(running_on) if running_on != code.architecture.to_string() => {
            Err(format!("the service runs on {running_on}, and only a full deploy can change that"))
        }
        _ if stack.template_version() < template::VERSION => {
            Err("this code needs a newer template than the service has: deploy once without --code-only".into())
        }
        _ => Ok(()),
    }
}

/// Works out the parameters, and refuses those with which the deploy would fail or signals would be lost.
async fn check(site: &Site, deployed: Option<&Stack>, given: &Values) -> Result<Plan, Error> {
    site.check_name()?;
    let mut plan = Plan::for_service(given, deployed)?;
    site.check_quotas(&plan.values).await?;
    match site.bus_problem(&plan.values).await {
        Ok(Some(problem)) => return Err(Error::Input(format!("{problem}: create it first"))),
        Ok(None) => {}
        Err(error) => plan.notes.push(format!("SignalBus was not checked: {error}")),
    }
    Ok(plan)
}

/// Makes the change set, and shows it. The code is uploaded only after the user has agreed.
async fn propose(site: &Site, stack: Option<&Stack>, plan: &Plan, code: &Code) -> Result<Option<StackChange>, Error> {
    let deployed = stack.filter(|stack| stack.is_deployed());
    let adopts = deployed.is_none() && site.table().await?.is_some();
    let (bucket, keys) = site.code_bucket().await?;
    let template = &template::for_stack(code, &bucket.name, &site.name)?;
    let proposal = Proposal { name: &site.name, existing: stack, template, parameters: &plan.values, adopts };
    let set = site.stacks().propose(proposal).await?;

    for change in set.iter().flat_map(|set| &set.changes) {
        let tone = if matches!(&*change.action, "Replace" | "Remove") { Tone::Warning } else { Tone::Plain };
        output::note(tone, &format!("  {:11} {:22} {}", change.action, change.logical_id, change.resource_type));
    }
    if set.is_some() && keys.is_none() {
        output::note(Tone::Plain, &format!("  Add the bucket {} for the code", bucket.name));
    }
    let replaces_policy =
        |change: &Change| change.action == "Replace" && change.resource_type == "AWS::IAM::ManagedPolicy";
    if let Some(stack) = deployed.filter(|_| set.iter().flat_map(|set| &set.changes).any(replaces_policy)) {
        for attachment in site.attachments(stack).await.into_iter().flatten() {
            output::note(Tone::Warning, &format!("  Keep {attachment}. Attach its replacement, and then delete it"));
        }
    }
    Ok(set.map(|set| StackChange { set, bucket, has_bucket: keys.is_some() }))
}

/// Shows how the parameters change, and what else the user should know before agreeing.
async fn show(site: &Site, deployed: Option<&Stack>, Plan { values, notes }: &Plan, updates_members: bool) {
    notes.iter().for_each(|note| output::note(Tone::Plain, &format!("  {note}")));
    let quota = match site.functions().quota().await {
        Ok(quota) => {
            quota.and_then(|quota| functions::quota_warning(quota, values.get("ProbeConcurrency").map(String::as_str)))
        }
        Err(error) => Some(format!("The account's Lambda quota was not checked: {error}")),
    };
    let has_members =
        |stack: &&Stack| stack.parameter("OrganizationId").or(stack.parameter("MemberAccounts")).is_some();
    let members = deployed.filter(has_members).filter(|_| !updates_members).map(|_| {
        "This does not update the member stacks. A new version can need more actions in their role.".to_owned()
    });
    let mail = deployed.filter(|stack| !stack.outputs.contains_key("MailTopic")).map(|_| {
        "SignalTopic will send JSON to email addresses too. Subscribe them to the new output MailTopic instead."
            .to_owned()
    });
    [quota, members, mail].iter().flatten().for_each(|warning| output::note(Tone::Warning, warning));
}

async fn carry_out(
    site: &Site,
    change: Option<StackChange>,
    code: &Code,
    rollout: Option<Rollout>,
    steps: &mut Steps,
) -> Result<Values, Halt> {
    if let Some(StackChange { set, bucket, has_bucket }) = change {
        if !has_bucket {
            bucket.create().await?;
        }
        steps.unless_interrupted(bucket.upload(code)).await?;
        steps.operation(site.stacks().execute(set)).await?;
    }
    let functions = site.functions();
    for zip in functions.outdated(code).await? {
        steps.unless_interrupted(functions.update(zip)).await?;
        steps.done(format!("{}-{}: code updated", site.name, zip.function));
    }
    let stack = site.stack().await?;
    let stack = stack.ok_or_else(|| Halt::Stop(Stop::CannotObserve("the stack has just been deleted".into())))?;
    if let Some(rollout) = rollout {
        rollout.carry_out(site, &stack, steps).await?;
    }
    Ok(stack.outputs)
}
