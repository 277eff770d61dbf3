//! Real OpenTofu in a scratch folder, with both providers from a filesystem mirror.

use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

use super::{Ran, Shell, built, root, tool};

pub struct Tofu {
    shell: Shell,
    folder: tempfile::TempDir,
}

fn link(mirror: &Path, address: &str, original: &Path) {
    let place = mirror.join(address);
    std::fs::create_dir_all(place.parent().unwrap()).unwrap();
    symlink(original, place).unwrap();
}

impl Tofu {
    pub fn example(shell: &Shell, name: &str) -> Self {
        Self::new(
            shell,
            &std::fs::read_to_string(root().join(format!("infra/terraform/examples/{name}/main.tf"))).unwrap(),
        )
    }

    /// An organization pack, a stack set, a certificate and an ECS service, with the AWS provider alone.
    pub fn estate(shell: &Shell) -> Self {
        Self::new(shell, include_str!("../../fixtures/terraform/estate.tf"))
    }

    pub fn new(shell: &Shell, configuration: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let (mirror, settings) = (folder.path().join("mirror"), folder.path().join("tofurc"));
        std::fs::write(folder.path().join("main.tf"), configuration).unwrap();
        std::fs::write(
            &settings,
            format!("provider_installation {{\n  filesystem_mirror {{ path = {mirror:?} }}\n}}\n"),
        )
        .unwrap();
        let tofu = Self {
            shell: shell.with("TF_CLI_CONFIG_FILE", settings.to_str().unwrap()).with("CHECKPOINT_DISABLE", "1"),
            folder,
        };

        let version: Value = serde_json::from_str(&tofu.run("version -json").ok()).unwrap();
        let (name, platform) = ("terraform-provider-deploywatch", version["platform"].as_str().unwrap());
        link(&mirror, &format!("local/deploywatch/deploywatch/0.1.0/{platform}/{name}"), &built(name));
        // The package files the AWS provider under another host than the one that OpenTofu takes by default.
        let wanted = tofu.run("providers").ok();
        if let Some(address) = wanted.split(['[', ']']).find(|address| address.ends_with("/hashicorp/aws")) {
            let plugins = root().join(".tools/tofu/plugins");
            let mut hosts = std::fs::read_dir(plugins).unwrap().map(|host| host.unwrap().path().join("hashicorp/aws"));
            let packaged = hosts.find(|packaged| packaged.exists()).unwrap();
            let version =
                std::fs::read_dir(&packaged).unwrap().next().unwrap().unwrap().file_name().into_string().unwrap();
            link(&mirror, &format!("{address}/{version}/{platform}"), &packaged.join(version).join(platform));
        }
        tofu.run("init").ok();
        tofu
    }

    #[must_use]
    pub fn with(mut self, variable: &str, value: &str) -> Self {
        self.shell = self.shell.with(&format!("TF_VAR_{variable}"), value);
        self
    }

    pub fn command(&self, line: &str) -> Command {
        let mut command = self
            .shell
            .with("TF_CLI_ARGS", "-no-color")
            .command(tool("tofu", "tofu"), &line.split_whitespace().collect::<Vec<_>>());
        command.current_dir(self.folder.path());
        command
    }

    /// The shell in which `tofu` is this OpenTofu.
    pub fn shell(&self) -> Shell {
        let path = format!("{}:{}", tool("tofu", "tofu").with_file_name("").display(), self.shell.variables["PATH"]);
        self.shell.with("PATH", &path)
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// Runs the CLI in the configuration's folder.
    pub fn deploywatch(&self, line: &str) -> Ran {
        self.shell().cli(line).current_dir(self.folder()).output().unwrap().into()
    }

    pub fn run(&self, line: &str) -> Ran {
        self.command(line).output().unwrap().into()
    }
}
