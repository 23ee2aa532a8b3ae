//! Does what one entry asks.

use std::sync::atomic::Ordering;

use hclvm_compiler::report::Verdict;
use hclvm_compiler::session::{Answer, Entry, RuleFailures, assigned_variable, check_name};
use hclvm_compiler::syntax::is_identifier;
use hclvm_vm::diagnostic::Diagnosed;
use hclvm_vm::value::Value;

use super::{Repl, commands, split};
use crate::report::{Finding, human};

impl Repl<'_, '_> {
    /// Runs each entry of a text, until one quits or is interrupted.
    pub(super) fn enter_all(&mut self, text: &str) {
        for entry in split::entries(text) {
            self.enter(entry);
            if self.has_quit || self.interrupted.load(Ordering::Relaxed) {
                break;
            }
        }
    }

    pub(super) fn enter(&mut self, entry: &str) {
        let entry = entry.trim_start_matches('\u{feff}').trim();
        let mut errors = self.dispatch(entry).err().unwrap_or_default();
        self.session.censor_syntax_errors(entry, &mut errors);
        self.show_rule_failures();
        self.complain(&errors);
        self.folder.watch_data(self.session.forget_files());
    }

    fn dispatch(&mut self, entry: &str) -> Diagnosed<()> {
        if let Some((name, argument)) = split::command(entry) {
            return commands::find(name)?.call(self, argument.trim());
        }
        match Entry::of(entry) {
            Entry::Blank => Ok(()),
            Entry::Expression if self.is_bare_command(entry) => commands::find(entry)?.call(self, ""),
            Entry::Expression => self.evaluate(entry).map(|answer| self.show_answer(&answer)),
            Entry::Block => self.paste(entry),
            Entry::Assignment { target, expression } => match target.split_once('.') {
                _ if let Some(name) = assigned_variable(target) => self.set_variable(name, target, expression),
                Some(("local", name)) if is_identifier(name) => self.set_local(name, expression),
                _ => self.bind(target, expression),
            },
        }
    }

    fn is_bare_command(&self, entry: &str) -> bool {
        matches!(entry, "exit" | "quit" | "help") && self.session.bindings().all(|(name, _)| name != entry)
    }

    /// Evaluates an expression, whose value becomes `_`.
    pub(super) fn evaluate(&mut self, text: &str) -> Diagnosed<Answer> {
        let answer = self.session.evaluate(text)?;
        text.clone_into(&mut self.last_expression);
        self.keep(&answer.value);
        Ok(answer)
    }

    pub(super) fn keep(&mut self, value: &Value) {
        self.met_secret |= !value.deep_marks().is_empty();
        self.session.bind("_", value.clone()).expect("`_` is a name");
    }

    fn bind(&mut self, name: &str, text: &str) -> Diagnosed<()> {
        // The target is checked first: the text may be meant for a secret, and an error would quote it.
        check_name(name).map_err(|error| vec![error])?;
        let answer = self.session.evaluate_for(name, text)?;
        let is_secret = !answer.value.marks().is_empty();
        self.last_expression = if is_secret { name } else { text }.to_owned();
        self.keep(&answer.value);
        self.show_answer(&answer);
        // A line pasted from a var file looks just like this.
        if self.session.site().is_ok_and(|site| self.session.run().module(&site).variable(name).is_some()) {
            self.remark(format_args!("This only binds a name. To set the variable, write var.{name} = …"));
        }
        self.session.bind(name, answer.value).map_err(|error| vec![error])
    }

    fn set_variable(&mut self, name: &str, target: &str, text: &str) -> Diagnosed<()> {
        self.change(|repl| {
            let (whole, session) = (format!("var.{name}"), &mut repl.session);
            let warnings =
                if target == whole { session.set_variable(name, text) } else { session.set_part(name, target, text) }?;
            repl.complain_once(&warnings);
            // A key may be a secret too.
            repl.show_changed(if repl.session.may_hold_secret(target) { &whole } else { target });
            Ok(())
        })
    }

    fn set_local(&mut self, name: &str, text: &str) -> Diagnosed<()> {
        self.change(|repl| repl.session.set_local(name, text).map(|_| repl.show_changed(&format!("local.{name}"))))
    }

    /// Shows a value that was just set. The rules that it breaks come with the changes.
    fn show_changed(&mut self, address: &str) {
        match self.session.evaluate(address) {
            Ok(answer) => {
                self.keep(&answer.value);
                self.show_answer(&answer);
            }
            Err(errors) => self.complain_once(&errors),
        }
        self.session.take_rule_failures();
    }

    pub(super) fn paste(&mut self, text: &str) -> Diagnosed<()> {
        self.change(|repl| {
            let (addresses, mut text) = (repl.session.paste(text)?, repl.process.stdout.text());
            let added = if addresses.is_empty() { "nothing".to_owned() } else { human::list(&addresses) };
            repl.process.stdout.show(text.plain(format_args!("Defined {added}.")).end_line());
            Ok(())
        })
    }

    /// Tells of the rules that the entry's inputs break: in full to a log, and in a line to someone who can ask for more.
    fn show_rule_failures(&mut self) {
        let RuleFailures { failed, raised } = self.session.take_rule_failures();
        if !self.process.interactive {
            self.verdict = self.verdict.max(if failed.is_empty() { Verdict::Valid } else { Verdict::Failed });
            self.show_findings(&failed.iter().map(|it| Finding::of_failure(it, false)).collect::<Vec<_>>());
            return self.complain(&raised);
        }
        let mut addresses: Vec<_> = failed.iter().map(|condition| condition.address.to_string()).collect();
        addresses.dedup();
        if !addresses.is_empty() {
            self.remark(format_args!("A rule fails for {}. :check says why.", human::list(&addresses)));
        } else if !raised.is_empty() {
            self.remark("A rule behind this value raises an error. :check shows it.");
        }
    }
}
