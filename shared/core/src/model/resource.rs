//! What is watched, and where it is.

use std::fmt;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::Kind;
use crate::text::{self, quote};

/// A target that cannot name anything in AWS.
#[derive(Debug, thiserror::Error)]
pub enum InvalidTarget {
    /// The text that is not a kind, and a suggestion.
    #[error("{0} is not a kind{1}; the kinds are {kinds}", kinds = text::list(&Kind::ALL.map(Kind::as_str), "and"))]
    Kind(String, String),
    /// A name that this kind does not allow.
    #[error("{1} is not the name or ARN of a {0}")]
    Name(Kind, String),
    /// Text that is not a certificate's ARN.
    #[error("{0} is not a certificate's ARN, which is the only name that a certificate has")]
    Certificate(String),
    /// Text that does not have the form of this kind's targets, and a description of that form.
    #[error("{1} is not a target of the kind {0}: give {2}")]
    Form(Kind, String, &'static str),
    /// Text that is not an account id.
    #[error("{0} is not an account id, which has 12 digits")]
    Account(String),
    /// Text that is not a region.
    #[error("{0} is not a region")]
    Region(String),
}

/// The parts of an ARN.
#[derive(Debug)]
pub struct Arn<'a> {
    /// The partition, such as `aws`.
    pub partition: &'a str,
    /// The service, such as `cloudformation`.
    pub service: &'a str,
    pub region: &'a str,
    pub account: &'a str,
    /// Everything after the account id.
    pub resource: &'a str,
}

impl<'a> Arn<'a> {
    /// Splits an ARN. Returns `None` if `text` is not one.
    pub fn parse(text: &'a str) -> Option<Self> {
        let mut parts = text.strip_prefix("arn:")?.splitn(5, ':');
        Some(Self {
            partition: parts.next()?,
            service: parts.next()?,
            region: parts.next()?,
            account: parts.next()?,
            resource: parts.next()?,
        })
    }
}

/// An account and a region.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Place {
    pub account: String,
    pub region: String,
}

impl Place {
    /// Checks an account id and a region.
    pub fn new(account: &str, region: &str) -> Result<Self, InvalidTarget> {
        Ok(Self { account: Self::account(account)?, region: Self::region(region)? })
    }

    /// A placeholder, for checking a question before the caller's account and region are known.
    pub fn unknown() -> Self {
        Self { account: "0".repeat(12), region: "us-east-1".into() }
    }

    /// The AWS partition that the region is in, such as `aws-cn`.
    pub fn partition(&self) -> &'static str {
        let prefixes = [
            ("cn-", "aws-cn"),
            ("us-gov-", "aws-us-gov"),
            ("us-iso-", "aws-iso"),
            ("us-isob-", "aws-iso-b"),
            ("eu-isoe-", "aws-iso-e"),
            ("us-isof-", "aws-iso-f"),
            ("eusc-", "aws-eusc"),
        ];
        prefixes.into_iter().find(|(prefix, _)| self.region.starts_with(prefix)).map_or("aws", |(_, name)| name)
    }

    /// The domain of AWS's endpoints in the region's partition, which templates know as `AWS::URLSuffix`.
    pub fn url_suffix(&self) -> &'static str {
        match self.partition() {
            "aws-cn" => "amazonaws.com.cn",
            "aws-eusc" => "amazonaws.eu",
            "aws-iso" => "c2s.ic.gov",
            "aws-iso-b" => "sc2s.sgov.gov",
            "aws-iso-e" => "cloud.adc-e.uk",
            "aws-iso-f" => "csp.hci.ic.gov",
            _ => "amazonaws.com",
        }
    }

    /// Checks an account id.
    pub fn account(text: &str) -> Result<String, InvalidTarget> {
        let valid = text.len() == 12 && text.bytes().all(|b| b.is_ascii_digit());
        valid.then(|| text.into()).ok_or_else(|| InvalidTarget::Account(quote(text)))
    }

    /// Checks that a region has the form `^[a-z]{2,4}(-[a-z]+)+-[0-9]+$`.
    ///
    /// A region becomes part of a host name. A looser rule would accept `s3-us-west-2`, and signed calls would then go
    /// to an S3 bucket that anybody can own. There is no list of regions, so that a new one needs no release.
    pub fn region(text: &str) -> Result<String, InvalidTarget> {
        let is_word = |part: &&str| !part.is_empty() && part.bytes().all(|b| b.is_ascii_lowercase());
        let valid = text.len() <= 32
            && matches!(text.split('-').collect::<Vec<_>>().as_slice(), [area, words @ .., number]
                if is_word(area) && (2..=4).contains(&area.len())
                    && !words.is_empty() && words.iter().all(is_word)
                    && !number.is_empty() && number.bytes().all(|b| b.is_ascii_digit()));
        valid.then(|| text.into()).ok_or_else(|| InvalidTarget::Region(quote(text)))
    }
}

/// One watched resource. It has one schedule of looks, however many waiters it has.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Resource {
    /// Its account and region.
    #[serde(flatten)]
    pub place: Place,
    pub kind: Kind,
    /// Its name. For a certificate this is the ARN, and for a request the token.
    pub name: String,
}

impl Resource {
    /// The id of the deployment whose operation has this key. It is the same in process and in the service.
    pub fn deployment_id(&self, key: &str) -> String {
        Sha256::digest(format!("{self}\n{key}")).iter().take(16).map(|byte| format!("{byte:02x}")).collect()
    }
}

impl fmt::Display for Resource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}/{}/{}", self.place.account, self.place.region, self.kind, self.name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_region_cannot_be_the_host_name_of_another_service() {
        for region in ["us-east-1", "us-gov-west-1", "eusc-de-east-1", "ap-southeast-12", "us-isob-east-1"] {
            assert!(Place::region(region).is_ok(), "{region}");
        }
        for region in ["s3-us-west-2", "s3-external-1", "s3-website-us-east-1", "us-1", "us--1", "us-east-", "u-east-1"]
        {
            assert!(Place::region(region).is_err(), "{region}");
        }
    }
}
