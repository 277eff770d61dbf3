//! The read calls of one look at a provisioned product, and of the listing for discovery.

use std::collections::BTreeMap;

use super::judge::{self, Product, Record};
use super::{explain, is_id, records};
use crate::kinds::{Page, Presence, Read, Reader, Scope, Seen, Sighting};
use crate::model::{Operation, SKEW, State, Time, Verb, Warning, pace};

pub async fn read(reader: &Reader<'_>, target: &str, scope: &Scope) -> Read<Seen> {
    let api = reader.apis.provisioned_product();
    let product = reader.call(|| api.product(target)).await?;
    let mut reach = scope.reaches();
    for id in &scope.names {
        let named = describe(reader, id).await?.filter(|record| record.is_about(target));
        reach = reach.into_iter().chain(named.map(|record| record.created)).min();
    }
    let mut records = match &product {
        Some(product) if reach.is_none_or(|reach| reach > product.created + SKEW) => {
            own_records(reader, product, reach, scope).await?
        }
        // A product that had the name earlier can be found only among the records of the whole account.
        _ => records::of_account(reader, reach.unwrap_or(Time::MAX), |record| record.is_about(target)).await?,
    };

    let mut seen = Seen { has_existed: !records.is_empty() || is_id(target), ..Seen::default() };
    let last = product.as_ref().and_then(|product| product.last_record.as_ref());
    if let Some(id) = last.filter(|id| records.iter().all(|record| record.id != **id)) {
        // A list that lacks a new record may lack others before it too, so that record cannot simply be added.
        match describe(reader, id).await?.filter(|record| reader.now.since(record.created) >= pace::STALENESS) {
            Some(record) => records.insert(records.partition_point(|newer| newer.created > record.created), record),
            None => seen.lagging = Some("the product names a record that ListRecordHistory does not show yet".into()),
        }
    }
    let is_deployment = |record: &&Record| {
        record.verb().is_some() || Some(&record.id) == last || scope.followed.contains_key(&record.id)
    };
    let history: Vec<Operation> =
        records.iter().rev().filter(is_deployment).map(|record| judge::operation(record, product.as_ref())).collect();
    match product.filter(|product| !history.last().is_some_and(|latest| has_terminated(latest, product))) {
        Some(product) => seen.standing = judge::standing(&product, history.last()),
        None => seen.presence = Presence::Absent,
    }
    seen.operations = scope.keep_wanted(history);
    for operation in seen.operations.iter_mut().filter(|op| op.state == State::Succeeded && op.verb != Verb::Delete) {
        add_outputs(reader, operation).await?;
    }
    for Operation { key, details, .. } in seen.operations.iter_mut().filter(|op| op.state == State::Failed) {
        if let Some(record) = records.iter().find(|record| record.id == *key && !record.errors.is_empty()) {
            let found = explain::of_record(reader, record, &record.product_name).await;
            details.causes = found.causes;
            details.warn_of(&found.warnings);
        }
    }
    Ok(seen)
}

fn has_terminated(operation: &Operation, product: &Product) -> bool {
    operation.is_successful_delete() && operation.details.identifier.as_ref() == Some(&product.id)
}

async fn describe(reader: &Reader<'_>, id: &str) -> Read<Option<Record>> {
    let api = reader.apis.provisioned_product();
    Ok(reader.call(|| api.record(id, None)).await?.map(|(record, _)| record))
}

/// The product's records, the newest first, back to its last deployment before `reach`.
async fn own_records(reader: &Reader<'_>, product: &Product, reach: Option<Time>, scope: &Scope) -> Read<Vec<Record>> {
    let (api, mut records) = (reader.apis.provisioned_product(), Vec::<Record>::new());
    let take = |page: Vec<Record>| {
        records.extend(page);
        let deployments = || records.iter().filter(|record| record.verb().is_some());
        deployments().any(|record| reach.is_none_or(|reach| record.created < reach))
            && (!scope.last_failure || deployments().any(|record| record.state() == State::Failed))
    };
    reader.pages(|token| api.records(Some(&product.id), token), take).await?;
    Ok(records)
}

/// A record's outputs, or `None` unless `DescribeRecord` says that it has succeeded.
pub async fn outputs(reader: &Reader<'_>, id: &str) -> Read<Option<BTreeMap<String, String>>> {
    let api = reader.apis.provisioned_product();
    let page = |token: Option<String>| async move {
        let current = api.record(id, token).await?.filter(|(record, _)| record.state() == State::Succeeded);
        let next = current.as_ref().and_then(|(_, outputs)| outputs.next.clone());
        Ok(Page { items: vec![current.map(|(_, outputs)| outputs.items)], next })
    };
    let pages: Option<Vec<_>> = reader.all(page).await?.into_iter().collect();
    Ok(pages.map(|pages| pages.into_iter().flatten().collect()))
}

/// A pipeline may need the outputs, such as a new account's id, so the success waits while their read may yet work.
async fn add_outputs(reader: &Reader<'_>, operation: &mut Operation) -> Read<()> {
    match outputs(reader, &operation.key).await {
        Ok(Some(outputs)) => operation.details.outputs = outputs,
        Ok(None) => operation.dispute("the record is listed as succeeded, but DescribeRecord does not say so".into()),
        Err(error) if error.fault.is_temporary() => return Err(error),
        Err(error) => operation.details.warn(Warning::left_out("the outputs", error.in_short())),
    }
    Ok(())
}

/// The products that have recent records, each with the time of its newest.
pub async fn discover(reader: &Reader<'_>, from: Time) -> Read<Vec<Sighting>> {
    let records = records::of_account(reader, from, |_| true).await?;
    let newest: BTreeMap<String, Time> = records.into_iter().rev().map(|r| (r.product_name, r.created)).collect();
    Ok(newest.into_iter().map(|(name, at)| Sighting { name, at, deleting: false }).collect())
}
