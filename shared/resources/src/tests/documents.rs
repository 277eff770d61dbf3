use serde_json::json;

use super::schema;
use crate::document::{Document, MAX_BYTES, Unreadable, parse};
use crate::{Inputs, creation};

#[test]
fn a_file_as_people_save_it_reads_like_a_clean_one() {
    let text = "Name: Zoë\r\nZone: 012\r\nSteps: [NO, !Ref Other]\r\n";
    let utf16: Vec<u8> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let wanted = json!({"Name": "Zoë", "Zone": "012", "Steps": ["NO", {"Ref": "Other"}]});
    for bytes in
        [text.into(), format!("\u{feff}{text}").into_bytes(), utf16, format!("\u{feff}{wanted:#}").into_bytes()]
    {
        assert_eq!(parse(&bytes).unwrap(), wanted);
    }
}

#[test]
fn errors_give_the_line_and_quote_nothing() {
    for text in
        [&b"{\"a\": 1,\n\"b\": hunter2}"[..], b"a: 1\nb: [hunter2\n", b"a: 1\na: hunter2", b"a: 1\nb: hunter2\xe9"]
    {
        let error = parse(text).unwrap_err().to_string();
        assert!((error.contains("line 2") || error.contains("line 3")) && !error.contains("hunter2"), "{error}");
    }
}

#[test]
fn input_past_the_limits_is_refused() {
    let mut bomb = "a0: &a0 x\n".to_owned();
    bomb.extend((1..12).map(|n| format!("a{n}: &a{n} [{}]\n", vec![format!("*a{}", n - 1); 9].join(", "))));
    for many in [bomb, "- a\n".repeat(250_001), format!("{{\"a\": [{}0]}}", "0,".repeat(250_000))] {
        assert_eq!(parse(many.as_bytes()), Err(Unreadable::TooMany));
        assert_eq!(Document::parse(many.as_bytes()).err(), Some(Unreadable::TooMany));
    }
    assert_eq!(parse(&vec![b' '; MAX_BYTES + 1]), Err(Unreadable::TooLarge));
    for (open, close) in [("{\"a\":", "}"), ("[", "]"), ("{a: ", "}")] {
        let nested = |levels: usize| {
            let text = format!("{}1{}", open.repeat(levels), close.repeat(levels));
            assert_eq!(Document::parse(text.as_bytes()).err(), parse(text.as_bytes()).err());
            parse(text.as_bytes())
        };
        // The main thread, which reads files, has a stack of this size.
        let read = || (nested(127).map(drop), nested(129).map(drop), nested(100_000).map(drop));
        let results = std::thread::scope(|scope| {
            std::thread::Builder::new().stack_size(8 << 20).spawn_scoped(scope, read).unwrap().join().unwrap()
        });
        assert_eq!(results, (Ok(()), Err(Unreadable::TooDeep), Err(Unreadable::TooDeep)), "{open}");
    }
}

fn declared(document: serde_json::Value) -> Result<serde_json::Value, crate::Invalid> {
    Ok(schema().declaration(crate::document::Document::from(document), &crate::Inputs::default())?.properties)
}

#[test]
fn properties_are_found_in_each_usual_wrapping() {
    let properties = json!({"Name": "a"});
    let resource = json!({"Type": "Test::Every::Thing", "DependsOn": "B", "Properties": properties});
    for document in [
        json!({"TypeName": "Test::Every::Thing", "ResourceDescription": {"Identifier": "a", "Properties": properties.to_string()}}),
        json!({"Resources": {"A": resource, "B": {"Type": "AWS::SQS::Queue"}}}),
        resource,
    ] {
        assert_eq!(declared(document).unwrap(), properties);
    }
    assert!(
        declared(json!({"Type": "AWS::SQS::Queue", "Properties": {}}))
            .unwrap_err()
            .to_string()
            .contains("of type AWS::SQS::Queue")
    );
}

