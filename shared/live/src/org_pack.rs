//! Writes to an organization conformance pack.

use std::collections::BTreeMap;

use aws_sdk_config::types::ConformancePackInputParameter;
use deploywatch_aws::failure::Called;
use deploywatch_aws::retry::persist;
use deploywatch_core::{Fault, ReadError};

use crate::{Error, Live, RETRY_FOR};

#[derive(Clone, Debug, Default)]
pub struct OrgPack {
    pub name: String,
    /// The template. AWS reads back neither this nor the S3 URI.
    pub template_body: Option<String>,
    pub template_s3_uri: Option<String>,
    pub delivery_s3_bucket: Option<String>,
    pub delivery_s3_key_prefix: Option<String>,
    pub input_parameters: BTreeMap<String, String>,
    pub excluded_accounts: Vec<String>,
}

fn absent(code: &str, _: &str) -> bool {
    code == "NoSuchOrganizationConformancePackException"
}

fn busy(code: &str, _: &str) -> bool {
    code == "ResourceInUseException"
}

impl Live {
    pub async fn org_pack(&self, name: &str) -> Result<Option<OrgPack>, Error> {
        let call = aws_sdk_config::Client::new(&self.session.config).describe_organization_conformance_packs();
        let call = call.organization_conformance_pack_names(name);
        let found = persist(RETRY_FOR, || async {
            call.clone().send().await.unless("config:DescribeOrganizationConformancePacks", absent)
        })
        .await?;
        Ok(found.and_then(|found| found.organization_conformance_packs?.pop()).map(|pack| OrgPack {
            name: name.into(),
            delivery_s3_bucket: pack.delivery_s3_bucket.filter(|bucket| !bucket.is_empty()),
            delivery_s3_key_prefix: pack.delivery_s3_key_prefix.filter(|prefix| !prefix.is_empty()),
            input_parameters: pack
                .conformance_pack_input_parameters
                .into_iter()
                .flatten()
                .map(|p| (p.parameter_name, p.parameter_value))
                .collect(),
            excluded_accounts: pack.excluded_accounts.unwrap_or_default(),
            ..OrgPack::default()
        }))
    }

    /// Creates or updates the pack. Returns false if AWS refuses because an earlier operation is still running.
    pub async fn put_org_pack(&self, pack: &OrgPack) -> Result<bool, Error> {
        let parameter = |(name, value)| {
            ConformancePackInputParameter::builder().parameter_name(name).parameter_value(value).build().ok()
        };
        let call = aws_sdk_config::Client::new(&self.session.config)
            .put_organization_conformance_pack()
            .organization_conformance_pack_name(&pack.name)
            .set_template_body(pack.template_body.clone())
            .set_template_s3_uri(pack.template_s3_uri.clone())
            .set_delivery_s3_bucket(pack.delivery_s3_bucket.clone())
            .set_delivery_s3_key_prefix(pack.delivery_s3_key_prefix.clone())
            .set_conformance_pack_input_parameters(pack.input_parameters.iter().map(parameter).collect())
            .set_excluded_accounts(Some(pack.excluded_accounts.clone()));
        Ok(persist(RETRY_FOR, || async {
            let result = call.clone().send().await.unless("config:PutOrganizationConformancePack", busy);
            // AWS Config denies an organization's first Put until the access that it has just set up has propagated, so
            // that denial is retried.
            result.map_err(|error| match error.fault {
                Fault::OrganizationDenied => ReadError { fault: Fault::Transient, ..error },
                _ => error,
            })
        })
        .await?
        .is_some())
    }

    /// Deletes the pack. Returns false if AWS refuses because an earlier operation is still running.
    pub async fn delete_org_pack(&self, name: &str) -> Result<bool, Error> {
        let call = aws_sdk_config::Client::new(&self.session.config).delete_organization_conformance_pack();
        let delete = || async {
            let result = call.clone().organization_conformance_pack_name(name).send().await;
            let is_busy = result
                .as_ref()
                .is_err_and(|error| error.as_service_error().is_some_and(|error| error.is_resource_in_use_exception()));
            if is_busy {
                Ok(false)
            } else {
                result.unless("config:DeleteOrganizationConformancePack", absent).map(|_| true)
            }
        };
        Ok(persist(RETRY_FOR, delete).await?)
    }
}
