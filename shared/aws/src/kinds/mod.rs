//! Each kind's `Api` trait on the AWS SDK. A file turns the SDK's answers into the plain types that the judges take.

/// Gets the client of one SDK crate from a [`Clients`]. It is a macro because the SDK's builders share no trait.
macro_rules! client {
    ($clients:expr, $sdk:ident) => {
        $clients.client(|config| {
            let config = $sdk::config::Builder::from(config).interceptor(crate::answers::TellListener);
            let config = config.interceptor(crate::whole_answer::WholeAnswer);
            $sdk::Client::from_conf(config.build())
        })
    };
}

mod certificate;
mod codedeploy;
mod control_tower;
mod ecs_service;
mod instance_refresh;
mod org_pack;
mod org_rule;
mod organization;
mod pack;
mod provisioned_product;
mod request;
mod stack;
mod stack_set;

use aws_smithy_types::DateTime;
use deploywatch_core::Time;
use deploywatch_core::kinds::Page;

/// `None` for an empty string. The SDK reads some absent fields as empty ones.
fn filled(text: Option<String>) -> Option<String> {
    text.filter(|text| !text.is_empty())
}

fn at(moment: Option<DateTime>) -> Option<Time> {
    moment.as_ref().map(crate::time)
}

/// An SDK enum's string. The SDK keeps it even for values that it does not know.
fn raw(value: Option<impl AsRef<str>>) -> Option<String> {
    filled(value.map(|value| value.as_ref().into()))
}

fn page<T, U>(items: Option<Vec<T>>, next: Option<String>, convert: impl FnMut(T) -> U) -> Page<U> {
    Page { items: items.into_iter().flatten().map(convert).collect(), next: filled(next) }
}

/// Fails unless `vocabulary` lists every one of `values`, which are the statuses that the SDK knows.
#[cfg(test)]
#[track_caller]
fn assert_lists(vocabulary: &deploywatch_core::status::Vocabulary, values: &[&str]) {
    let unknown: Vec<_> = values.iter().filter(|value| vocabulary.find(value).is_none()).collect();
    assert!(unknown.is_empty(), "{}: {unknown:?}", vocabulary.title);
}
