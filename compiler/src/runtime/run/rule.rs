//! Conditions and their messages.
//!
//! The message is evaluated even when the condition holds. A validation is judged first, and its message
//! matters only if it fails. Any other rule is not judged at all unless its message is usable.

use hclvm_vm::diagnostic::{Code, Diagnostic, Severity};
use hclvm_vm::semantics::Feature;
use hclvm_vm::types::{Type, convert};
use hclvm_vm::value::{Marks, Origins, Value, Wait};

use super::Site;
use super::evaluator::Evaluator;
use super::expansion::waits_for_apply;
use super::state::{Pass, Presence};
use crate::address::InstanceKey;
use crate::config::{ConditionKind, Item, Rule};
use crate::report::{Condition, Status, SubjectId};

impl Evaluator<'_> {
    /// Checks every rule, and tells whether none failed or raised.
    pub(super) fn rules(&mut self, rules: &[Rule], site: &Site) -> bool {
        let mut all_hold = true;
        for (position, rule) in rules.iter().enumerate() {
            let Some(condition) = self.rule(rule, site) else {
                self.pass(rule, site);
                continue;
            };
            let is_last = matches!(condition.status, Status::Fail | Status::Error)
                && rule.kind == ConditionKind::Validation
                && self.module.engine.has(Feature::FirstFailureOnly);
            all_hold &= !matches!(condition.status, Status::Fail | Status::Error);
            self.findings.conditions.push(condition);
            if is_last {
                self.skip(&rules[position + 1..], site);
                break;
            }
        }
        all_hold
    }

    fn pass(&mut self, rule: &Rule, site: &Site) {
        let rule = self.module.rules(self.node.item).element_offset(rule).expect("a node checks its own rules") as u32;
        let (key, position) = (site.key.as_ref().and_then(InstanceKey::new), self.findings.conditions.len() as u32);
        self.findings.passes.push(Pass { rule, instance: site.instance, key, position });
    }

    /// Records rules that are not evaluated, because something before them failed.
    pub(super) fn skip(&mut self, rules: &[Rule], site: &Site) {
        self.record_all(rules, site, Status::Skipped, &Origins::default());
    }

    fn record_all(&mut self, rules: &[Rule], site: &Site, status: Status, origins: &Origins) {
        for rule in rules {
            let condition = self.entry(rule, site, status, origins);
            self.findings.conditions.push(condition);
        }
    }

    /// Records a block whose instances wait for `origins`.
    pub(super) fn undecided(&mut self, site: &Site, origins: &Origins) {
        self.findings.is_open = true;
        let repetition = self.module.repetition(self.node.item).expression();
        let is_own = matches!(self.reader.state.instance(site.instance).presence, Presence::Live);
        if let Some(repetition) =
            repetition.filter(|_| is_own && origins.as_slice().iter().any(|it| it.wait != Wait::Offline))
        {
            let condition =
                Condition::new(ConditionKind::Instances, self.address(site), Status::Unknown, repetition.span());
            let waiting_for = origins.as_slice().iter().map(|origin| origin.address.to_string()).collect();
            self.findings.conditions.push(Condition { waiting_for, ..condition });
        }
        self.record_all(self.module.rules(self.node.item), site, Status::Unknown, origins);
        if let Item::Call(call) = self.node.item {
            self.undecided_call(call, site, origins);
        }
    }

    fn entry(&self, rule: &Rule, site: &Site, status: Status, origins: &Origins) -> Condition {
        let mut condition = Condition::of_rule(rule, self.address(site), status);
        condition.waiting_for = origins.as_slice().iter().map(|origin| origin.address.to_string()).collect();
        condition.waiting_for.sort();
        condition.waiting_for.dedup();
        condition.waits_for_apply = origins.all_wait_for_apply();
        condition
    }

    /// What came of a rule, unless it passed.
    fn rule(&mut self, rule: &Rule, site: &Site) -> Option<Condition> {
        let result = match self.node.item {
            // Of an assertion, Terraform validates only the message.
            Item::Check(_) if self.is_validating() => Some(Value::unknown(Type::Bool)),
            _ => self.evaluate(&rule.condition, site).map(|evaluated| evaluated.value),
        };
        let message = self.evaluate(&rule.message, site).map(|evaluated| evaluated.value);
        let mut status = result.as_ref().map_or(Status::Error, |result| self.judge(rule, result, site));
        let text = match (rule.kind, status) {
            (ConditionKind::Validation, Status::Fail) => self.validation_message(rule, message, site, &mut status),
            (ConditionKind::Validation, Status::Unknown) if message.is_none() => {
                status = Status::Error;
                None
            }
            (ConditionKind::Validation, _) => None,
            _ => {
                let text = message.and_then(|message| self.as_text(rule, &message, site));
                status = if text.is_some() { status } else { Status::Error };
                text
            }
        };
        // When Terraform validates, it looks only for errors in the rules of resources.
        if status == Status::Fail && self.is_validating() && matches!(self.node.item, Item::Resource(_)) {
            status = Status::Unknown;
        }
        if status == Status::Pass {
            return None;
        }
        let origins = Origins::within(result.as_ref().filter(|_| status == Status::Unknown));
        let mut condition = self.entry(rule, site, status, &origins);
        if status == Status::Fail {
            condition.message = Some(shown_message(text.as_ref()));
            condition.subject = Some(SubjectId { node: self.id, position: self.findings.subjects.len() });
            self.findings.subjects.push((site.clone(), rule.condition.clone()));
        }
        Some(condition)
    }

    fn judge(&mut self, rule: &Rule, result: &Value, site: &Site) -> Status {
        if let Some(status) = Status::of(result) {
            return status;
        }
        let found = if result.is_null() { "null".to_owned() } else { result.ty().a_name() };
        let code = match rule.kind {
            ConditionKind::Validation => Code::InvalidVariableValidationResult,
            _ => Code::InvalidConditionResult,
        };
        let detail = format!("A condition must be true or false, but this one is {found}.");
        self.report(Diagnostic::error(code, detail).at(rule.condition.span()), site);
        Status::Error
    }

    /// The message as a string, which may be unknown or marked.
    fn as_text(&mut self, rule: &Rule, message: &Value, site: &Site) -> Option<Value> {
        let found = match convert(message, &Type::String) {
            Ok(text) if !text.is_null() => return Some(text),
            Ok(_) => "null".to_owned(),
            Err(_) => message.ty().a_name(),
        };
        self.fail(invalid_message(rule, format!("A message must be a string, but this one is {found}.")), site)
    }

    fn validation_message(
        &mut self,
        rule: &Rule,
        message: Option<Value>,
        site: &Site,
        status: &mut Status,
    ) -> Option<Value> {
        let message = message.filter(|message| !message.is_null())?;
        // When Terraform validates, it leaves the failure to the plan, which may know the message.
        if !message.is_known() && self.is_validating() {
            *status = Status::Unknown;
            return None;
        }
        if !message.is_known() && waits_for_apply(&message) {
            *status = Status::Error;
            let detail = "The condition is false, and its message is not known until apply.".to_owned();
            return self.fail(invalid_message(rule, detail), site);
        }
        let text = self.as_text(rule, &message, site)?;
        if let Some(kind) = secrecy(&text).filter(|_| text.marks() != Marks::CONCEALED) {
            let detail = format!("The message is built from {kind} values, so it is not shown.");
            let error = Diagnostic::error(Code::SecretInErrorMessage, detail)
                .titled(format!("Error message refers to {kind} values"));
            // Older engines let a variable's own rules see it with no mark, and print the message.
            let is_own = matches!(self.node.item, Item::Variable(index) if self.module.variables[index].is_secret());
            let is_error = self.module.engine.has(Feature::SecretMessageIsError) || !is_own;
            let severity = if is_error { Severity::Error } else { Severity::Warning };
            self.report(Diagnostic { severity, ..error.at(rule.message.span()) }, site);
        }
        Some(text)
    }
}

fn invalid_message(rule: &Rule, detail: String) -> Diagnostic {
    Diagnostic::error(Code::InvalidErrorMessage, detail).at(rule.message.span())
}

fn secrecy(text: &Value) -> Option<&'static str> {
    let marks = text.marks();
    (!marks.is_empty()).then(|| if marks.contains(Marks::CONCEALED) { "sensitive" } else { "ephemeral" })
}

/// The message of a failed condition, or why it has none.
pub(crate) fn shown_message(text: Option<&Value>) -> String {
    let Some(text) = text else { return "The condition is false, and it has no usable message.".to_owned() };
    match (secrecy(text), text.as_str().map(str::trim)) {
        (Some(kind), _) => format!("The message is withheld, because it holds {kind} values."),
        (None, None) => "The condition is false, and its message is not known yet.".to_owned(),
        (None, Some("")) => "The condition is false, and its message is empty.".to_owned(),
        (None, Some(message)) => message.to_owned(),
    }
}
