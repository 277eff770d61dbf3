//! What other runs of `selftest` have left in the account.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use deploywatch_aws::Connection;
use deploywatch_core::describe_duration;
use deploywatch_install::Site;
use deploywatch_install::samples::Samples;

/// No test runs for this long.
const LONGEST_TEST: Duration = Duration::from_secs(30 * 60);

/// The resources of one other test.
pub struct Leftovers {
    samples: Samples,
    age: Duration,
}

/// A caller who may not list buckets finds none.
pub async fn find(site: &Site, connection: &Arc<Connection>) -> Vec<Leftovers> {
    let found = Samples::of_other_tests(site, connection).await.unwrap_or_default();
    found.into_iter().map(|(samples, age)| Leftovers { samples, age }).collect()
}

impl Leftovers {
    pub fn may_be_in_use(&self) -> bool {
        self.age < LONGEST_TEST
    }

    /// Returns a line about what was removed, or about what is left.
    pub async fn remove(&self) -> Result<String, String> {
        let left = self.samples.remove().await;
        if left.is_empty() {
            Ok(format!("what was left of {} is removed", self.samples.name))
        } else {
            Err(left.join("; "))
        }
    }
}

impl fmt::Display for Leftovers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, age) = (&self.samples.name, describe_duration(self.age));
        write!(f, "the resources named {name}, of a selftest that began {age} ago and has not cleaned up")
    }
}
