//! `run` watches the account and region to which the CDK and SAM deploy, or refuses to start them.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use crate::common::*;
use crate::from_files::{AT_ONCE, manifest, table};

/// A folder with these files. Its `cdk` and `sam` say that they have begun, and exit 0 when their input ends.
pub fn project(files: &[(&str, &str)]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    let tool = "#!/bin/sh\necho begun >&2; cat";
    for (name, content) in [("bin/cdk", tool), ("bin/sam", tool)].iter().chain(files) {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, content).unwrap();
        std::fs::set_permissions(path, std::fs::Permissions::from_mode(0o755)).unwrap();
    }
    folder
}

fn run_in(folder: &Path, shell: &Shell, line: &str, deploy: impl FnOnce()) -> Ran {
    let mut command = shell.cli(&format!("run {AT_ONCE} --json {line}"));
    command.current_dir(folder).env("AWS_CONFIG_FILE", folder.join("config"));
    command.env_remove("AWS_REGION").env_remove("AWS_DEFAULT_REGION");
    crate::run::around_command(command, deploy)
}

/// Both profiles are of one account.
const PROFILES: (&str, &str) = (
    "config",
    "[default]\nregion = us-east-1\n[profile prod]\nregion = eu-west-1\naws_access_key_id = test\naws_secret_access_key = test",
);

#[test]
fn a_stack_without_an_environment_is_watched_where_the_cdk_puts_it() {
    for (flags, cdk_json, variable) in [
        ("--region eu-west-1", "{}", ""),
        ("--profile prod", "{}", ""),
        ("", r#"{"profile": "prod"}"#, ""),
        ("", "{}", "prod"),
    ] {
        let (simulator, shell) = simulated();
        let made =
            |region| Deploy { began: ago(900), ..Deploy::at(&Place::new(HOME, region).unwrap(), Kind::Stack, "app") };
        let [_, theirs] = ["us-east-1", "eu-west-1"].map(|region| simulator.record(made(region)));
        let folder = project(&[PROFILES, ("cdk.json", cdk_json), ("cdk.out/manifest.json", &manifest(&["app"]))]);
        let line = format!("--from cdk.out -- bin/cdk deploy {flags}");
        let deploy = || _ = simulator.begin(theirs.then(Verb::Update).failing(1));
        let ran = run_in(folder.path(), &shell.with("CDK_PROFILE", variable), &line, deploy);
        assert_eq!(table(&ran.json(1)), ["failed app eu-west-1"], "{flags} {cdk_json} {variable}");
    }
}

#[test]
fn a_command_that_reads_another_file_than_from_is_not_run() {
    let config = "[default.deploy.parameters]\nstack_name = 'app'";
    let configs = ["samconfig.toml", "prod.toml", "svc/samconfig.toml"].map(|name| (name, config));
    let assembly = manifest(&["app"]);
    let folder = project(&[&configs[..], &[PROFILES, ("cdk.out/manifest.json", &assembly)]].concat());
    for (line, wanted) in [
        ("--from samconfig.toml -- bin/sam deploy --config-file prod.toml", "SAM reads prod.toml"),
        ("--from samconfig.toml -- bin/sam deploy -t svc/template.yaml", "SAM reads svc/samconfig.toml"),
        ("--from samconfig.toml --config-env prod -- bin/sam deploy", "SAM deploys the environment"),
        ("--from cdk.out -- bin/cdk deploy --output other.out", "the assembly in other.out"),
        ("--from cdk.out --region us-east-1 -- bin/cdk deploy --region eu-west-1", "name one place for both"),
    ] {
        let mut command = Shell::default().cli(&format!("run {line}"));
        let ran = Ran::from(command.current_dir(folder.path()).output().unwrap());
        assert!(ran.code == 2 && ran.stderr.contains(wanted) && !ran.stderr.contains("begun"), "{line}: {ran:?}");
    }
}

#[test]
fn a_command_whose_profile_cannot_be_used_is_not_run() {
    let folder = project(&[("samconfig.toml", "[default.deploy.parameters]\nstack_name = 'app'\nprofile = 'prod'")]);
    let mut command = simulated().1.cli("run --from samconfig.toml -- bin/sam deploy");
    let ran = Ran::from(command.current_dir(folder.path()).output().unwrap());
    assert!(ran.exits(7).contains("no profile prod") && !ran.stderr.contains("begun"), "{ran:?}");
}
