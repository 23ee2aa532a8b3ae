//! Loads a module once, and checks many inputs from several threads.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::thread;

use hclvm_compiler::inputs::InputsBuilder;
use hclvm_compiler::report::{Report, Verdict};
use hclvm_compiler::{Program, Run};
use hclvm_vm::host::Sealed;

const MODULE: &str = r#"
variable "ports" {
  type = map(number)

  validation {
    condition     = alltrue([for port in var.ports : port > 1023])
    error_message = "Ports below 1024 are privileged."
  }
}
"#;

fn check(program: &Arc<Program>, port: u16) -> Report {
    let mut inputs = InputsBuilder::new(program);
    inputs.var_text("request.tfvars", format!("ports = {{ admin = 8443, web = {port} }}"));
    Run::new(program.clone(), inputs.build(), Arc::new(Sealed)).check()
}

fn main() {
    let program = &Program::load(&BTreeMap::from([("main.tf".to_owned(), MODULE.to_owned())]));

    let reports: Vec<Report> = thread::scope(|scope| {
        let share = |first: u16| scope.spawn(move || (first..first + 500).map(|port| check(program, port)).collect());
        let threads: [thread::ScopedJoinHandle<Vec<Report>>; 4] = [1000, 2000, 3000, 4000].map(share);
        threads.into_iter().flat_map(|thread| thread.join().expect("a check does not panic")).collect()
    });

    let failed: Vec<&Report> = reports.iter().filter(|report| report.verdict(false) == Verdict::Failed).collect();
    let witness = &failed[0].conditions[0].explanation.witnesses[0];
    println!("{} of {} inputs fail, the first at {}", failed.len(), reports.len(), witness.path);
    assert_eq!((failed.len(), witness.path.as_str()), (24, r#"var.ports["web"]"#));
}
