//! Answers and credentials that go wrong on the way, and output that cannot be written.

use std::io::{BufRead, BufReader};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use deploywatch_aws::{Connection, Session};
use deploywatch_core::{Cause, Report, State};
use deploywatch_live::{Live, OrgPack};
use deploywatch_tests::world::home;

use crate::common::*;

/// The first line of standard error that contains `words`. The program is then killed.
fn first_mention(mut child: std::process::Child, words: &str) -> Option<String> {
    let found =
        BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap).find(|line| line.contains(words));
    child.kill().unwrap();
    child.wait().unwrap();
    found
}

#[test]
fn an_answer_that_is_cut_short_is_a_failed_read() {
    for (kind, flags, action, keep) in [
        (Kind::StackSet, "--since 0s --grace 0s --allow-unchanged", "ListStackInstances", 0.5),
        (Kind::InstanceRefresh, "--since 0s --grace 0s --allow-unchanged", "DescribeInstanceRefreshes", 0.1),
        (Kind::Stack, "--for delete", "DescribeStack", 0.1),
        (Kind::Pack, "--for delete", "DescribeConformancePackStatus", 0.0),
    ] {
        let (simulator, shell) = simulated();
        ended(&simulator, Deploy::of(kind, "app"));
        simulator.state().cut = Some((action, keep));
        let report = shell.deploywatch(&format!("wait {kind} app {flags} --timeout 9s --json")).json(7);
        assert!(report["error"].as_str().unwrap().contains("cut short"), "{report}");
    }
}

#[test]
fn a_closed_port_is_told_at_once() {
    for line in ["wait stack app", "run stack app -- true", "diff AWS::Logs::LogGroup --identifier a --desired {}"] {
        let child = Shell::default().cli(&line.replace("{}", file("{}").to_str().unwrap())).spawn().unwrap();
        assert!(first_mention(child, "trying again").unwrap().contains("sts:GetCallerIdentity"), "{line}");
    }
}

#[test]
fn a_credentials_file_that_is_refreshed_is_read_again() {
    let keys = |key: &str| format!("[default]\naws_access_key_id = {key}\naws_secret_access_key = test\n");
    for flags in ["", "--profile default"] {
        let ((simulator, mut shell), path) = (simulated(), file(keys("old")));
        shell.variables.retain(|name, _| !name.contains("ACCESS_KEY"));
        simulator.begin(Deploy::of(Kind::Pack, "app").lasting(6));
        let shell = shell.with("AWS_SHARED_CREDENTIALS_FILE", path.to_str().unwrap());
        let child = shell.cli(&format!("wait pack app {flags}")).spawn().unwrap();
        eventually("a look", || simulator.state().calls.iter().any(|call| call.service == "config").then_some(()));
        std::fs::write(&path, keys("new")).unwrap();
        simulator.refuse("InvalidClientTokenId", |call| call.key == "old");
        Ran::from(child.wait_with_output().unwrap()).exits(0);
    }
}

#[test]
fn a_profile_that_does_not_exist_is_named() {
    let (_simulator, shell) = simulated();
    let report = shell.deploywatch("wait stack app --profile nope --json").json(7);
    assert!(report["error"].as_str().unwrap().contains("have no profile nope"), "{report}");
}

