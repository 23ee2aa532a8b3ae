//! What the evaluator finds, with the explanations and the hints that it does not make itself.

use arcstr::ArcStr;
use hclvm_vm::diagnostic::{Diagnostic, renew_suggestions};
use hclvm_vm::stack;
use hclvm_vm::value::Value;

use super::lint;
use crate::report::{Condition, Report, Status};
use crate::runtime::run::{Evaluation, Run, Site};

impl Run {
    /// Evaluates every node, reports every condition, and says why each failure happened.
    /// If the program or the inputs have errors, reports only those.
    pub fn check(&mut self) -> Report {
        renew_suggestions();
        let mut report = self.evaluate();
        self.explain_report(&mut report);
        report
    }

    /// [`Run::check`], but an error in the program or the inputs stops only what depends on it.
    pub(super) fn check_despite_errors(&mut self) -> Report {
        renew_suggestions();
        let mut report = self.evaluate_despite_errors();
        self.explain_report(&mut report);
        report
    }

    /// Adds the explanations and the hints to a report of this run.
    pub(super) fn explain_report(&mut self, report: &mut Report) {
        self.annotate(report.conditions.iter_mut());
        self.annotate_diagnostics(&mut report.diagnostics);
        report.sources.share_data(self.sources());
        let mut silences = lint::Silences::new(self.sources());
        report.silence(|code, span| span.is_some_and(|span| silences.covers(code, span)));
    }

    /// Gives explanations to this run's errors, and adds the warnings that only tracing can find.
    pub(super) fn annotate_diagnostics(&mut self, diagnostics: &mut Vec<Diagnostic>) {
        self.explain_errors(diagnostics);
        diagnostics.extend(self.loss_warnings());
    }

    /// Gives explanations and lint hints to those of this run's conditions that failed or raised.
    pub(super) fn annotate<'a>(&mut self, conditions: impl Iterator<Item = &'a mut Condition>) {
        let mut unsound: Vec<_> = conditions.filter(|it| matches!(it.status, Status::Fail | Status::Error)).collect();
        self.explain_failures(unsound.iter_mut().map(|condition| &mut **condition));
        lint::add_hints(self.program(), unsound.into_iter());
    }

    /// Evaluates the text of an expression, and only those nodes that it needs.
    ///
    /// A binding hides whatever else has its name. The name may also be two names, such as `var.x`.
    pub fn eval(&mut self, site: &Site, text: &str, bindings: &[(ArcStr, Value)]) -> Evaluation {
        renew_suggestions();
        let (names, values): (Vec<_>, Vec<_>) = bindings.iter().cloned().unzip();
        let evaluate = || {
            let (expression, asks_for_type) = self.parse_entry(text)?;
            let query = self.prepare(site, &expression, &names)?;
            let stop = self.require(&query).err();
            let mut evaluation = Evaluation { asks_for_type, ..self.problems_behind(&query) };
            self.explain_failures(evaluation.failed.iter_mut());
            self.explain_errors(&mut evaluation.diagnostics);
            evaluation.diagnostics.extend(stop);
            if evaluation.diagnostics.is_empty() {
                match self.answer(&query, site, &values) {
                    Ok(value) => evaluation.value = Some(value),
                    Err(failure) => {
                        evaluation.diagnostics = failure.into_diagnostics();
                        self.explain_raised(site, &expression, bindings, &mut evaluation.diagnostics);
                    }
                }
            }
            Ok(evaluation)
        };
        stack::ensure(evaluate).unwrap_or_else(|diagnostics| Evaluation { diagnostics, ..Evaluation::default() })
    }
}
