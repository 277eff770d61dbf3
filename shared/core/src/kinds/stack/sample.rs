//! The sample that `deploywatch signal test` sends: the failure of a stack that does not exist.

use serde::{Deserialize, Serialize};

use crate::model::{Cause, Kind, Labels, Operation, Place, Report, Resource, State, Time, Verb};

/// The request of `deploywatch signal test`. The service writes the signal itself, so a client cannot forge one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sample {
    /// An id that the client chose, so that a repeated request sends no second sample.
    pub id: String,
    /// The account and region that the sample names.
    pub place: Place,
    /// The sample's labels, with which subscribers' filters can be tested.
    pub labels: Labels,
}

impl Sample {
    /// The stack that the sample is about. It need not exist.
    pub fn resource(&self) -> Resource {
        Resource { place: self.place.clone(), kind: Kind::Stack, name: "deploywatch-signal-test".into() }
    }

    /// The sample signal. It is always a failure, so that no pipeline can pass on it.
    pub fn report(&self, now: Time) -> Report {
        let mut operation = Operation {
            key: self.id.clone(),
            verb: Verb::Update,
            state: State::Failed,
            summary: "TEST: this is a sample from deploywatch signal test, and nothing was deployed".into(),
            began: now,
            ..Operation::default()
        };
        let cause = Cause::new("SampleResource", None, "AWS's reason for a real failure would stand here");
        operation.details.causes.push(Cause { remedy: Some("Nothing needs to be done".into()), ..cause });
        let report = Report::of(&self.resource(), &operation, now);
        Report { labels: self.labels.clone(), console_url: None, test: true, ..report }
    }
}
