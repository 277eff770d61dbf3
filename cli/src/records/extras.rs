//! What the certificate flags add to `wait` and `status`.

use deploywatch_core::Warning;
use deploywatch_core::waiter::Question;

use crate::args::{Certificates, Global, RecordFormat};
use crate::records::dns::Dns;
use crate::verdict::Verdict;
use crate::view::View;
use crate::{output, records};

pub struct Extras {
    dns: Option<Dns>,
    format: Option<RecordFormat>,
}

impl Extras {
    pub fn new(global: &Global, flags: &Certificates, questions: &[Question]) -> Result<Self, String> {
        let has_certificate = questions
            .iter()
            .any(|question| question.parse_target().is_ok_and(|target| target.kind.rules().has_records));
        if (flags.check_dns || flags.records.is_some()) && !has_certificate {
            return Err("--records and --check-dns are for certificates".into());
        } else if flags.records.is_some() && global.json {
            return Err("give --records or --json, not both".into());
        }
        Ok(Self {
            dns: flags.check_dns.then(|| Dns::new(flags.resolver.as_deref())).transpose()?,
            format: flags.records,
        })
    }

    /// Checks DNS while `waiting` runs, and once more at its end. Problems are only warnings, because ACM decides.
    pub async fn around(&self, view: &View, waiting: impl Future<Output = Verdict>) -> Verdict {
        let Some(dns) = &self.dns else { return waiting.await };
        let mut verdict = tokio::select! {
            verdict = waiting => verdict,
            never = dns.monitor(view) => never,
        };
        for answer in verdict.answers.iter_mut().filter(|_| verdict.signal.is_none()) {
            let problems = dns.problems(&answer.report).await;
            problems.into_iter().for_each(|problem| answer.report.details.warn(Warning::Dns(problem)));
        }
        verdict
    }

    /// Prints the result. With `--records`, standard output gets only the records.
    pub fn deliver(&self, verdict: &Verdict, json: bool, combined: bool) -> u8 {
        let Some(format) = self.format else { return verdict.deliver(json, combined) };
        output::notes(&verdict.lines(combined));
        records::print(verdict.answers.iter().map(|answer| &answer.report), format);
        verdict.code()
    }
}
