//! The two rules of `bounds`, in the VM and in other interpreters. Only evaluation is timed.

use std::collections::BTreeMap;
use std::hint::black_box;
use std::process::Command;

use anyhow::{Result, ensure};
use hclvm_compiler::Program;
use serde::{Deserialize, Serialize};

use super::{SIZE, phases};
use crate::table::{Table, at_least, duration, times};
use crate::workloads::{BOUNDS, Input, SEED};
use crate::{clock, tools};

#[derive(Deserialize)]
struct Variables {
    availabilityzones: Vec<String>,
    maximum_capacity: i64,
    workloads: BTreeMap<String, Element>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Element {
    ami: String,
    az_count: i64,
    min_size: i64,
    max_size: i64,
}

pub fn measure() -> Result<String> {
    let ours = phases::evaluation_time(&Program::load(&BOUNDS.module(SIZE)), BOUNDS.input(Input::Passing, SIZE, SEED))?;
    let variables: Variables = serde_json::from_str(&BOUNDS.input(Input::Json, SIZE, SEED))?;
    let mut table = Table::new(1, ["evaluator", "an element", "over hclvm"]);
    let mut row = |name: &str, seconds: f64, ratio| table.row([name.into(), duration(seconds / SIZE as f64), ratio]);
    let rust = plain_rust(&variables)?;
    row("a Rust loop over structs", rust, times(rust / ours));
    row("hclvm", ours, times(1.0));
    if tools::version("luajit", "-v").is_some() {
        let lua = luajit(&variables)?;
        row("`luajit -joff`", lua, at_least(lua / ours, 2.0));
    }
    #[cfg(feature = "peers")]
    for (name, seconds, target) in [("the `cel` crate", cel(&variables)?, 50.0), ("hcl-rs", hcl_rs(&variables)?, 100.0)]
    {
        row(name, seconds, at_least(seconds / ours, target));
    }
    Ok(table.to_string())
}

/// The time that rules take, which must hold.
fn time_of(rules: impl Fn() -> Result<bool>) -> Result<f64> {
    ensure!(rules()?, "the rules fail on the passing input");
    Ok(clock::per_call(rules))
}

fn plain_rust(variables: &Variables) -> Result<f64> {
    let elements: Vec<Element> = variables.workloads.values().cloned().collect();
    time_of(|| {
        let (zones, most) = (variables.availabilityzones.len() as i64, variables.maximum_capacity);
        Ok(black_box(&elements).iter().all(|it| (1..=zones).contains(&it.az_count))
            && black_box(&elements).iter().all(|it| (it.min_size..=most).contains(&it.max_size)))
    })
}

fn luajit(variables: &Variables) -> Result<f64> {
    let line =
        |(name, it): (_, &Element)| format!("{name} {} {} {} {}\n", it.ami, it.az_count, it.min_size, it.max_size);
    let data = tempfile::NamedTempFile::new()?;
    std::fs::write(&data, variables.workloads.iter().map(line).collect::<String>())?;
    let output =
        Command::new("luajit").arg("-joff").arg(crate::in_tree("bench/bounds.lua")).arg(data.path()).output()?;
    ensure!(output.status.success(), "luajit: {}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?.trim().parse()?)
}

/// It gets a list, since its `all` over a map would have to look each key up again.
#[cfg(feature = "peers")]
fn cel(variables: &Variables) -> Result<f64> {
    let env = std::sync::Arc::new(cel::Env::stdlib());
    let rules = "workloads.all(w, 1 <= w.az_count && w.az_count <= size(zones))
        && workloads.all(w, w.min_size <= w.max_size && w.max_size <= most)";
    let program = env.compile(rules).map_err(|errors| anyhow::anyhow!("{errors}"))?;
    let mut context = cel::Context::with_env(env);
    context.add_variable("workloads", variables.workloads.values().collect::<Vec<_>>())?;
    context.add_variable("zones", &variables.availabilityzones)?;
    context.add_variable("most", variables.maximum_capacity)?;
    time_of(|| Ok(program.execute(&context)? == true.into()))
}

/// It gets each variable under a name of its own, since it would copy all of `var` for each reference.
#[cfg(feature = "peers")]
fn hcl_rs(variables: &Variables) -> Result<f64> {
    use hcl::eval::{Context, Evaluate, FuncDef, ParamType};

    let rules: hcl::Expression = "alltrue([for w in workloads : (1 <= w.az_count) && (w.az_count <= length(zones))]) \
        && alltrue([for w in workloads : (w.min_size <= w.max_size) && (w.max_size <= most)])"
        .parse()?;
    let mut context = Context::new();
    context.declare_var("workloads", hcl::to_value(&variables.workloads)?);
    context.declare_var("zones", hcl::to_value(&variables.availabilityzones)?);
    context.declare_var("most", variables.maximum_capacity);
    let of_list = |body| FuncDef::new(body, [ParamType::Any]);
    context.declare_func("length", of_list(|args| Ok(args[0].as_array().ok_or("not a list")?.len().into())));
    context.declare_func(
        "alltrue",
        of_list(|args| Ok(args[0].as_array().ok_or("not a list")?.iter().all(|it| it.as_bool() == Some(true)).into())),
    );
    time_of(|| Ok(rules.evaluate(&context)?.as_bool() == Some(true)))
}
