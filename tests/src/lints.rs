//! Faulty and sound rules, and the examples of the manual.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use hclvm_compiler::Program;
use hclvm_compiler::lint::{self, Report, Rule};

fn load(text: &str) -> Arc<Program> {
    Program::load(&BTreeMap::from([("main.tf".to_owned(), text.to_owned())]))
}

fn fired(report: &Report) -> BTreeSet<&str> {
    let errors = report.errors.iter().map(|error| &*error.summary);
    report.findings.iter().map(|finding| finding.rule.name()).chain(errors).collect()
}

/// What is wrong with the lint of a module: other rules than these fire, or a fix does not remove its finding.
fn complaint(text: &str, rules: &[&str]) -> Option<String> {
    let report = lint::program(&load(text));
    if fired(&report) != rules.iter().copied().filter(|&rule| rule != "sound").collect() {
        let details: Vec<_> = report.findings.iter().map(|finding| &finding.diagnostic.detail).collect();
        return Some(format!("expected {rules:?}, got {:?} {details:?}", fired(&report)));
    }
    report.findings.iter().find_map(|finding| {
        let (fix, mut fixed) = (finding.fix.as_ref()?, text.to_owned());
        fixed.replace_range(fix.span.range(), &fix.text);
        let after = lint::program(&load(&fixed));
        let count = |report: &Report| report.findings.iter().filter(|it| it.rule == finding.rule).count();
        let is_mended = count(&after) < count(&report) && fired(&after).is_subset(&fired(&report));
        (!is_mended).then(|| format!("the fix `{}` leaves {:?}", fix.text, fired(&after)))
    })
}

/// The text under each `== rule rule` line.
fn sections(text: &str) -> impl Iterator<Item = (Vec<&str>, &str)> {
    let parted = text.split("\n== ").skip(1).map(|section| section.split_once('\n').unwrap());
    parted.map(|(rules, body)| (rules.split(' ').collect(), body))
}

#[track_caller]
fn assert_none(complaints: impl Iterator<Item = Option<String>>, fewest_cases: usize) {
    let complaints: Vec<_> = complaints.collect();
    assert!(complaints.len() >= fewest_cases, "only {} cases were read", complaints.len());
    let complaints: Vec<_> = complaints.into_iter().flatten().collect();
    assert!(complaints.is_empty(), "{}", complaints.join("\n"));
}

fn with_condition(declarations: &str, condition: &str) -> String {
    format!("{declarations}\ncheck \"c\" {{\nassert {{\ncondition = {condition}\nerror_message = \"No.\"\n}}\n}}\n")
}

#[test]
fn recorded_cases() {
    let judge = |line| {
        let case: serde_json::Value = serde_json::from_str(line).unwrap();
        let rules: Vec<_> = case["rules"].as_array().unwrap().iter().map(|rule| rule.as_str().unwrap()).collect();
        Some(format!("{}: {}", case["name"], complaint(case["main.tf"].as_str().unwrap(), &rules)?))
    };
    assert_none(include_str!("../cases/lints.jsonl").lines().map(judge), 23);
}

#[test]
fn conditions() {
    let declarations = include_str!("../cases/lints/declarations.tf");
    let complaints = sections(include_str!("../cases/lints/conditions.txt")).flat_map(|(rules, lines)| {
        lines
            .lines()
            .filter(|line| !line.is_empty())
            .map(move |line| Some(format!("{line}\n    {}", complaint(&with_condition(declarations, line), &rules)?)))
    });
    assert_none(complaints, 200);
}

#[test]
fn modules() {
    let judge = |(rules, text): (Vec<_>, _)| Some(format!("{text}    {}", complaint(text, &rules)?));
    assert_none(sections(include_str!("../cases/lints/modules.txt")).map(judge), 25);
}

/// Each rule's section has one block of HCL, in which one line is marked wrong and the next right.
#[test]
fn the_manual_shows_each_rule_wrong_and_right() {
    let manual = include_str!("../../docs/lints.md");
    let complaints = Rule::ALL.into_iter().flat_map(|rule| {
        let (_, section) = manual.split_once(&format!("\n### {}\n", rule.name())).expect("each rule has a section");
        let example = section.split("```").nth(1).unwrap().strip_prefix("hcl\n").unwrap();
        [("# right", rule.name()), ("# wrong", "sound")].map(|(left_out, expected)| {
            let text: String = example.split_inclusive('\n').filter(|it| !it.trim_end().ends_with(left_out)).collect();
            Some(format!("{text}    {}", complaint(&text, &[expected])?))
        })
    });
    assert_none(complaints, 22);
}

#[test]
fn long_chains_and_deep_loops_end() {
    let locals: String = (1..5000).map(|at| format!("l{at} = [local.l{}][0]\n", at - 1)).collect();
    let chain = format!("variable \"x\" {{ type = list(string) }}\nlocals {{\nl0 = var.x\n{locals}}}");
    assert_eq!(complaint(&with_condition(&chain, "local.l4999 != []"), &["never-equal"]), None);

    let nested =
        (0..40).fold("var.x != []".to_owned(), |body, at| format!("alltrue([for v{at} in [1, 2, 3] : {body}])"));
    assert_eq!(complaint(&with_condition("variable \"x\" { type = list(string) }", &nested), &["never-equal"]), None);

    let doubling: String = (1..200).map(|at| format!("l{at} = [local.l{0}, local.l{0}]\n", at - 1)).collect();
    let doubling = format!("variable \"x\" {{ type = string }}\nlocals {{\nl0 = var.x\n{doubling}}}");
    assert_eq!(complaint(&with_condition(&doubling, "length(local.l199) > 0"), &[]), None);
}
