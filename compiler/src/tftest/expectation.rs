//! Holds the outcomes of a module's rules against a run's `expect_failures`.

use std::cell::LazyCell;

use hclvm_vm::diagnostic::Diagnostic;

use super::RunOutcome;
use super::file::RunBlock;
use super::reference::Address;
use crate::report::{Condition, ConditionKind, Status};
use crate::run::Phase;
use crate::{Program, Run, lint};

/// The errors for entries that name nothing which could have a rule.
pub(super) fn unfit(run: &RunBlock) -> impl Iterator<Item = Diagnostic> {
    let can_fail = |address: &Address| match address.names[0].as_str() {
        "var" | "output" | "check" => address.names.len() == 2,
        "module" => false,
        _ => address.kind().is_some(),
    };
    run.expected.iter().filter(move |address| !can_fail(address)).map(|address| {
        let detail = "Only a variable, output, resource or check of the module under test can be expected to fail.";
        Diagnostic::error("Invalid `expect_failures` reference", detail).at(address.span)
    })
}

/// Marks the rules that wait only for the ids of new resources. Terraform leaves those for the apply.
pub(super) fn defer(conditions: &mut [Condition], walked: &Run) {
    let ids = LazyCell::new(|| walked.unborn_ids());
    for condition in conditions.iter_mut().filter(|it| !it.waiting_for.is_empty() && it.kind != ConditionKind::Assert) {
        condition.waits_for_apply |= condition.waiting_for.iter().all(|address| ids.contains(address));
    }
}

/// Judges the plan that comes before an apply. Any failure there ends the run, even one that is expected.
pub(super) fn judge_plan(run: &RunBlock, conditions: Vec<Condition>, outcome: &mut RunOutcome) {
    for mut condition in conditions.into_iter().filter(|it| it.status == Status::Fail && !it.advisory) {
        if let Some(address) = run.expected.iter().find(|address| address.covers(&condition.address)) {
            let detail = format!("{} fails in the plan, so there is nothing to apply.", address.text);
            let error = Diagnostic::error("Expected failure while planning", detail).at(address.span);
            outcome.unmet.push(error.hint("Add `command = plan` to this run.".to_owned()));
        }
        condition.advisory = false;
        outcome.failures.push(condition);
        outcome.worsen(Status::Error);
    }
}

/// Judges the run's own command.
pub(super) fn judge(program: &Program, run: &RunBlock, conditions: Vec<Condition>, outcome: &mut RunOutcome) {
    for address in run.expected.iter().filter(|_| outcome.errors.is_empty()) {
        outcome.unmet.extend(missing(program, address, &conditions));
    }
    if !outcome.unmet.is_empty() {
        outcome.worsen(if run.command == Phase::Plan { Status::Error } else { Status::Fail });
    }
    let has_failed =
        |address: &Address| conditions.iter().any(|it| it.status == Status::Fail && address.covers(&it.address));
    let settled: Vec<&Address> = run.expected.iter().filter(|address| has_failed(address)).collect();
    for mut condition in conditions {
        let is_expected = run.expected.iter().any(|address| address.covers(&condition.address));
        match condition.status {
            Status::Fail if is_expected => outcome.expected.push(condition),
            Status::Fail => {
                condition.advisory = false;
                outcome.failures.push(condition);
                outcome.worsen(Status::Error);
            }
            // Another of its rules has failed as expected, so this one may do as it likes.
            Status::Unknown if settled.iter().any(|address| address.covers(&condition.address)) => {}
            Status::Unknown if !condition.waits_for_apply => outcome.wait_for(condition.waiting_for),
            Status::Unknown if condition.kind == ConditionKind::Assert && !is_expected => {
                let detail =
                    format!("{} cannot be decided in a plan, and a test counts that as a failure.", condition.address);
                outcome
                    .raise([Diagnostic::error("Check block assertion known after apply", detail).at(condition.span)]);
            }
            Status::Unknown | Status::Pass | Status::Error | Status::Skipped => {}
        }
    }
}

/// The error for an expected failure that certainly did not happen.
fn missing(program: &Program, address: &Address, conditions: &[Condition]) -> Option<Diagnostic> {
    // A block whose instances are not known has one entry, with no key.
    let block = address.block();
    let own: Vec<_> = conditions.iter().filter(|it| address.covers(&it.address) || it.address == block).collect();
    let may_fail = |it: &&Condition| match it.status {
        Status::Unknown => !it.waits_for_apply || it.kind == ConditionKind::Assert,
        status => status == Status::Fail,
    };
    if own.iter().any(may_fail) {
        return None;
    }
    let has = |status| own.iter().any(|condition| condition.status == status);
    let cause = match own.len() {
        0 => "no such instance has a rule",
        _ if has(Status::Skipped) => "something that it depends on failed first",
        _ if has(Status::Unknown) => "it cannot be decided until apply",
        1 => "its rule holds",
        _ => "its rules hold",
    };
    let error = Diagnostic::error("Missing expected failure", format!("{} did not fail: {cause}.", address.text));
    let held = own.iter().filter(|it| it.status == Status::Pass && it.address == own[0].address);
    let mut held: Vec<Condition> = held.map(|&condition| condition.clone()).collect();
    // A lint often knows why a rule cannot fail.
    lint::add_hints(program, held.iter_mut());
    let hint = held.iter().flat_map(|it| &it.hints).next().map(|found| format!("{}. {}", found.summary, found.detail));
    Some(held.iter().fold(error.at(address.span).hint(hint), |error, it| error.label(it.span, "this is true")))
}
