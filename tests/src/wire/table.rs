//! A service that only has records: its table can be read, and nothing runs. An emulator is too slow for a large one.

use deploywatch_core::Time;
use deploywatch_engine::{Entry, Index, Item, Key, MemoryStore, Span, Store};
use serde_json::{Value, json};

use super::protocol::{Call, Refusal, Served};

fn attributes(Entry { key, index }: &Entry) -> Value {
    json!({"pk": {"S": key.partition}, "sk": {"S": key.sort}, "lane": {"S": index.lane}, "moment": {"N": index.at.millis().to_string()}})
}

fn item(item: Item) -> Value {
    let number = |value: u64| json!({"N": value.to_string()});
    json!({"pk": {"S": item.key.partition}, "sk": {"S": item.key.sort}, "version": number(item.version),
        "format": number(item.format.into()), "body": {"S": item.body}, "expires": number(0)})
}

pub async fn serve(table: &MemoryStore, call: &Call) -> Served {
    let text = |fields: &Value, name: &str| fields[name]["S"].as_str().unwrap_or_default().to_owned();
    let time = |fields: &Value, name: &str| Time::from_millis(fields[name]["N"].as_str().unwrap().parse().unwrap());
    let key = |fields: &Value| Key { partition: text(fields, "pk"), sort: text(fields, "sk") };
    let values = &call.input["ExpressionAttributeValues"];
    match call.action.as_str() {
        "GetQueueUrl" => Ok(json!({"QueueUrl": "http://127.0.0.1:9/inbox"})),
        "GetItem" => Ok(json!({"Item": table.get(&key(&call.input["Key"])).await.unwrap().map(item)})),
        "Query" if call.text("IndexName").is_empty() => {
            let items = table.query(&text(values, ":pk"), &text(values, ":prefix")).await.unwrap();
            Ok(json!({"Items": items.into_iter().map(item).collect::<Value>()}))
        }
        "Query" => {
            let entry = |last: &Value| Entry {
                key: key(last),
                index: Index { lane: text(last, "lane"), at: time(last, "moment"), brief: None },
            };
            let span = Span {
                lane: text(values, ":lane"),
                from: time(values, ":from"),
                to: time(values, ":to"),
                newest_first: call.input["ScanIndexForward"] == false,
                after: call.input.get("ExclusiveStartKey").map(entry),
                limit: call.input["Limit"].as_u64().unwrap() as usize,
            };
            let entries = table.entries(&span).await.unwrap();
            let with_brief = |entry: &Entry| {
                let mut row = attributes(entry);
                row["brief"] = json!(entry.index.brief.as_ref().map(|brief| json!({"S": brief})));
                row
            };
            let last = entries.last().filter(|_| entries.len() == span.limit).map(attributes);
            Ok(json!({"Items": entries.iter().map(with_brief).collect::<Value>(), "LastEvaluatedKey": last}))
        }
        _ => Err(Refusal::unknown(call)),
    }
}
