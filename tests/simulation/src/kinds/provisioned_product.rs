//! Service Catalog's provisioned products.

use async_trait::async_trait;
use deploywatch_core::kinds::provisioned_product::{self, Instance, Product, Record};
use deploywatch_core::{Kind, Time, Verb};
use deploywatch_engine::{Page, Read};
use serde_json::{Value, json};

use super::{Delete, Facts, History, Model, Selection};
use crate::world::{Children, Deploy, Scene, View, account, page_of};

const PAGE: usize = 20;

pub struct Products;

impl Model for Products {
    fn facts(&self) -> Facts {
        Facts {
            reason: "The parent organizational unit is not enrolled",
            evidence: &[
                "DescribeProvisionedProduct",
                "ListRecordHistory",
                "DescribeRecord",
                "ListStackInstancesForProvisionedProduct",
            ],
            extras: &["ScanProvisionedProducts"],
            history: History::Kept,
            selection: Selection::ByTimeOrId,
            delete: Delete::RemovesTarget,
            ..Facts::USUAL
        }
    }

    fn events(&self, deploy: &Deploy) -> Vec<(Time, Value)> {
        let detail = json!({"provisionedProductName": deploy.resource.name, "recordId": deploy.operation_id()});
        vec![deploy.call("servicecatalog", call_and_type(deploy).0, Value::Null, json!({"recordDetail": detail}))]
    }

    fn operation_id(&self, deploy: &Deploy) -> String {
        format!("rec-{:013}", deploy.serial)
    }
}

/// The call that begins the deploy, and its `RecordType`.
fn call_and_type(deploy: &Deploy) -> (&'static str, &'static str) {
    match deploy.verb {
        Verb::Create => ("ProvisionProduct", "PROVISION_PRODUCT"),
        Verb::Delete => ("TerminateProvisionedProduct", "TERMINATE_PROVISIONED_PRODUCT"),
        _ => ("UpdateProvisionedProduct", "UPDATE_PROVISIONED_PRODUCT"),
    }
}

impl Deploy {
    pub fn product_id(&self) -> String {
        let (resource_type, id) = &self.subject;
        if resource_type == provisioned_product::PRODUCT_TYPE {
            id.clone()
        } else {
            format!("pp-{:013}", self.incarnation)
        }
    }
}

fn record(whole: &Deploy, at: Time) -> Record {
    let deploy = &whole.own();
    let status = match (deploy.is_over(at), deploy.fails()) {
        (true, false) => "SUCCEEDED",
        (true, true) => "FAILED",
        (false, true) if at >= deploy.after(70) => "IN_PROGRESS_IN_ERROR",
        _ if deploy.has_extra_phase() && at < deploy.after(20) => "CREATED",
        _ => "IN_PROGRESS",
    };
    Record {
        artifact: Some(format!("pa-{}", deploy.serial)),
        id: deploy.operation_id(),
        product_id: deploy.product_id(),
        product_name: deploy.resource.name.clone(),
        is_of_stack_set: whole.children == Children::Accounts,
        record_type: call_and_type(deploy).1.into(),
        status: status.into(),
        created: deploy.began,
        updated: Some(if deploy.is_over(at) { deploy.ended() } else { deploy.began }),
        errors: (status == "FAILED").then(|| (None, deploy.reason.clone())).into_iter().collect(),
    }
}

/// In some variants a service action runs during the deploy. It succeeds, and is no deployment.
fn service_action(deploy: &Deploy, at: Time) -> Option<Record> {
    (deploy.variant % 5 == 1 && at >= deploy.after(50)).then(|| Record {
        id: format!("{}a", deploy.operation_id()),
        record_type: "EXECUTE_PROVISIONED_PRODUCT_SERVICE_ACTION".into(),
        status: "SUCCEEDED".into(),
        created: deploy.after(50),
        errors: Vec::new(),
        ..record(deploy, at)
    })
}

