//! Evaluates the `import` blocks of the root module, and holds them to the instances of a run.

use foldhash::HashSet;
use hclvm_vm::context::Context;
use hclvm_vm::diagnostic::{Code, Diagnosed, Diagnostic};
use hclvm_vm::interp::Failure;
use hclvm_vm::semantics::Feature;
use hclvm_vm::types::{Type, convert};
use hclvm_vm::value::{Marks, Value, View};

use super::arguments::iterators;
use super::expansion::waits_for_apply;
use super::state::InstanceId;
use super::validation::Validation;
use super::{Query, Run, Setting, Site};
use crate::address::{Address, InstanceKey};
use crate::config::schema::Section;
use crate::config::{Expression, Import, duplicate_import};
use crate::runtime::providers::convert_object;
use crate::syntax::ast::Expr;

impl Run {
    /// The first errors of each block. What is unknown only offline decides nothing.
    pub(super) fn import_errors(&self, validation: &mut Validation) -> Vec<Diagnostic> {
        let mut importer = Importer { run: self, context: self.context(), targets: HashSet::default() };
        let mut found = Vec::new();
        for import in self.program().root().imports.iter() {
            found.extend(importer.check(import).err().unwrap_or_else(|| self.validate_import(import, validation)));
        }
        found
    }

    /// The errors that a block has while Terraform validates it.
    fn validate_import(&self, import: &Import, validation: &mut Validation) -> Vec<Diagnostic> {
        let written = import.for_each.as_ref().or(import.id.as_ref()).or(import.identity.as_ref());
        let query = written.filter(|it| !it.is_literal()).and_then(|it| self.prepare(&Site::root(), it, &[]).ok());
        let Some(query) = query else { return Vec::new() };
        validation.of_side_block(&self.setting, &self.state, import.span, query.needs(), |reader| {
            reader.run(query.code(), &Site::root(), &[]).err().map(Failure::into_diagnostics)
        })
    }
}

struct Importer<'a> {
    run: &'a Run,
    context: Context<'a>,
    /// The instances that are imported so far.
    targets: HashSet<Address>,
}

