//! The store on DynamoDB. The attribute names here are part of the stored format.

use std::collections::HashMap;

use async_trait::async_trait;
use aws_sdk_dynamodb::Client;
use aws_sdk_dynamodb::operation::transact_write_items::TransactWriteItemsError;
use aws_sdk_dynamodb::types::{AttributeValue, Put, TransactWriteItem};
use deploywatch_core::Time;
use deploywatch_engine::{Entry, Error, Index, Item, Key, Span, Store};

use crate::Session;
use crate::failure::{Called, plumbing};

const INDEX: &str = "lanes";
const QUERY: &str = "dynamodb:Query";
const PUT: &str = "dynamodb:PutItem";

type Attributes = HashMap<String, AttributeValue>;

#[derive(Clone, Debug)]
pub struct DynamoStore {
    client: Client,
    table: String,
}

fn text(value: &str) -> AttributeValue {
    AttributeValue::S(value.into())
}

fn number(value: impl ToString) -> AttributeValue {
    AttributeValue::N(value.to_string())
}

fn key_attributes(key: &Key, index: Option<&Index>) -> Attributes {
    let key = [("pk", text(&key.partition)), ("sk", text(&key.sort))];
    let index =
        index.into_iter().flat_map(|index| [("lane", text(&index.lane)), ("moment", number(index.at.millis()))]);
    key.into_iter().chain(index).map(|(name, value)| (name.into(), value)).collect()
}

fn attributes(item: Item, writer: &str) -> Attributes {
    let mut attributes = key_attributes(&item.key, item.index.as_ref());
    let optional = [("brief", item.index.and_then(|index| index.brief)), ("fresh", item.fresh.then(|| "yes".into()))];
    attributes.extend(optional.into_iter().filter_map(|(name, value)| Some((name.into(), AttributeValue::S(value?)))));
    let always = [
        ("version", number(item.version)),
        ("format", number(item.format)),
        ("body", AttributeValue::S(item.body)),
        ("expires", number(item.expires.millis() / 1000)),
        ("writer", text(writer)),
    ];
    attributes.extend(always.map(|(name, value)| (name.into(), value)));
    attributes
}

/// The attributes of an item that is being decoded.
struct Fields(Attributes);

impl Fields {
    fn text(&mut self, name: &str) -> Option<String> {
        if let AttributeValue::S(text) = self.0.remove(name)? { Some(text) } else { None }
    }

    fn number<N: std::str::FromStr>(&self, name: &str) -> Option<N> {
        self.0.get(name)?.as_n().ok()?.parse().ok()
    }

    fn key(&mut self) -> Option<Key> {
        Some(Key { partition: self.text("pk")?, sort: self.text("sk")? })
    }

    fn index(&mut self) -> Option<Index> {
        Some(Index {
            lane: self.text("lane")?,
            at: Time::from_millis(self.number("moment")?),
            brief: self.text("brief"),
        })
    }

    fn item(mut self) -> Option<Item> {
        Some(Item {
            key: self.key()?,
            version: self.number("version")?,
            format: self.number("format")?,
            body: self.text("body")?,
            index: self.index(),
            fresh: self.text("fresh").is_some(),
            expires: Time::from_millis(self.number::<i64>("expires")?.saturating_mul(1000)),
        })
    }
}

impl DynamoStore {
    pub fn new(session: &Session, table: &str) -> Self {
        Self { client: Client::new(&session.config), table: table.into() }
    }

    fn item(&self, attributes: Attributes) -> Result<Item, Error> {
        Fields(attributes).item().ok_or_else(|| {
            Error::Refused(format!("the table {} holds an item that deploywatch did not write", self.table))
        })
    }

    fn put(&self, item: Item, writer: &str) -> Result<Put, Error> {
        // The SDK repeats a write whose response was lost. The condition accepts the writer's own token, so that the
        // repeat is not taken for a conflict.
        let put = Put::builder().table_name(&self.table).expression_attribute_values(":writer", text(writer));
        let put = match item.version.saturating_sub(1) {
            0 => put.condition_expression("attribute_not_exists(pk) OR writer = :writer"),
            read => put
                .condition_expression("version = :read OR writer = :writer")
                .expression_attribute_values(":read", number(read)),
        };
        put.set_item(Some(attributes(item, writer))).build().map_err(|error| Error::Refused(error.to_string()))
    }

