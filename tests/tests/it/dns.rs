//! A certificate's records, and `--check-dns` against a server on loopback.

use std::net::UdpSocket;

use hickory_resolver::proto::op::{Message, ResponseCode};
use hickory_resolver::proto::rr::rdata::{CAA, CNAME};
use hickory_resolver::proto::rr::{Name, RData, Record};

use crate::common::*;
use crate::screens::golden;

fn name(text: &str) -> Name {
    Name::from_ascii(text).unwrap()
}

/// Serves these records until the process ends, and returns its address.
fn serve(zone: Vec<(&str, RData)>) -> String {
    let zone: Vec<Record> = zone.into_iter().map(|(owner, data)| Record::from_rdata(name(owner), 60, data)).collect();
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    let address = socket.local_addr().unwrap().to_string();
    std::thread::spawn(move || {
        let mut buffer = [0; 4096];
        while let Ok((length, peer)) = socket.recv_from(&mut buffer) {
            let mut message = Message::from_vec(&buffer[..length]).unwrap().into_response();
            let query = message.queries[0].clone();
            message.answers = zone
                .iter()
                .filter(|record| record.name == *query.name() && record.record_type() == query.query_type())
                .cloned()
                .collect();
            message.metadata.recursion_available = true;
            if message.answers.is_empty() {
                message.metadata.response_code = ResponseCode::NXDomain;
            }
            socket.send_to(&message.to_vec().unwrap(), peer).unwrap();
        }
    });
    address
}

fn pending() -> Deploy {
    Deploy { began: ago(50_000), ..Deploy::of(Kind::Certificate, "0a1b").lasting(100_000) }
}

#[test]
fn it_says_which_record_is_missing_or_wrong_and_whether_caa_forbids_amazon() {
    let (simulator, shell) = simulated();
    let arn = simulator.record(pending()).resource.name;
    let cname = |target: &str| RData::CNAME(CNAME(name(target)));
    let issue = |issuer: &str| RData::CAA(CAA::new_issue(false, Some(name(issuer)), Vec::new()));
    let check =
        |zone| shell.deploywatch(&format!("wait {arn} --timeout 3s --json --check-dns --resolver {}", serve(zone)));

    let broken = check(vec![
        ("_3fexamplecom.example.com.", cname("elsewhere.example.")),
        ("example.com.", issue("amazon.com")),
        ("example.com.", RData::CAA(CAA::new_issuewild(false, Some(name("ca.example")), Vec::new()))),
        ("example.net.", issue("ca.example")),
    ]);
    let problems = json!([
        "the record _3fexamplecom.example.com. is wrong: it points to elsewhere.example., and must point to _9cexamplecom.acm-validations.aws.",
        "the record _3fshopexamplenet.shop.example.net. is missing: add a CNAME to _9cshopexamplenet.acm-validations.aws.",
        "CAA at example.com forbids Amazon to issue for *.example.com: add `0 issuewild \"amazon.com\"`",
        "CAA at example.net forbids Amazon to issue for shop.example.net: add `0 issue \"amazon.com\"`",
    ]);
    assert_eq!(broken.json(6)["warnings"], problems);
    assert!(broken.stderr.contains("is missing"), "it was not told while it waited");

    let sound = check(vec![
        ("_3fexamplecom.example.com.", cname("_9cEXAMPLEcom.acm-validations.aws.")),
        ("_3fshopexamplenet.shop.example.net.", cname("_9cshopexamplenet.acm-validations.aws.")),
        ("shop.example.net.", issue("amazontrust.com")),
        ("example.net.", issue("ca.example")),
    ]);
    assert_eq!(sound.json(6)["warnings"], json!([]));
}

#[test]
fn records_come_as_a_table_a_zone_file_or_a_change_batch() {
    let (simulator, shell) = simulated();
    let arn = simulator.record(pending()).resource.name;
    let print = |format: &str| shell.deploywatch(&format!("wait {arn} --until records-ready --records {format}")).ok();
    golden("records.txt", &["table", "zone", "route53"].map(print).join("\n"));
}