impl Importer<'_> {
    fn check(&mut self, import: &Import) -> Diagnosed<()> {
        let repetitions = match &import.for_each {
            Some(collection) => self.repetitions(collection)?,
            None => vec![None],
        };
        // With no element, not even the names in the block are checked.
        if repetitions.is_empty() {
            return Ok(());
        }
        if !self.has(Feature::ComputedImportKeys) {
            import.to.computed_keys().try_for_each(|key| reads_only_each(&key))?;
        }
        let names = Vec::from_iter(import.for_each.iter().map(|_| "each".into()));
        let prepare = |written: Expression| Ok((self.run.prepare(&Site::root(), &written, &names)?, written));
        let keys: Vec<(Query, Expression)> = import.to.computed_keys().map(prepare).collect::<Diagnosed<_>>()?;
        let id = import.id.clone().map(prepare).transpose()?;
        let identity = import.identity.clone().map(prepare).transpose()?;
        for each in repetitions {
            let keys: Vec<Value> = keys.iter().map(|key| self.key(key, each.as_slice())).collect::<Diagnosed<_>>()?;
            if let Some(error) = import.to.address_with(keys).and_then(|target| self.target_error(target)) {
                return Err(vec![error.at(import.to.span())]);
            }
            if let Some((query, written)) = &id
                && let Some(error) = self.id_error(&self.answer(query, each.as_slice())?)
            {
                return Err(vec![error.at(written.span())]);
            }
            if let Some((query, written)) = &identity
                && let Some(error) = self.identity_error(&import.resource, &self.answer(query, each.as_slice())?)
            {
                return Err(vec![error.at(written.span())]);
            }
        }
        Ok(())
    }

    fn has(&self, feature: Feature) -> bool {
        self.run.program().engine().has(feature)
    }

    fn answer(&self, query: &Query, each: &[Value]) -> Diagnosed<Value> {
        self.run.answer_in(&self.context, query, &Site::root(), each).map_err(Failure::into_diagnostics)
    }

    fn is_refused_as_secret(&self, value: &Value) -> bool {
        value.marks().contains(Marks::SENSITIVE) && self.has(Feature::StrictImports)
    }

    /// `each` for every element. Unlike that of a resource, this `for_each` takes a list.
    fn repetitions(&self, written: &Expression) -> Diagnosed<Vec<Option<Value>>> {
        let value = self.answer(&self.run.prepare(&Site::root(), written, &[])?, &[])?;
        let (inner, is_strict) = (value.unmarked(), self.has(Feature::StrictImports));
        // The members of a set are its keys.
        let needs_values = !is_strict || matches!(inner.view(), View::Set(_));
        let problem = match iterators(&value) {
            _ if self.is_refused_as_secret(&value) => "cannot be sensitive",
            Some(_) if needs_values && waits_for_apply(inner) => "must be wholly known in a plan",
            Some(each) => return Ok(each.map(Some).collect()),
            None if waits_for_apply(inner) => "must be known in a plan",
            None if !inner.is_wholly_known() || (inner.is_null() && !is_strict) => return Ok(Vec::new()),
            None => "must be a collection",
        };
        Err(vec![Diagnostic::error(Code::InvalidForEachArgument, format!("`for_each` {problem}.")).at(written.span())])
    }

    fn key(&self, (query, written): &(Query, Expression), each: &[Value]) -> Diagnosed<Value> {
        let key = self.answer(query, each)?;
        let inner = key.unmarked();
        let is_unfit = if inner.is_known() { InstanceKey::new(inner).is_none() } else { waits_for_apply(inner) };
        if is_unfit || self.is_refused_as_secret(&key) {
            let detail = "This key must be a string or a number that a plan may show.";
            return Err(vec![Diagnostic::error(Code::InvalidAddress, detail).at(written.span())]);
        }
        Ok(key)
    }

    fn target_error(&mut self, target: Address) -> Option<Diagnostic> {
        let Setting { inputs, history, .. } = &self.run.setting;
        // An import has nothing left to do once its target is in the state, even if the plan drops that.
        let is_done = !self.has(Feature::StrictImports)
            && (inputs.supplied.recorded.contains_key(&target) || history.instances.contains_key(&target));
        if (self.has(Feature::CheckedImportTargets) || self.is_noticed(&target))
            && self.run.has_instance(InstanceId::default(), &target) == Some(false)
            && !is_done
            && !history.leaves_out(&target)
        {
            let detail = format!("There is no instance {target} to import into.");
            return Some(Diagnostic::error(Code::ImportTargetDoesNotExist, detail));
        }
        let again = if self.has(Feature::StrictImports) { self.targets.replace(target) } else { None };
        again.map(|again| duplicate_import(&again, &again))
    }

    /// Early releases notice only a target that has a key, or that a module with some instance does not declare.
    fn is_noticed(&self, target: &Address) -> bool {
        let program = self.run.program();
        let is_planned = program.path_of(target).is_some_and(|path| !self.run.state.by_path[path.index()].is_empty());
        target.key.is_some() || is_planned && program.resource_at(target).is_none()
    }

    fn identity_error(&self, target: &Address, identity: &Value) -> Option<Diagnostic> {
        let (inner, error) = (identity.unmarked(), |detail| Diagnostic::error(Code::InvalidImportIdentity, detail));
        if waits_for_apply(inner) {
            return Some(error("The identity must be known in a plan.".to_owned()));
        }
        if inner.is_null() {
            return Some(error("The identity must not be null.".to_owned()));
        }
        let program = self.run.program();
        let (module, resource) = program.resource_at(target)?;
        let candidate = program.schemas.whole(module, &resource.provider_name())?;
        let Some(schema) = candidate.provider().schema(Section::Identities, &resource.ty.text).ok()? else {
            let error = error(format!("{} has no identity, so it is imported by `id`.", resource.ty.text));
            return Some(candidate.unknown_name(error.titled(format!("unknown identity type {:?}", resource.ty.text))));
        };
        let misfit =
            convert_object(&schema, inner).err().filter(|it| inner.is_known() && !it.may_pass_in_plan(inner))?;
        let misfit = if identity.deep_marks().is_empty() { misfit } else { misfit.concealed() };
        let error = Diagnostic::error(Code::IncorrectValueType, format!("The identity does not fit: {misfit}."));
        Some(candidate.breach(error, self.context.semantics.is_test))
    }

    fn id_error(&self, id: &Value) -> Option<Diagnostic> {
        let inner = id.unmarked();
        let (code, detail) = match convert(inner, &Type::String) {
            _ if waits_for_apply(inner) => (Code::InvalidImportId, "The id must be known in a plan."),
            _ if self.is_refused_as_secret(id) => (Code::InvalidImportId, "The id must not be sensitive."),
            _ if !inner.is_known() => return None,
            _ if inner.is_null() => (Code::InvalidImportId, "The id must not be null."),
            Err(_) => (Code::IncorrectValueType, "The id must be a string."),
            Ok(text) if text.as_str() == Some("") && self.has(Feature::CheckedImportIds) => {
                (Code::InvalidImportId, "The id must not be empty.")
            }
            Ok(_) => return None,
        };
        Some(Diagnostic::error(code, detail))
    }
}

/// Refuses a key that is made of anything but `each` and operators.
fn reads_only_each(key: &Expression) -> Diagnosed<()> {
    let code = if key.ast.descendants(key.id).any(|id| matches!(key.ast[id], Expr::Call(_))) {
        Code::FunctionCallsNotAllowed
    } else if key.ast.free_names(key.id).iter().any(|name| name.root != "each") {
        Code::UnknownVariable
    } else {
        return Ok(());
    };
    Err(vec![Diagnostic::error(code, "A key here may read only `each`, and call no function.").at(key.span())])
}
