//! Variables: from the value that is given to the one that the module sees.

use std::mem::discriminant;

use hclvm_vm::diagnostic::{Code, Diagnostic};
use hclvm_vm::id::Id;
use hclvm_vm::source::Span;
use hclvm_vm::types::Form;
use hclvm_vm::value::{Marks, Origins, Unknown, Value, Wait};

use super::Site;
use super::doubt::unshaped;
use super::evaluator::{Each, Evaluator};
use super::state::{Conversion, Evaluated, InstanceId, Trust};
use crate::config::{Item, Variable};
use crate::report::Status;
use crate::runtime::inputs::{convert, may_have_padded_numeral, written_losses};
use crate::syntax::ast::Expr;

impl Evaluator<'_> {
    /// No validation runs unless the variable has a value in every module instance.
    pub(super) fn variable(&mut self, index: Id<Variable>, sites: &[Site]) -> Each<Option<Evaluated>> {
        let variable = &self.module.variables[index];
        self.check_default(variable);
        let values = self.each(sites, |evaluator, site| evaluator.value(index, site));
        if values.iter().any(Option::is_none) || variable.validations.is_empty() && !self.is_validating() {
            sites.iter().for_each(|site| self.skip(&variable.validations, site));
            return values.into_iter().map(|value| Some(value?.0)).collect();
        }
        self.each(sites.iter().zip(values.into_iter().flatten()), |evaluator, (site, (value, span))| {
            evaluator.validate(variable, Site { this: Some(value), ..site.clone() }, span)
        })
    }

    /// Warns of numerals in the default that lose zeros, as in `default = 1.10` for a string.
    fn check_default(&mut self, variable: &Variable) {
        let sources = &self.reader.inputs.sources;
        if let Some(written) = &variable.default_expression
            && !self.module.is_remote
            && !self.is_validating()
            && (matches!(written.node(), Expr::Data(_)) || may_have_padded_numeral(sources.snippet(written.span())))
            && let Ok(value) = written.constant()
        {
            let warnings = written_losses(variable, &value, written.span(), sources).into_iter();
            self.findings.diagnostics.extend(warnings.filter(|warning| warning.code == Code::DigitsLost));
        }
    }

    /// Keeps an argument that may lose the zeros of a numeral, or a part of a file. It is looked into after the run.
    fn note_conversion(&mut self, variable: &Variable, argument: &Value, site: &Site) {
        let may_lose = match variable.constraint.form() {
            Form::String => argument.as_number().is_some(),
            Form::Any | Form::Bool | Form::Number => false,
            _ => self.has_read_files(),
        };
        if may_lose {
            self.findings.conversions.push(Conversion { site: site.clone(), argument: None, value: argument.clone() });
        }
    }

    fn has_read_files(&self) -> bool {
        self.reader.context.host.has_read(&|_| true)
    }

    /// The value that the module sees, and where it was set.
    fn value(&mut self, index: Id<Variable>, site: &Site) -> Option<(Evaluated, Option<Span>)> {
        let variable = &self.module.variables[index];
        let (given, span) = match &self.reader.state.instance(site.instance).caller {
            Some(caller) => self.argument(index, caller, site),
            None => self.assignment(variable, site),
        };
        let given = self.without_null(variable, given?, span, site)?;
        // When Terraform validates, a variable's own rules see no marks. A known secret keeps them here.
        let marks = if self.is_validating() && !given.value.is_known() { Marks::NONE } else { variable.marks() };
        Some((Evaluated { value: given.value.marked(marks), ..given }, span))
    }

    fn validate(&mut self, variable: &Variable, site: Site, span: Option<Span>) -> Option<Evaluated> {
        let first = self.findings.conditions.len();
        self.rules(&variable.validations, &site);
        for position in first..self.findings.conditions.len() {
            let condition = &mut self.findings.conditions[position];
            condition.input_span = span.filter(|_| condition.status == Status::Fail);
        }
        // When Terraform validates, only a variable's own rules see its value.
        if self.is_validating() {
            return Some(Evaluated::exact(Value::unknown(variable.constraint.ty().clone()).marked(variable.marks())));
        }
        site.this
    }

    /// A root variable's value, and where it was set.
    fn assignment(&mut self, variable: &Variable, site: &Site) -> (Option<Evaluated>, Option<Span>) {
        let (inputs, name) = (self.reader.inputs, &variable.name.text);
        let unset = || {
            let unknown =
                Unknown::new(variable.constraint.ty().clone(), Origins::new(format!("var.{name}"), Wait::Offline));
            Some(Evaluated::exact(if variable.nullable { unknown } else { unknown.not_null() }.into()))
        };
        match (inputs.variables.get(name), &variable.default) {
            _ if self.is_validating() => {
                (Some(Evaluated::exact(Value::unknown(variable.constraint.ty().clone()))), None)
            }
            (Some(given), _) if given.converted => (Some(Evaluated::exact(given.value.clone())), given.span),
            (Some(given), _) => {
                (self.convert(variable, Evaluated::exact(given.value.clone()), given.span, site), given.span)
            }
            (None, _) if self.reader.semantics().is_reusable => (unset(), None),
            (None, Some(_)) => default(variable),
            (None, None) if inputs.allow_unset => (unset(), None),
            (None, None) => {
                let detail = format!("var.{name} has no default, and nothing sets it.");
                let hint = "Set it with --var or --var-file, or check what does not need it with --allow-unset.";
                let error = Diagnostic::error(Code::NoValueForRequiredVariable, detail).hint(hint.to_owned());
                (self.fail(error.at(variable.span), site), None)
            }
        }
    }

    /// A child variable's value, and where it was set.
    fn argument(&mut self, index: Id<Variable>, caller: &Site, site: &Site) -> (Option<Evaluated>, Option<Span>) {
        let variable = &self.module.variables[index];
        let replacements = &self.reader.inputs.arguments;
        if !replacements.is_empty()
            && let Some(given) = replacements.get(&self.address(site))
        {
            return (self.convert(variable, Evaluated::exact(given.value.clone()), given.span, site), given.span);
        }
        let Some(Item::Call(call)) = caller.item else { unreachable!("a module instance is made by a call") };
        let calling = self.reader.module(caller.instance);
        let Some(position) = calling.argument(call, index) else { return default(variable) };
        let argument = &calling.calls[call].arguments[position];
        let span = argument.value.span();
        let first = self.findings.diagnostics.len();
        let given = self.evaluate(&argument.value, caller);
        if variable.is_secret() {
            // The literals of the argument carry no marks yet, so its errors must not be looked into.
            self.findings.error_sites.retain(|(position, _)| *position < first);
            let errors = &mut self.findings.diagnostics[first..];
            if argument.value.is_dotted_name() {
                // The explanation holds only those names, but labels and hints show what they lead to.
                errors.iter_mut().for_each(|error| (error.labels, error.hint) = (Vec::new(), None));
            } else {
                variable.censor(errors);
            }
        }
        // Conversion may drop the attributes that are ephemeral.
        let converted = given.and_then(|given| {
            let is_refused = given.value.marks().contains(Marks::EPHEMERAL) && !variable.ephemeral;
            if is_refused { Some(given) } else { self.convert(variable, given, Some(span), site) }
        });
        let value = converted.and_then(|given| {
            if variable.ephemeral || !given.value.deep_marks().contains(Marks::EPHEMERAL) {
                return Some(given);
            }
            let detail =
                format!("var.{} takes an ephemeral value only if it sets `ephemeral = true`.", variable.name.text);
            self.fail(Diagnostic::error(Code::EphemeralValueNotAllowed, detail).at(span), site)
        });
        (value, Some(span))
    }

    fn convert(&mut self, variable: &Variable, given: Evaluated, span: Option<Span>, site: &Site) -> Option<Evaluated> {
        const LARGE: usize = 256;
        let planned = &self.reader.state.nodes[self.id.index()].findings.large_conversion;
        if let Some((earlier, converted)) = self.last_conversion.as_ref().or(planned.as_ref())
            && is_same_collection(earlier, &given.value)
        {
            return Some(converted.clone());
        }
        if site.instance != InstanceId::default() {
            self.note_conversion(variable, &given.value, site);
        }
        let ty = variable.constraint.ty();
        let mut found = Vec::new();
        let converted = convert(variable, given.value.clone(), span, &self.reader.inputs.sources, &mut found);
        let may_fit = || variable.constraint.apply(&given.value).is_err_and(|it| it.may_pass_in_plan(&given.value));
        if converted.is_none() && (given.trust >= Trust::Incomplete || may_fit()) {
            return Some(Evaluated::exact(unshaped(&given.value, ty.clone())));
        }
        if converted.is_none()
            && let Some(candidate) = self.reader.may_fit_under_other_release(&given.value, &variable.constraint)
        {
            found.into_iter().filter(Diagnostic::is_error).for_each(|error| self.report(candidate.doubt(error), site));
            return Some(Evaluated::exact(unshaped(&given.value, ty.clone()).marked(given.value.deep_marks())));
        }
        found.into_iter().for_each(|diagnostic| self.report(diagnostic, site));
        let converted = Evaluated::new(converted?, if ty.has_dynamic() { given.trust } else { Trust::Exact });
        self.last_conversion = Some((given.value, converted.clone()));
        if converted.value.weight() >= LARGE && self.has_read_files() {
            self.findings.large_conversion.clone_from(&self.last_conversion);
        }
        Some(converted)
    }

    fn without_null(
        &mut self,
        variable: &Variable,
        given: Evaluated,
        span: Option<Span>,
        site: &Site,
    ) -> Option<Evaluated> {
        if variable.nullable || !given.value.is_null() {
            return Some(given);
        }
        variable.default.clone().map(Evaluated::exact).or_else(|| {
            let detail = format!("var.{} is null, but it has `nullable = false` and no default.", variable.name.text);
            self.fail(Diagnostic::error(Code::RequiredVariableNotSet, detail).at(span.unwrap_or(variable.span)), site)
        })
    }
}

/// Whether two collections are one, found without a walk.
fn is_same_collection(left: &Value, right: &Value) -> bool {
    let (marks_agree, left, right) = (left.marks() == right.marks(), left.unmarked(), right.unmarked());
    marks_agree
        && discriminant(&left.view()) == discriminant(&right.view())
        && left.elements().zip(right.elements()).is_some_and(|(left, right)| std::ptr::eq(left, right))
}

fn default(variable: &Variable) -> (Option<Evaluated>, Option<Span>) {
    (variable.default.clone().map(Evaluated::exact), variable.default_expression.as_ref().map(|written| written.span()))
}