#[test]
fn a_result_that_cannot_be_written_is_an_error() {
    let (simulator, shell) = simulated();
    let certificate = ended(&simulator, Deploy::of(Kind::Certificate, "app")).resource.name;
    let (schema, model) = (file(r#"{"properties": {"A": {"type": "string"}}}"#), file(r#"{"A": "a"}"#));
    let (schema, model) = (schema.display(), model.display());
    for line in [
        format!("wait {certificate} --records route53"),
        format!("plan Any::Such::Type --schema {schema} --desired {model} --actual {model} --format patch"),
    ] {
        shell.deploywatch(&line).exits(0);
        let full = std::fs::File::create("/dev/full").unwrap();
        let ran = Ran::from(shell.cli(&line).stdout(full).output().unwrap());
        assert!(ran.code == 2 && ran.stderr.contains("cannot write the result"), "{ran:?}");
    }
}

#[test]
fn an_sns_message_holds_nothing_that_steers_a_terminal_or_a_runner() {
    let hostile = "\u{9b}31m \u{202e} ##[error] ##teamcity[x]";
    let resource = Deploy::at(&home(), Kind::Stack, "app").resource;
    for (message, causes) in [(hostile.to_owned(), 1), ("#".repeat(2000), 100)] {
        let mut report = Report::without_operation(&resource, State::Failed, "failed", Time::EPOCH);
        report.details.causes = vec![Cause::new("Queue", None, &message); causes];
        let sent = &deploywatch_aws::Notification::of(&report, &Default::default()).report;
        assert!(sent.len() + 1000 < 262_144 && sent.is_ascii() && !sent.contains("##"));
        assert_eq!(serde_json::from_str::<Report>(sent).unwrap().details.causes[0].message, message);
    }
}

#[tokio::test]
async fn an_organizations_first_put_is_retried_while_its_access_spreads() {
    let ((simulator, _), denials) = (simulated(), AtomicU32::new(0));
    let is_denied = move |action: &str| action == "PutOrganizationConformancePack" && denials.fetch_add(1, Relaxed) < 2;
    simulator.refuse("OrganizationAccessDeniedException", move |call| is_denied(&call.action));
    let session: Session = crate::store::session(&simulator.url);
    let connection = Connection::open(session, Default::default(), std::time::Duration::ZERO).await.unwrap();
    let live = Live::at(&connection.into(), home()).await.unwrap();
    assert!(live.put_org_pack(&OrgPack { name: "cis".into(), ..OrgPack::default() }).await.unwrap());
    assert_eq!(simulator.state().begun.len(), 1);
}

#[test]
fn a_private_authority_is_trusted_if_the_variable_or_the_profile_names_it() {
    // It prints its port, and answers every request as STS answers GetCallerIdentity.
    const SERVER: &str = r#"
import http.server, ssl, sys
class Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["content-length"]))
        body = b"<GetCallerIdentityResponse><GetCallerIdentityResult><Account>000000000000</Account><Arn>arn:aws:iam::000000000000:user/tls</Arn></GetCallerIdentityResult></GetCallerIdentityResponse>"
        self.send_response(200); self.send_header("content-length", len(body)); self.end_headers(); self.wfile.write(body)
server, context = http.server.HTTPServer(("127.0.0.1", 0), Handler), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
context.load_cert_chain(*sys.argv[1:])
server.socket = context.wrap_socket(server.socket, server_side=True)
print(server.server_port, flush=True)
server.serve_forever()"#;
    let [certificate, key] = [(); 2].map(|()| file("").display().to_string());
    let request = format!(
        "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE -out {certificate} -keyout {key}"
    );
    let (_simulator, shell) = simulated();
    shell.run("openssl", &request.split(' ').collect::<Vec<_>>()).ok();
    let mut server = shell.command("python3", &["-c", SERVER, &certificate, &key]).spawn().unwrap();
    let port = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let shell = shell.with("AWS_ENDPOINT_URL_STS", &format!("https://127.0.0.1:{port}"));
    let profile = file(format!("[default]\nca_bundle = {certificate}\n"));
    let shells = [
        shell.clone(),
        shell.with("AWS_CA_BUNDLE", &certificate),
        shell.with("AWS_CONFIG_FILE", profile.to_str().unwrap()),
    ];
    let [untrusted, by_variable, by_profile] = shells.map(|shell| shell.deploywatch("doctor").stdout);
    server.kill().unwrap();
    server.wait().unwrap();
    assert!(untrusted.contains("Set AWS_CA_BUNDLE"), "{untrusted}");
    assert!(by_variable.contains("user/tls") && by_profile.contains("user/tls"), "{by_variable}{by_profile}");
    assert!(
        shell.with("AWS_CA_BUNDLE", &key).deploywatch("status stack app").stderr.contains("it holds no certificate")
    );
}