fn product(living: &[Deploy], at: Time) -> Option<Product> {
    let (first, last) = living.first().zip(living.last())?;
    let status = match (record(last, at).status.as_str(), last.verb) {
        ("SUCCEEDED", _) => "AVAILABLE",
        ("FAILED", Verb::Update) => "TAINTED",
        ("FAILED", _) => "ERROR",
        ("CREATED", Verb::Create) => "PLAN_IN_PROGRESS",
        _ => "UNDER_CHANGE",
    };
    Some(Product {
        id: last.product_id(),
        name: last.resource.name.clone(),
        status: status.into(),
        message: None,
        created: first.began,
        last_record: Some(last.operation_id()),
    })
}

fn instance(deploy: &Deploy, index: u32, at: Time) -> Instance {
    let own = deploy.instance(index, at);
    let status = match own.status.as_str() {
        "SUCCEEDED" => "CURRENT",
        "FAILED" if deploy.has_extra_phase() => "INOPERABLE",
        _ => "OUTDATED",
    };
    Instance { account: own.account, region: own.region, status: status.into() }
}

impl Scene<'_> {
    fn products(&self) -> impl Iterator<Item = Product> {
        self.all(Kind::ProvisionedProduct, None).into_iter().filter_map(|living| product(living, self.at))
    }

    /// Every record of the account, the newest first.
    fn product_records(&self) -> Vec<Record> {
        let resources = self.world.resources(self.place, Kind::ProvisionedProduct);
        let deploys = resources.flat_map(|resource| self.world.history(resource, self.at));
        let mut records: Vec<Record> =
            deploys.flat_map(|each| [Some(record(each, self.at)), service_action(each, self.at)]).flatten().collect();
        records.sort_by_key(|record| std::cmp::Reverse(record.created));
        records
    }
}

#[async_trait]
impl provisioned_product::Api for View {
    async fn product(&self, target: &str) -> Read<Option<Product>> {
        let describe = |s: &Scene<'_>| s.products().find(|each| each.name == target || each.id == target);
        let found = self.see("DescribeProvisionedProduct", true, describe).await?;
        self.served(&provisioned_product::PRODUCT, found.iter().map(|product| &product.status));
        Ok(found)
    }

    async fn product_names(&self, token: Option<String>) -> Read<Page<String>> {
        let names = |s: &Scene<'_>| s.products().map(|product| product.name).collect::<Vec<_>>();
        self.see("ScanProvisionedProducts", true, |s| page_of(&names(s), PAGE, token.as_deref())).await
    }

    async fn records(&self, product: Option<&str>, token: Option<String>) -> Read<Page<Record>> {
        let list = |s: &Scene<'_>| {
            let mut records = s.product_records();
            records.retain(|record| product.is_none_or(|id| record.product_id == id));
            page_of(&records, PAGE, token.as_deref())
        };
        let page = self.see("ListRecordHistory", true, list).await?;
        self.served(&provisioned_product::RECORD, page.items.iter().map(|record| &record.status));
        Ok(page)
    }

    async fn record(&self, id: &str, token: Option<String>) -> Read<Option<(Record, Page<(String, String)>)>> {
        let describe = |s: &Scene<'_>| {
            let record = s.product_records().into_iter().find(|record| record.id == id)?;
            let outputs = (record.status == "SUCCEEDED").then(|| ("AccountId".to_owned(), account(0)));
            Some((record, page_of(outputs.as_slice(), PAGE, token.as_deref())))
        };
        self.see("DescribeRecord", true, describe).await
    }

    async fn instances(&self, product: &str, token: Option<String>) -> Read<Page<Instance>> {
        let list = |s: &Scene<'_>| {
            let latest = s.all(Kind::ProvisionedProduct, None).into_iter().filter_map(<[Deploy]>::last);
            let own = latest.filter(|last| last.product_id() == product && last.children == Children::Accounts);
            let all = own.flat_map(|last| (0..last.size).map(|index| instance(last, index, s.at)));
            page_of(&all.collect::<Vec<_>>(), PAGE, token.as_deref())
        };
        let page = self.see("ListStackInstancesForProvisionedProduct", true, list).await?;
        self.served(&provisioned_product::PRODUCT_INSTANCE, page.items.iter().map(|instance| &instance.status));
        Ok(page)
    }
}
