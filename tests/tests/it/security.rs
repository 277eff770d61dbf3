//! The parameters that a security review asks for, and the provider's socket.

use std::io::{BufRead, BufReader, Read};
use std::process::Stdio;

use deploywatch_tests::bed::{Api, MEMBER, element};

use crate::common::*;

#[test]
fn the_service_works_with_a_boundary_a_path_a_key_and_no_outputs() {
    let mut bed = Bed::empty();
    let key = bed.install(HOME, "key", "examples/kms-key.yaml", &[])["KeyArn"].as_str().unwrap().to_owned();
    let everything = json!({"Statement": [{"Effect": "Allow", "Action": "*", "Resource": "*"}]}).to_string();
    let boundary = bed.api.query("iam", "CreatePolicy", &[("PolicyName", "limit"), ("PolicyDocument", &everything)]);
    let boundary = element(&boundary, "Arn").unwrap();
    bed.deploy(&format!(
        "--parameters PermissionsBoundary={boundary} RolePath=/platform/ KmsKeyArn={key} StackOutputs=omit ProbeConcurrency=5 \
         MemberAccounts={MEMBER} MemberRolePath=/audit/ ClientPrincipals=arn:aws:iam::*:user/pipeline SubscriberAccounts={MEMBER}"
    ))
    .ok();
    bed.attach();
    let hub = [
        ("HubAccount", HOME),
        ("HubRegion", REGION),
        ("HubRoleArn", &bed.outputs["HubRoleArn"]),
        ("RolePath", "/audit/"),
    ];
    bed.install(MEMBER, "member", "member.yaml", &hub);

    let roles = bed.shell.aws("iam list-roles").json(0)["Roles"].take();
    let paths: Vec<&Value> = roles.as_array().unwrap().iter().map(|role| &role["Path"]).collect();
    assert_eq!(paths, [&json!("/platform/"); 5]);
    let triggers = bed.shell.aws("lambda list-event-source-mappings --function-name deploywatch-probe").json(0);
    assert_eq!(triggers["EventSourceMappings"][0]["ScalingConfig"]["MaximumConcurrency"], 5);
    let attributes = json!({"QueueUrl": bed.queue("inbox"), "AttributeNames": ["All"]});
    assert_eq!(bed.api.json("sqs", "GetQueueAttributes", attributes)["Attributes"]["KmsMasterKeyId"], key);
    let topic = bed.shell.aws(&format!("sns get-topic-attributes --topic-arn {}", bed.outputs["SignalTopic"])).json(0);
    let policy: Value = serde_json::from_str(topic["Attributes"]["Policy"].as_str().unwrap()).unwrap();
    let statements = policy["Statement"].as_array().unwrap();
    assert!(statements.len() == 1 && statements[0]["Principal"]["AWS"] == json!([MEMBER]), "{policy}");

    // Only the named user, and only in a watched account, may assume the client role.
    let anything = json!({"Statement": [{"Effect": "Allow", "Action": "sts:AssumeRole", "Resource": "*"}]}).to_string();
    let wait_as = |account: &str, user: &str| {
        let api = Api::new(&bed.api.url, account);
        api.query("iam", "CreateUser", &[("UserName", user)]);
        api.query(
            "iam",
            "PutUserPolicy",
            &[("UserName", user), ("PolicyName", "assume"), ("PolicyDocument", &anything)],
        );
        let key = api.query("iam", "CreateAccessKey", &[("UserName", user)]);
        let shell = bed.client().with("AWS_ACCESS_KEY_ID", element(&key, "AccessKeyId").unwrap());
        let shell = shell.with("AWS_SECRET_ACCESS_KEY", element(&key, "SecretAccessKey").unwrap());
        shell.deploywatch(&format!(
            "wait stack app --account {MEMBER} --json --service-role {}",
            bed.outputs["ClientRoleArn"]
        ))
    };
    let place = deploywatch_core::Place::new(MEMBER, REGION).unwrap();
    let stack = bed.simulator.begin(Deploy::at(&place, Kind::Stack, "app"));
    let report = wait_as(MEMBER, "pipeline").json(0);
    assert_eq!((report.get("outputs"), bed.signal(&stack).get("outputs")), (None, None));
    for (account, user) in [(MEMBER, "intern"), ("999988887777", "pipeline")] {
        assert!(wait_as(account, user).json(7)["error"].as_str().unwrap().contains("AccessDenied"), "{account} {user}");
    }
}

#[test]
fn the_wait_policy_is_enough_to_wait_and_does_not_reach_the_gate() {
    let bed = Bed::shared();
    let user = crate::organization::user(bed, "waiter", &["WaitPolicyArn"]);
    bed.simulator.begin(Deploy::of(Kind::Pack, "least").silent());
    user.deploywatch("wait pack least").exits(0);
    let diagnosis = user.deploywatch("doctor").stdout;
    let warns = diagnosis.lines().any(|line| line.starts_with("! alarms") && line.ends_with("notify nobody"));
    assert!(diagnosis.contains("✓ subscribers") && warns, "{diagnosis}");
    assert!(user.aws("lambda invoke --function-name deploywatch-gate /dev/null").stderr.contains("AccessDenied"));
}

#[test]
fn the_provider_serves_only_the_client_whose_certificate_it_was_given() {
    let (folder, shell) = (tempfile::tempdir().unwrap(), Shell::default());
    // As Terraform makes them: on the curve P-521, and signed by themselves.
    let [terraform, other] = ["terraform", "other"].map(|name| {
        let path = folder.path().join(name).display().to_string();
        let line = format!("req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-521 -nodes -subj /CN=localhost -out {path}.pem -keyout {path}.key");
        shell.run("openssl", &line.split(' ').collect::<Vec<_>>()).ok();
        path
    });
    let program = built("terraform-provider-deploywatch");
    assert!(shell.run(&program, &[]).stderr.contains("PLUGIN_CLIENT_CERT is not set"));
    let certificate = std::fs::read_to_string(format!("{terraform}.pem")).unwrap();
    let mut provider = shell.with("PLUGIN_CLIENT_CERT", &certificate).command(&program, &[]).spawn().unwrap();
    let handshake = BufReader::new(provider.stdout.take().unwrap()).lines().next().unwrap().unwrap();

    // A client that is accepted is sent HTTP/2's first frame. One that is refused is sent nothing.
    let is_served = |identity: Option<&str>| {
        let identity = identity.map(|path| format!("-cert {path}.pem -key {path}.key")).unwrap_or_default();
        let line = format!("s_client -quiet -alpn h2 -connect {} {identity}", handshake.split('|').nth(3).unwrap());
        let mut command = shell.command("openssl", &line.split_whitespace().collect::<Vec<_>>());
        let mut client = command.stdin(Stdio::piped()).spawn().unwrap();
        let is_served = client.stdout.take().unwrap().read_exact(&mut [0; 9]).is_ok();
        client.kill().and_then(|()| client.wait()).unwrap();
        is_served
    };
    let served = [None, Some(&*other), Some(&*terraform)].map(is_served);
    provider.kill().and_then(|()| provider.wait()).unwrap();
    assert_eq!(served, [false, false, true]);
}
