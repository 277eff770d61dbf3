//! S3 buckets: the one for the functions' code, and the one that `selftest` makes.

use std::time::Duration;

use aws_sdk_s3::Client;
use aws_sdk_s3::presigning::PresigningConfig;
use aws_sdk_s3::types::CreateBucketConfiguration;
use deploywatch_aws::failure::Called;
use deploywatch_core::{Fault, Place, ReadError, Time};
use deploywatch_engine::Read;

use crate::code::{Code, Zip};
use crate::{Error, Site};

/// How long one attempt to upload a zip may take.
pub(crate) const UPLOAD_TIME: Duration = Duration::from_secs(600);

/// A bucket's name is global and can be guessed, so every call says which account must own it.
pub struct Bucket {
    client: Client,
    pub name: String,
    place: Place,
}

impl Site {
    pub fn bucket(&self, name: &str) -> Bucket {
        let client = Client::new(&self.session.with_attempt_timeout(UPLOAD_TIME).config);
        Bucket { client, name: name.into(), place: self.place.clone() }
    }

    /// Checks that the service's name can be part of a bucket's, which also holds an account and a region in 63
    /// characters.
    pub fn check_name(&self) -> Result<(), Error> {
        let is_valid = (3..=30).contains(&self.name.len())
            && self.name.starts_with(|c: char| c.is_ascii_lowercase())
            && !self.name.contains(|c: char| c.is_ascii_uppercase());
        let rule = "a service's name has 3 to 30 lower-case letters, digits and hyphens, and begins with a letter";
        is_valid.then_some(()).ok_or_else(|| Error::Input(rule.into()))
    }

    /// The name and the creation time of each of this region's buckets whose name begins with `prefix`.
    pub(crate) async fn buckets(&self, prefix: &str) -> Read<Vec<(String, Time)>> {
        let call = Client::new(&self.session.config).list_buckets().prefix(prefix).bucket_region(&self.place.region);
        let all = call.into_paginator().items().send().try_collect().await.read("s3:ListAllMyBuckets")?;
        Ok(all
            .into_iter()
            .filter_map(|bucket| Some((bucket.name?, deploywatch_aws::time(&bucket.creation_date?))))
            .collect())
    }

    /// The bucket for the service's code, and its keys if it exists. It is an error if the bucket holds objects and
    /// none of them is the service's code.
    pub async fn code_bucket(&self) -> Result<(Bucket, Option<Vec<String>>), Error> {
        let bucket = self.bucket(&format!("{}-{}-{}", self.name, self.place.account, self.place.region));
        let keys = bucket.keys().await?;
        match &keys {
            Some(keys) if !keys.is_empty() && !keys.iter().any(|key| Zip::is_key(key)) => {
                Err(self.foreign("bucket", &bucket.name))
            }
            _ => Ok((bucket, keys)),
        }
    }
}

impl Bucket {
    /// The keys of the bucket's objects, or `None` if there is no such bucket.
    pub(crate) async fn keys(&self) -> Read<Option<Vec<String>>> {
        let call = self.client.list_objects_v2().bucket(&self.name).expected_bucket_owner(&self.place.account);
        let pages = call
            .into_paginator()
            .send()
            .try_collect()
            .await
            .unless("s3:ListBucket", |code, _| code == "NoSuchBucket")?;
        Ok(pages
            .map(|pages| pages.into_iter().flat_map(|page| page.contents).flatten().filter_map(|o| o.key).collect()))
    }

    pub async fn create(&self) -> Read<()> {
        // S3 refuses a location constraint for us-east-1.
        let location = Some(self.place.region.as_str()).filter(|region| *region != "us-east-1");
        let location =
            location.map(|region| CreateBucketConfiguration::builder().location_constraint(region.into()).build());
        let call = self.client.create_bucket().bucket(&self.name).set_create_bucket_configuration(location);
        call.send().await.unless("s3:CreateBucket", |code, _| code == "BucketAlreadyOwnedByYou").map(drop)
    }

    pub(crate) async fn put(&self, key: &str, bytes: Vec<u8>) -> Read<()> {
        let call = self.client.put_object().bucket(&self.name).expected_bucket_owner(&self.place.account);
        call.key(key).body(bytes.into()).send().await.read("s3:PutObject").map(drop)
    }

    pub async fn upload(&self, code: &Code) -> Read<()> {
        for zip in &code.zips {
            self.put(&zip.key(), zip.bytes.clone()).await?;
        }
        Ok(())
    }

    /// An object's URL. The SDK gives the host name of each partition and endpoint only as part of a presigned request.
    pub(crate) async fn url(&self, key: &str) -> Read<String> {
        const ACTION: &str = "s3:GetObject";
        let expiry = PresigningConfig::expires_in(Duration::from_secs(1));
        let expiry = expiry.map_err(|error| ReadError::new(Fault::Refused, ACTION, &error.to_string()))?;
        let request = self.client.get_object().bucket(&self.name).key(key).presigned(expiry).await.read(ACTION)?;
        Ok(request.uri().split('?').next().unwrap_or_default().into())
    }

    /// Deletes these objects, and then the bucket. Returns `false` if the bucket stays, because it holds others.
    pub(crate) async fn delete(&self, keys: impl IntoIterator<Item = &String>) -> Read<bool> {
        let owner = &self.place.account;
        for key in keys {
            let call = self.client.delete_object().bucket(&self.name).expected_bucket_owner(owner).key(key);
            call.send().await.read("s3:DeleteObject")?;
        }
        let call = self.client.delete_bucket().bucket(&self.name).expected_bucket_owner(owner);
        Ok(call.send().await.unless("s3:DeleteBucket", |code, _| code == "BucketNotEmpty")?.is_some())
    }

    /// Deletes those of `keys` that are the service's code, and then the bucket. Returns `false` if the bucket stays.
    pub async fn delete_code(&self, keys: &[String]) -> Read<bool> {
        self.delete(keys.iter().filter(|key| Zip::is_key(key))).await
    }
}