#[test]
fn a_misspelt_property_is_an_error_that_suggests_the_right_one() {
    let error = declared(json!({"kms_key_id": "a", "Rules": [{"Prot": 1}]})).unwrap_err().to_string();
    assert!(error.contains("/kms_key_id is not a property of Test::Every::Thing (did you mean KmsKeyId?)"), "{error}");
    assert!(error.contains("/Rules/0/Prot") && error.contains("did you mean Port?"), "{error}");
}

#[test]
fn a_comment_above_json_is_named_as_the_fault() {
    let error = crate::document::parse(b"\n// the pool\n{\"Name\": \"a\"}").unwrap_err();
    assert_eq!(error.to_string(), "bad JSON: it can have no comments, but has one at line 2");
}

/// What a create would send for one property of a file.
fn sent(name: &str, written: &str) -> serde_json::Value {
    let document = Document::parse(format!("Name: Zoë\n{name}: {written}\n---\n").as_bytes()).unwrap();
    let declared = schema().declaration(document, &Inputs::default()).unwrap();
    creation(&schema(), &declared.properties).unwrap()[name].clone()
}

#[test]
fn where_the_schema_wants_text_a_scalar_is_sent_as_it_was_written() {
    let spellings = "1.30 +15555550100 1234e56 1234e567 0x1F 0o17 012 1_000 1. .5 -0 .inf .NaN 12:30 2026-03-02 \
        123456789012345678901234567890 True yes NO off y";
    for written in spellings.split(' ') {
        assert_eq!(sent("Description", written), written);
        assert_eq!(sent("Queues", &format!("[&a {written}, *a]")), json!([written, written]));
        assert_eq!(sent("Tags", &format!("{{{written}: {written}}}")), json!([{"Key": written, "Value": written}]));
    }
    let document =
        Document::parse(br#"{"Name": "\ud83d\ude00\/", "Description": 1.30, "Policy": {"A": 1e3}}"#).unwrap();
    let declared = schema().declaration(document, &Inputs::default()).unwrap().properties;
    assert_eq!(declared, json!({"Name": "\u{1f600}/", "Description": "1.30", "Policy": {"A": 1000.0}}));
}

#[test]
fn elsewhere_a_scalar_is_read_as_cloudformation_reads_it() {
    for (name, written, wanted) in [
        ("Enabled", "yes", json!(true)),
        ("Enabled", "Off", json!(false)),
        ("Enabled", "'true'", json!(true)),
        ("Size", "0x1F", json!(31)),
        ("Size", "+5", json!(5)),
        ("Size", "12.0", json!(12)),
        ("Ratio", "0.50", json!(0.5)),
        (
            "Policy",
            "{A: 1.50, B: True, C: NO, D: +1555, E: 1234e56}",
            json!({"A": 1.5, "B": true, "C": "NO", "D": "+1555", "E": "1234e56"}),
        ),
    ] {
        assert_eq!(sent(name, written), wanted, "{written}");
    }
}

#[test]
fn a_key_that_is_given_twice_is_refused_by_name() {
    for text in ["Size: 1\nSize: 2", r#"{"Login": {"Size": 1, "Size": 2}}"#] {
        let error = Document::parse(text.as_bytes()).err().unwrap().to_string();
        assert!(error.contains("Size") && error.contains("line") && !error.contains("Policy"), "{error}");
    }
}

#[test]
fn a_file_that_is_no_read_back_is_refused() {
    let read = |text: &str| schema().read_back(Document::parse(text.as_bytes()).unwrap());
    for text in [
        "An error occurred (ExpiredTokenException) when calling the GetResource operation: The token has expired",
        r#"{"Error": {"Code": "Throttling"}, "Name": "a"}"#,
        r#"{"ProgressEvent": {"OperationStatus": "SUCCESS"}}"#,
        r#"{"TypeName": "Test::Every::Thing", "ResourceDescriptions": []}"#,
    ] {
        assert!(read(text).unwrap_err().to_string().contains("get-resource"), "{text}");
    }
    assert_eq!(read(r#""{\"Name\": \"a\", \"New\": 1}""#).unwrap(), json!({"Name": "a", "New": 1}));
}
