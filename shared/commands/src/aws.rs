//! The calls of the AWS CLI that begin an operation, on a kind whose names the user chooses.

use deploywatch_core::Kind;

use crate::Effect::{self, AlwaysBegins, BeginsWithInstances, Deletes, MayChange};
use crate::{CommandLine, Deploy, Tool};

/// The calls of one kind.
struct Calls {
    kind: Kind,
    service: &'static str,
    /// The flags that can name the resource.
    name_flags: &'static [&'static str],
    calls: &'static [(&'static str, Effect)],
}

const CALLS: &[Calls] = &[
    Calls {
        kind: Kind::Stack,
        service: "cloudformation",
        name_flags: &["--stack-name"],
        calls: &[
            ("create-stack", AlwaysBegins),
            ("update-stack", AlwaysBegins),
            ("execute-change-set", AlwaysBegins),
            ("deploy", MayChange),
            ("delete-stack", Deletes),
        ],
    },
    Calls {
        kind: Kind::StackSet,
        service: "cloudformation",
        name_flags: &["--stack-set-name"],
        calls: &[
            ("create-stack-set", MayChange),
            ("update-stack-set", BeginsWithInstances),
            ("create-stack-instances", AlwaysBegins),
            ("update-stack-instances", AlwaysBegins),
            ("delete-stack-instances", AlwaysBegins),
            ("import-stacks-to-stack-set", AlwaysBegins),
            ("delete-stack-set", Deletes),
        ],
    },
    Calls {
        kind: Kind::Pack,
        service: "configservice",
        name_flags: &["--conformance-pack-name"],
        calls: &[("put-conformance-pack", AlwaysBegins), ("delete-conformance-pack", Deletes)],
    },
    Calls {
        kind: Kind::OrgPack,
        service: "configservice",
        name_flags: &["--organization-conformance-pack-name"],
        calls: &[
            ("put-organization-conformance-pack", AlwaysBegins),
            ("delete-organization-conformance-pack", Deletes),
        ],
    },
    Calls {
        kind: Kind::OrgRule,
        service: "configservice",
        name_flags: &["--organization-config-rule-name"],
        calls: &[("put-organization-config-rule", AlwaysBegins), ("delete-organization-config-rule", Deletes)],
    },
    Calls {
        kind: Kind::EcsService,
        service: "ecs",
        name_flags: &["--service", "--service-name", "--service-arn"],
        calls: &[
            ("create-service", AlwaysBegins),
            ("update-service", MayChange),
            ("deploy", AlwaysBegins),
            ("delete-service", Deletes),
            ("create-express-gateway-service", AlwaysBegins),
            ("update-express-gateway-service", MayChange),
            ("delete-express-gateway-service", Deletes),
        ],
    },
    Calls {
        kind: Kind::InstanceRefresh,
        service: "autoscaling",
        name_flags: &["--auto-scaling-group-name"],
        calls: &[("start-instance-refresh", AlwaysBegins)],
    },
    Calls {
        kind: Kind::ProvisionedProduct,
        service: "servicecatalog",
        name_flags: &["--provisioned-product-name"],
        calls: &[
            ("provision-product", AlwaysBegins),
            ("update-provisioned-product", AlwaysBegins),
            ("terminate-provisioned-product", Deletes),
        ],
    },
];

/// `CLUSTER/SERVICE`. Without `--cluster` the cluster is `default`, unless the call's input file names another.
fn ecs_service(line: &CommandLine, service: &str) -> Option<String> {
    let has_input_file = line.flag(&["--cli-input-json", "--cli-input-yaml"]).is_some();
    let cluster = line.flag(&["--cluster"]).or((!has_input_file).then_some("default"))?;
    Some(format!("{}/{}", cluster.rsplit('/').next()?, service.rsplit('/').next()?))
}

pub fn deploy(line: &CommandLine, service: &str, call: &str) -> Option<Deploy> {
    let of_call = |calls: &'static Calls| Some((calls, calls.calls.iter().find(|(own, _)| *own == call)?.1));
    let (Calls { kind, name_flags, .. }, effect) =
        CALLS.iter().filter(|each| each.service == service).find_map(of_call)?;
    let effect = if line.has("--force-new-deployment") { AlwaysBegins } else { effect };
    let name = line.flag(name_flags).and_then(|name| match kind {
        Kind::EcsService if line.flag(&["--service-arn"]).is_none() => ecs_service(line, name),
        _ => Some(name.into()),
    });
    Some(Deploy { tool: Tool::Aws, kind: Some(*kind), name: None, effect }.named(name.as_deref()))
}