    async fn put_one(&self, put: Put) -> Result<(), Error> {
        let call = self.client.put_item().table_name(put.table_name).set_item(Some(put.item));
        let call = call
            .set_condition_expression(put.condition_expression)
            .set_expression_attribute_values(put.expression_attribute_values);
        let lost =
            |code: &str, _: &str| matches!(code, "ConditionalCheckFailedException" | "TransactionConflictException");
        call.send().await.unless(PUT, lost).map_err(|error| plumbing(&error))?.map(drop).ok_or(Error::Conflict)
    }

    async fn put_all(&self, puts: Vec<Put>) -> Result<(), Error> {
        let writes = puts.into_iter().map(|put| TransactWriteItem::builder().put(put).build()).collect();
        let result = self.client.transact_write_items().set_transact_items(Some(writes)).send().await;
        match result.as_ref().err().and_then(|error| error.as_service_error()) {
            Some(TransactWriteItemsError::TransactionCanceledException(cancelled)) => {
                let codes: Vec<&str> =
                    cancelled.cancellation_reasons().iter().filter_map(|reason| reason.code()).collect();
                let lost = codes.iter().any(|code| matches!(*code, "ConditionalCheckFailed" | "TransactionConflict"));
                Err(if lost {
                    Error::Conflict
                } else {
                    Error::Unavailable(format!("{PUT} failed: {}", codes.join(", ")))
                })
            }
            Some(TransactWriteItemsError::TransactionInProgressException(_)) => {
                Err(Error::Unavailable(format!("{PUT} is still in progress")))
            }
            _ => result.done(PUT).map(drop),
        }
    }
}

#[async_trait]
impl Store for DynamoStore {
    async fn get(&self, key: &Key) -> Result<Option<Item>, Error> {
        let call = self.client.get_item().table_name(&self.table).set_key(Some(key_attributes(key, None)));
        call.consistent_read(true).send().await.done("dynamodb:GetItem")?.item.map(|item| self.item(item)).transpose()
    }

    async fn commit(&self, items: Vec<Item>) -> Result<(), Error> {
        let writer = uuid::Uuid::new_v4().simple().to_string();
        let mut puts = items.into_iter().map(|item| self.put(item, &writer)).collect::<Result<Vec<_>, _>>()?;
        // A transaction costs twice as much as a plain write, so a single item is written without one.
        match puts.len() {
            0 => Ok(()),
            1 => self.put_one(puts.swap_remove(0)).await,
            _ => self.put_all(puts).await,
        }
    }

    async fn query(&self, partition: &str, prefix: &str) -> Result<Vec<Item>, Error> {
        let call = self.client.query().table_name(&self.table).consistent_read(true);
        let call = call.key_condition_expression("pk = :pk AND begins_with(sk, :prefix)");
        let call = call
            .expression_attribute_values(":pk", text(partition))
            .expression_attribute_values(":prefix", text(prefix));
        let items = call.into_paginator().items().send().try_collect().await.done(QUERY)?;
        items.into_iter().map(|item| self.item(item)).collect()
    }

    async fn entries(&self, span: &Span) -> Result<Vec<Entry>, Error> {
        let call = self.client.query().table_name(&self.table).index_name(INDEX).scan_index_forward(!span.newest_first);
        let call = call
            .key_condition_expression("lane = :lane AND moment BETWEEN :from AND :to")
            .expression_attribute_values(":lane", text(&span.lane))
            .expression_attribute_values(":from", number(span.from.millis()))
            .expression_attribute_values(":to", number(span.to.millis()));
        let mut start = span.after.as_ref().map(|after| key_attributes(&after.key, Some(&after.index)));
        let mut entries = Vec::new();
        // DynamoDB also ends a page at 1 MB, so a short page need not be the last.
        while entries.len() < span.limit && span.from <= span.to {
            let limit = i32::try_from(span.limit - entries.len()).ok();
            let page = call.clone().set_limit(limit).set_exclusive_start_key(start).send().await.done(QUERY)?;
            let entry = |mut fields: Fields| Some(Entry { key: fields.key()?, index: fields.index()? });
            entries.extend(page.items.into_iter().flatten().map(Fields).filter_map(entry));
            start = page.last_evaluated_key;
            if start.is_none() {
                break;
            }
        }
        Ok(entries)
    }
}
