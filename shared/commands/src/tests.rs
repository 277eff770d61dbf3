use deploywatch_core::waiter::Question;
use deploywatch_core::{Kind, Place};

use crate::cdk::{Selectable, Selection};
use crate::terraform::{Apply, PlanOfCommand};
use crate::{CommandLine, Deploy, Effect, Given, Tool, arrange};

fn line(text: &str) -> Option<CommandLine> {
    let words = match text.split_once(" -c ") {
        Some((shell, script)) => shell.split(' ').chain(["-c", script]).collect(),
        None => text.split(' ').collect::<Vec<_>>(),
    };
    CommandLine::read(&words.into_iter().map(Into::into).collect::<Vec<_>>())
}

fn deploy(text: &str) -> Deploy {
    line(text).unwrap().deploy().unwrap()
}

fn stacks(names: &str) -> Vec<Question> {
    let question = |name: &str| Question { kind: Some("stack".into()), target: name.into(), ..Question::default() };
    names.split(' ').map(question).collect()
}

#[test]
fn a_tool_is_known_by_its_file_name_and_a_script_is_not_read() {
    for (text, tool) in [
        ("/usr/local/bin/aws s3 ls", Some(Tool::Aws)),
        ("npx --yes aws-cdk@2 deploy", Some(Tool::Cdk)),
        ("terragrunt run --all apply", Some(Tool::Terraform)),
        ("bash -eo pipefail -c sam deploy --config-env prod\n", Some(Tool::Sam)),
        ("sh -c sam deploy; aws s3 ls --region eu-west-1", None),
        ("sh -c sam deploy --region $REGION", None),
        ("./deploy.sh --region eu-west-1", None),
        ("npx", None),
    ] {
        assert_eq!(line(text).map(|line| line.tool), tool, "{text}");
    }
}

#[test]
fn flags_are_read_in_either_form_on_either_side_of_the_subcommand() {
    let read = line("aws --debug --region us-west-2 --profile=prod cloudformation deploy --region=eu-west-1").unwrap();
    assert_eq!((read.region(), read.profile()), (Some("eu-west-1"), Some("prod")));
    assert_eq!(read.subcommand(), ["cloudformation", "deploy"]);
    assert_eq!(line("aws cloudformation deploy --region").unwrap().region(), None);
}

#[test]
fn a_call_names_its_resource_and_its_effect() {
    const STACK: &str = "arn:aws:cloudformation:us-east-1:111122223333:stack/billing/1";
    for (text, kind, name, effect) in [
        (
            &*format!("aws cloudformation update-stack --stack-name {STACK}"),
            Kind::Stack,
            Some("billing"),
            Effect::AlwaysBegins,
        ),
        ("aws cloudformation execute-change-set --change-set-name x", Kind::Stack, None, Effect::AlwaysBegins),
        ("aws ecs update-service --service web", Kind::EcsService, Some("default/web"), Effect::MayChange),
        (
            "aws ecs update-service --force-new-deployment --cluster prod --service web",
            Kind::EcsService,
            Some("prod/web"),
            Effect::AlwaysBegins,
        ),
        (
            "aws configservice delete-conformance-pack --conformance-pack-name cis",
            Kind::Pack,
            Some("cis"),
            Effect::Deletes,
        ),
        ("sam deploy --stack-name orders", Kind::Stack, Some("orders"), Effect::MayChange),
    ] {
        let read = deploy(text);
        assert_eq!((read.kind, read.name.as_deref(), read.effect), (Some(kind), name, effect), "{text}");
    }
    for text in ["aws s3 sync . s3://site", "cdk synth", "tofu plan"] {
        assert_eq!(line(text).unwrap().deploy(), None, "{text}");
    }
    assert_eq!(deploy("tofu -chdir=prod apply -auto-approve").kind, None);
}

#[test]
fn a_change_is_required_of_what_the_command_surely_changes_or_passes_over() {
    for (text, targets, required) in [
        ("aws cloudformation update-stack --stack-name a", "a b", vec![true, false]),
        ("aws cloudformation deploy --stack-name a", "a b", vec![false, false]),
        ("aws cloudformation deploy --stack-name c", "a b", vec![true, true]),
        ("aws cloudformation execute-change-set --change-set-name x", "a b", vec![false, false]),
        ("aws cloudformation update-stack --stack-name ab", "a* b", vec![true, true]),
        ("aws cloudformation deploy --stack-name ab", "a* !ab", vec![true, true]),
        ("aws configservice put-conformance-pack --conformance-pack-name c", "a", vec![false]),
    ] {
        let mut questions = stacks(targets);
        deploy(text).imply(&mut questions);
        assert_eq!(questions.iter().map(|each| each.require_change).collect::<Vec<_>>(), required, "{text}");
    }
}

#[test]
fn a_target_is_watched_where_the_command_deploys_it() {
    let [home, theirs] = ["us-east-1", "eu-west-1"].map(|region| Place::new("111122223333", region).unwrap());
    let regions = |given: &[&str], command: Option<Deploy>| {
        let given: Vec<String> = given.iter().map(|&region| region.into()).collect();
        let in_region = |region: Option<&String>| Question { region: region.cloned(), ..stacks("a").remove(0) };
        let questions: Vec<_> =
            if given.is_empty() { vec![in_region(None)] } else { given.iter().map(Some).map(in_region).collect() };
        let own = (&home, Given { regions: &given, ..Given::default() });
        let watch = arrange(&questions, own, (Some(&theirs), command.as_ref())).remove(0);
        let region = |question: Question| question.parse_target().unwrap().place(&home).region;
        [Some(watch.target), watch.namesake].into_iter().flatten().map(region).collect::<Vec<_>>().join(" ")
    };
    let aws = || Some(deploy("aws cloudformation deploy --stack-name a"));
    assert_eq!(regions(&[], aws()), "eu-west-1");
    assert_eq!(regions(&["us-east-1"], aws()), "eu-west-1 us-east-1");
    assert_eq!(regions(&["us-east-1"], None), "us-east-1 eu-west-1");
    assert_eq!(regions(&[], Some(deploy("cdk deploy"))), "us-east-1 eu-west-1");
    assert_eq!(regions(&["us-east-1", "eu-west-1"], aws()), "us-east-1");
}

