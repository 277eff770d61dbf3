use serde_json::json;

use super::schema;
use crate::document::{MAX_BYTES, Unreadable, parse};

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
    let mut bomb = format!("a0: &a0 {}\n", "x".repeat(1000));
    bomb.extend((1..12).map(|n| format!("a{n}: &a{n} [{}]\n", vec![format!("*a{}", n - 1); 9].join(", "))));
    assert_eq!(parse(bomb.as_bytes()), Err(Unreadable::TooLarge));
    assert_eq!(parse(&vec![b' '; MAX_BYTES + 1]), Err(Unreadable::TooLarge));
    for (open, close) in [("{\"a\":", "}"), ("[", "]"), ("{a: ", "}")] {
        let nested = |levels: usize| parse(format!("{}1{}", open.repeat(levels), close.repeat(levels)).as_bytes());
        // The main thread, which reads files, has a stack of this size.
        let read = || (nested(127).map(drop), nested(129).map(drop), nested(100_000).map(drop));
        let results = std::thread::scope(|scope| {
            std::thread::Builder::new().stack_size(8 << 20).spawn_scoped(scope, read).unwrap().join().unwrap()
        });
        assert_eq!(results, (Ok(()), Err(Unreadable::TooDeep), Err(Unreadable::TooDeep)), "{open}");
    }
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
        assert_eq!(schema().declared(document).unwrap(), properties);
    }
    assert!(
        schema()
            .declared(json!({"Type": "AWS::SQS::Queue", "Properties": {}}))
            .unwrap_err()
            .to_string()
            .contains("of type AWS::SQS::Queue")
    );
}

#[test]
fn a_misspelt_property_is_an_error_that_suggests_the_right_one() {
    let error = schema().declared(json!({"kms_key_id": "a", "Rules": [{"Prot": 1}]})).unwrap_err().to_string();
    assert!(error.contains("/kms_key_id is not a property of Test::Every::Thing (did you mean KmsKeyId?)"), "{error}");
    assert!(error.contains("/Rules/0/Prot") && error.contains("did you mean Port?"), "{error}");
}

#[test]
fn a_comment_above_json_is_named_as_the_fault() {
    let error = crate::document::parse(b"\n// the pool\n{\"Name\": \"a\"}").unwrap_err();
    assert_eq!(error.to_string(), "bad JSON: it can have no comments, but has one at line 2");
}
