//! Every built-in function at two sizes. The calls are in `functions.txt`.

use std::fs;

use anyhow::{Result, anyhow, bail};
use hclvm_compiler::host::{Phase, System};
use hclvm_compiler::internal::{Reference, Resolved, Scope, compile};
use hclvm_compiler::syntax::ast::Ast;
use hclvm_compiler::syntax::{self};
use hclvm_vm::bytecode::Chunk;
use hclvm_vm::context::Context;
use hclvm_vm::diagnostic::{Code, Diagnostic};
use hclvm_vm::id::Id;
use hclvm_vm::limits::Limits;
use hclvm_vm::source::FileId;
use hclvm_vm::value::Value;
use tempfile::TempDir;

use super::SIZE;
use crate::clock;
use crate::table::{Table, at_most, duration, figure};
use crate::workloads::{Dice, SEED};

const SMALL: usize = 10;
const SLOWEST: usize = 12;

/// Each line's first word, and the rest.
fn lines() -> impl Iterator<Item = (&'static str, &'static str)> {
    let lines = include_str!("../../functions.txt").lines().filter(|line| !line.starts_with('#'));
    lines.filter_map(|line| line.split_once(' ')).map(|(first, rest)| (first, rest.trim_start()))
}

/// Each call, after the growth that it needs.
fn calls() -> impl Iterator<Item = (&'static str, &'static str)> {
    lines().filter(|(first, _)| *first != "let")
}

struct Timing {
    call: &'static str,
    needs: &'static str,
    small: f64,
    large: f64,
}

impl Timing {
    /// The growth that the call needs, with room for caches and for a binary search.
    fn allowed(&self) -> f64 {
        let linear = (SIZE / SMALL) as f64;
        match self.needs {
            "1" => 5.0,
            "n" => 2.0 * linear,
            _ => 2.0 * linear * (SIZE as f64).log(SMALL as f64),
        }
    }
}

/// The calls that start with one of `prefixes`; with none, the slowest and those that grow too fast.
pub fn measure(prefixes: &[String]) -> Result<String> {
    let (mut small, mut large) = (Arguments::new(SMALL)?, Arguments::new(SIZE)?);
    let mut timings = Vec::new();
    for (needs, call) in calls() {
        if prefixes.is_empty() || prefixes.iter().any(|prefix| call.starts_with(prefix)) {
            timings.push(Timing { call, needs, small: small.time(call)?, large: large.time(call)? });
        }
    }
    timings.sort_by(|a, b| b.large.total_cmp(&a.large));
    let sizes = [SMALL, SIZE].map(|size| format!("{} elements", figure(size as f64)));
    let mut table = Table::new(2, ["call", "needs", &sizes[0], &sizes[1], "growth"]);
    for (rank, timing) in timings.iter().enumerate() {
        let (Timing { call, needs, small, large }, allowed) = (timing, timing.allowed());
        if rank < SLOWEST || large / small > allowed || !prefixes.is_empty() {
            let growth = at_most(large / small, allowed);
            table.row([format!("`{call}`"), format!("O({needs})"), duration(*small), duration(*large), growth]);
        }
    }
    Ok(table.to_string())
}

/// The values and files that calls name, at one size.
struct Arguments {
    names: Vec<&'static str>,
    values: Vec<Value>,
    host: System,
    _folder: TempDir,
}

impl Arguments {
    fn new(size: usize) -> Result<Self> {
        let mut dice = Dice::new(SEED, false);
        let (names, folder) = (dice.names(size, ""), tempfile::tempdir()?);
        fs::write(folder.path().join("text.txt"), names.join("\n"))?;
        fs::write(folder.path().join("list.tftpl"), "%{ for item in items }- ${item}\n%{ endfor }")?;
        fs::create_dir(folder.path().join("many"))?;
        names.iter().try_for_each(|name| fs::write(folder.path().join(format!("many/{name}.txt")), ""))?;

        let numbers = Value::tuple((0..size).map(|_| dice.between(1..=60_000).into()));
        let values = vec![Value::tuple(names.into_iter().map(Value::from)), numbers];
        let host = System::new(folder.path(), Phase::Apply);
        let mut arguments = Self { names: vec!["names", "numbers"], values, host, _folder: folder };
        for (name, text) in lines().filter(|(first, _)| *first == "let").filter_map(|(_, rest)| rest.split_once(' ')) {
            let value = arguments.compile(text)?.1;
            arguments.names.push(name);
            arguments.values.push(value);
        }
        Ok(arguments)
    }

    /// An expression's bytecode, and its value, which must be known.
    fn compile(&mut self, text: &str) -> Result<(Chunk, Value)> {
        let failed = |errors: Vec<Diagnostic>| anyhow!("{text}: {errors:?}");
        let mut ast = Ast::default();
        let parsed = syntax::parse_expression(&mut ast, FileId::default(), text);
        if !parsed.diagnostics.is_empty() {
            return Err(failed(parsed.diagnostics));
        }
        let chunk = compile(&ast, parsed.root, self).map_err(failed)?;
        match chunk.run(&self.values.iter().collect::<Vec<_>>(), &self.context(text)) {
            Ok(value) if value.is_wholly_known() => Ok((chunk, value)),
            Ok(_) => bail!("{text} is unknown"),
            Err(failure) => Err(failed(failure.into_diagnostics())),
        }
    }

    fn context(&self, call: &str) -> Context<'_> {
        let mut context = Context::new(&self.host, Limits { steps: u64::MAX, ..Limits::default() });
        // Only the console compresses anything.
        if call.starts_with("base64gzip(") {
            context.semantics.phase = Phase::Console;
        }
        context
    }

    fn time(&mut self, call: &str) -> Result<f64> {
        let (chunk, _) = self.compile(call)?;
        let (inputs, context): (Vec<_>, _) = (self.values.iter().collect(), self.context(call));
        Ok(clock::per_call(|| chunk.run(&inputs, &context)))
    }
}

impl Scope for Arguments {
    fn resolve(&mut self, reference: &Reference) -> Result<Resolved, Diagnostic> {
        let input = self.names.iter().position(|name| reference.root == name);
        let input = input.ok_or_else(|| Diagnostic::error(Code::UnknownVariable, reference.root.to_string()))?;
        Ok(Resolved { input: Id::new(input), consumed: 0 })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_function_has_a_call() {
        let is_called = |name: &&str| calls().any(|(_, call)| call.split('(').next() == Some(name));
        let missing: Vec<_> = hclvm_vm::semantics::Engine::default()
            .functions()
            .map(|it| it.name())
            .filter(|name| !is_called(name))
            .collect();
        assert!(missing.is_empty(), "add {missing:?} to functions.txt");
    }

    #[test]
    fn every_call_has_a_value() {
        let mut arguments = Arguments::new(SMALL).unwrap();
        for (needs, call) in calls() {
            assert!(["1", "n", "nlogn"].contains(&needs), "{call}");
            arguments.compile(call).unwrap();
        }
    }
}
