//! Follows an error inside `templatefile` back to the variables that the template was given.

use std::rc::Rc;
use std::sync::Arc;

use hclvm_vm::path;
use hclvm_vm::source::Source;

use super::blame::Inquiry;
use super::errors::Sought;
use super::oracle::{Ask, Oracle};
use super::term::Term;
use super::trace::Part;
use crate::config::Expression;
use crate::syntax::ast::{Ast, Expr};
use crate::syntax::parse_template;

impl Oracle<'_> {
    /// The parts of a call's variables that its template raises an error for.
    ///
    /// No term of the template is among them, since the report does not have its text.
    pub fn template_suspects(&self, call: &Term) -> Option<Vec<Part>> {
        let template = self.template(call)?;
        let error = self.ask(&template, Ask::Value).err()??;
        let mut inquiry = Inquiry::new(self);
        let whole = inquiry.raised(&template, Sought::new(&error)?)?.faults;
        let faults = inquiry.culprits.first.iter().flat_map(|culprit| &culprit.faults).chain(&whole);
        let is_outside = |part: &Part| !Rc::ptr_eq(&part.term.frame.root, &template.frame.root);
        // The object of the variables is no collection that has failed, so the way leads on past it.
        let is_far_enough =
            |part: &Part| is_outside(part) && (part.path.is_empty() || !matches!(part.term.expr(), Expr::Object(_)));
        let outside = |part: &Part| Some(self.follow(part.clone(), is_far_enough).pop()?.end).filter(is_outside);
        let parts: Vec<_> = faults.filter_map(|fault| fault.suspects()?.iter().find_map(outside)).collect();
        Some(parts).filter(|parts| !parts.is_empty())
    }

    fn template(&self, call: &Term) -> Option<Term> {
        let contents = self.run.context().host.read(&path::clean(self.value(&call.argument(0)?)?.as_str()?)).ok()?;
        let (variables, text) = (call.argument(1)?, contents.text()?.as_str()?);
        let given = self.value(&variables).filter(|given| given.deep_marks().is_empty())?;
        let bindings = given.as_record()?.iter().map(|(name, value)| (name.into(), value.clone())).collect();
        // What is compiled is kept by file, and another call may give the same template other names.
        let (file, mut ast) = (Source::data("", "").id(), Ast::default());
        let id = parse_template(&mut ast, file, text).ok().ok()?;
        Some(Term::in_template(variables, &Expression::new(Arc::new(ast), id), bindings))
    }
}