#[test]
fn an_ecs_service_has_no_name_if_an_input_file_may_give_its_cluster() {
    assert_eq!(deploy("aws ecs update-service --service web --cli-input-json file://a.json").name, None);
    let express =
        "aws ecs update-express-gateway-service --service-arn arn:aws:ecs:us-east-1:111122223333:service/prod/web";
    assert_eq!(deploy(express).name.as_deref(), Some("prod/web"));
}

#[test]
fn the_cdk_selects_by_path_and_takes_dependencies() {
    let stack = |path: &str, needs: &str| Selectable {
        path: path.into(),
        is_in_stage: path.contains('/'),
        dependencies: needs.split_whitespace().map(Into::into).collect(),
    };
    let stacks = [stack("Net", ""), stack("Db", "Net"), stack("Api", "Db"), stack("Prod/Web", "")];
    for (text, wanted) in [
        ("deploy --all", "Api Db Net"),
        ("deploy --all Prod/*", "Api Db Net"),
        ("deploy *", "Api Db Net"),
        ("deploy **", "Api Db Net Prod/Web"),
        ("deploy --force Db", "Db Net"),
        ("deploy --rollback false Db -e", "Db"),
        ("deploy -fe Api --requireApproval never Prod/*", "Api Prod/Web"),
        ("deploy --exclusively=false Db --profile Api", "Db Net"),
        ("-c Api deploy {Net,Prod/Web}", "Net Prod/Web"),
        ("deploy !Api", "Db Net Prod/Web"),
        ("destroy Db", "Api Db"),
    ] {
        let selection =
            Selection::of(&line(&format!("npx -p aws-cdk cdk {text}").replace(" -c ", " --context ")).unwrap())
                .unwrap();
        assert_eq!(Vec::from_iter(selection.among(&stacks.each_ref())).join(" "), wanted, "{text}");
    }
    assert!(Selection::of(&line("cdk deploy @(Api|Db)").unwrap()).is_err());
}

/// The calls that read the plan and the state. `variables` is the command's environment.
fn calls(text: &str, variables: &[(&str, &str)]) -> Result<String, String> {
    let variable = |name: &str| variables.iter().find(|(own, _)| *own == name).map(|(_, value)| (*value).to_owned());
    let apply = Apply::of(&line(text).filter(|line| line.deploy().is_some()).unwrap(), &variable)?;
    let plan = match &apply.plan {
        PlanOfCommand::Saved(file) => apply.program.show(Some(file)),
        PlanOfCommand::Unsaved(options) => apply.make_plan(options, "F"),
        PlanOfCommand::PerUnit => apply.program.in_unit("app").show(None),
    };
    Ok(format!(
        "{}; {}",
        plan.join(" ").replace(" -input=false -no-color -out=F", ""),
        apply.program.for_shell(&["untaint", "a[\"b\"]"])
    ))
}

#[test]
fn the_plan_is_read_with_the_commands_own_program_and_planning_options() {
    for (text, wanted) in [
        ("bin/tofu apply -var k=v -auto-approve p.bin", "bin/tofu show -json -var=k=v p.bin; tofu"),
        ("terraform -chdir=a apply -var k=v p.bin", "terraform -chdir=a show -json p.bin; terraform '-chdir=a'"),
        (
            "terraform apply -json --target x -refresh=false -backup b",
            "terraform plan -target=x -refresh=false; terraform",
        ),
        ("npx terraform destroy -var-file destroy", "npx terraform plan -var-file=destroy -destroy; terraform"),
        ("terragrunt apply --non-interactive --log-level info", "terragrunt plan; terragrunt"),
        (
            "terragrunt run --tf-path t --working-dir a -- apply p",
            "terragrunt run --tf-path=t -- show -json p; terragrunt --working-dir a",
        ),
        ("terragrunt apply -var stack=a", "terragrunt plan -var=stack=a; terragrunt"),
        ("terragrunt stack run apply", "terragrunt show -json; terragrunt"),
        ("terragrunt run --all --out-dir p -- apply", "terragrunt show -json; terragrunt"),
    ] {
        assert_eq!(calls(text, &[]).unwrap(), format!("{wanted} untaint 'a[\"b\"]'"));
    }
    let implied = [
        ("TF_CLI_ARGS_apply", "-var 'k=a b' -auto-approve"),
        ("TF_CLI_ARGS", "-input=false -lock=false"),
        ("TF_CLI_ARGS_plan", "-target=x"),
    ];
    assert!(
        calls("terraform apply -replace=y", &implied)
            .unwrap()
            .starts_with("terraform plan -var=k=a b -lock=false -replace=y;")
    );
    assert!(
        calls("terraform apply -state=a", &[]).is_err() && calls("tofu apply", &[("TF_CLI_ARGS", "-state a")]).is_err()
    );
    assert_eq!(line("tofu plan -out apply").unwrap().deploy(), None);
}
