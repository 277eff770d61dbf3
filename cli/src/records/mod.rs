//! A certificate's validation records, in the forms that DNS tools take.

mod dns;
mod extras;

use std::collections::BTreeMap;

use deploywatch_core::prose::{self, Tone};
use deploywatch_core::{Record, Report};
pub use extras::Extras;
use serde_json::{Value, json};

use crate::args::RecordFormat;
use crate::output;

const TTL: u32 = 300;

/// Escapes a word for a zone file, where spaces, semicolons and brackets have a meaning.
fn zone_word(word: &str) -> String {
    let escape = |byte: u8| {
        if byte.is_ascii_alphanumeric() || b"._-".contains(&byte) {
            char::from(byte).into()
        } else {
            format!("\\{byte:03}")
        }
    };
    word.bytes().map(escape).collect()
}

/// Prints each distinct record once. A domain name has the same record in every region.
fn print<'a>(reports: impl Iterator<Item = &'a Report>, format: RecordFormat) {
    let records: BTreeMap<_, &Record> =
        reports.flat_map(|report| &report.details.records).map(|each| ((&each.name, &each.value), each)).collect();
    match format {
        RecordFormat::Table => {
            let row = |each: &Record| {
                (
                    Tone::Plain,
                    [each.name.clone(), each.record_type.clone(), each.value.clone(), each.domains.join(", ")],
                )
            };
            output::lines(&prose::table(["NAME", "TYPE", "VALUE", "FOR"], records.into_values().map(row).collect()));
        }
        RecordFormat::Zone => {
            let line = |each: &Record| {
                format!(
                    "{} {TTL} IN {} {}\n",
                    zone_word(&each.name),
                    zone_word(&each.record_type),
                    zone_word(&each.value)
                )
            };
            output::raw(&records.into_values().map(line).collect::<String>());
        }
        RecordFormat::Route53 => {
            let change = |each: &Record| {
                let set = json!({"Name": each.name, "Type": each.record_type, "TTL": TTL, "ResourceRecords": [{"Value": each.value}]});
                json!({"Action": "UPSERT", "ResourceRecordSet": set})
            };
            output::json(&json!({"Changes": records.into_values().map(change).collect::<Value>()}));
        }
    }
}
