//! Shortens the lists of a report that is too large to store or publish.

use super::{Details, Report};
use crate::text::json_size;

impl Report {
    /// Halves the largest list until the JSON fits `limit` bytes. The verdict and the counts stay whole.
    #[must_use]
    pub fn fitted(mut self, limit: usize) -> Self {
        while json_size(&self) > limit && self.details.halve_largest() {}
        self
    }
}

/// Drops the later half of a list, and says how many entries that was.
fn halve<T>(list: &mut Vec<T>) -> usize {
    list.drain(list.len() / 2..).count()
}

impl Details {
    /// Halves the list that takes the most bytes. Returns false when nothing is left to drop.
    fn halve_largest(&mut self) -> bool {
        type Halve = fn(&mut Details) -> usize;
        let places: usize = self.causes.iter().filter(|c| !c.also.is_empty()).map(|c| json_size(&c.also)).sum();
        // The root cause is dropped only when nothing else is left.
        let causes = if self.causes.len() == 1 { 3 } else { json_size(&self.causes) - places };
        let lists: [(&str, usize, Halve); 17] = [
            ("changes", json_size(&self.changes), |d| halve(&mut d.changes)),
            ("causes", causes, |d| halve(&mut d.causes)),
            ("places", places, |d| d.causes.iter_mut().map(|cause| halve(&mut cause.also)).sum()),
            ("findings", json_size(&self.findings), |d| halve(&mut d.findings)),
            ("commands", json_size(&self.commands), |d| halve(&mut d.commands)),
            ("failed_accounts", json_size(&self.failed_accounts), |d| halve(&mut d.failed_accounts)),
            ("members", json_size(&self.members), |d| halve(&mut d.members)),
            ("not_in_effect", json_size(&self.not_in_effect), |d| halve(&mut d.not_in_effect)),
            ("children", json_size(&self.children), |d| halve(&mut d.children)),
            ("warnings", json_size(&self.warnings), |d| halve(&mut d.warnings)),
            ("records", json_size(&self.records), |d| halve(&mut d.records)),
            ("mails", json_size(&self.mails), |d| halve(&mut d.mails)),
            ("redirects", json_size(&self.redirects), |d| halve(&mut d.redirects)),
            ("skipped", json_size(&self.skipped), |d| halve(&mut d.skipped)),
            ("output_keys", json_size(&self.output_keys), |d| halve(&mut d.output_keys)),
            ("outputs", json_size(&self.outputs), |d| {
                (0..d.outputs.len().div_ceil(2)).filter_map(|_| d.outputs.pop_last()).count()
            }),
            ("stack_instances_group", self.stack_instances_group.as_ref().map_or(0, json_size), |d| {
                d.stack_instances_group.as_mut().map_or(0, halve)
            }),
        ];
        let Some((name, _, halve)) = lists.into_iter().max_by_key(|(_, size, _)| *size) else { return false };
        let dropped = halve(self);
        self.omit(name, dropped as u64);
        dropped > 0
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kinds::Target;
    use crate::model::{Cause, Kind, Operation, Place, State, Time};

    #[test]
    fn a_huge_identifier_does_not_push_the_cause_out() {
        let resource = Target::parse(Kind::Request, "5b7e").unwrap().at(Place::unknown());
        let mut operation = Operation { state: State::Failed, ..Operation::default() };
        operation.details.identifier = Some("x".repeat(1_000_000));
        operation.details.causes.push(Cause::new("here", None, "the reason"));
        let report = Report::of(&resource, &operation, Time::EPOCH).fitted(Report::LIMIT);
        assert!(report.to_json().len() < Report::LIMIT && report.details.causes[0].message == "the reason");
    }

    #[test]
    fn a_cut_report_keeps_its_root_cause_and_says_what_it_lost() {
        let resource = Target::parse(Kind::Stack, "app").unwrap().at(Place::new("111122223333", "us-east-1").unwrap());
        let mut report = Report::without_operation(&resource, State::Failed, "failed", Time::EPOCH);
        report.details.causes = (0..500).map(|i| Cause::new(&i.to_string(), None, &"\u{1}".repeat(100))).collect();
        report.details.outputs = (0..200).map(|i| (i.to_string(), "x".repeat(1000))).collect();
        let cut = report.fitted(2000);
        assert!(cut.to_json().len() <= 2000);
        assert_eq!(cut.details.causes[0].place, "0");
        assert_eq!(cut.details.causes.len() as u64 + cut.details.omitted["causes"], 500);
        assert_eq!(cut.details.outputs.len() as u64 + cut.details.omitted["outputs"], 200);
    }
}
