//! What a run found, as plain data. The command line decides how it looks.

use arcstr::ArcStr;
use hclvm_vm::diagnostic::{Diagnostic, Severity};
use hclvm_vm::source::{Sources, Span};
use hclvm_vm::value::Value;

use crate::config::Expression;
pub use crate::explain::explanation::{Clause, Explanation, Focus, Joint, Operand, Outcome, Witness};
use crate::run::Site;

/// The result of checking a module tree against one set of inputs.
#[derive(Clone, Debug, Default)]
pub struct Report {
    /// Every file that a span in this report points into.
    pub sources: Sources,
    /// One entry for each condition block and instance, in the same order on every run.
    pub conditions: Vec<Condition>,
    /// Every problem that is not a failed condition.
    pub diagnostics: Vec<Diagnostic>,
    /// The root module's outputs that have a value, by name.
    pub outputs: Vec<Output>,
}

/// An output of the root module.
#[derive(Clone, Debug)]
pub struct Output {
    /// Its name.
    pub name: ArcStr,
    /// Its value, which may be unknown or marked, wholly or in part.
    pub value: Value,
}

/// How a run ended, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    /// Nothing blocking failed.
    Valid,
    /// A condition failed, and nothing else went wrong.
    Failed,
    /// The module or its inputs could not be evaluated.
    Error,
}

impl Report {
    /// How the run ended. When `strict`, undecided conditions, failed assertions and warnings block too.
    pub fn verdict(&self, strict: bool) -> Verdict {
        let has = |severity| self.diagnostics.iter().any(|diagnostic| diagnostic.severity == severity);
        let blocks = |condition: &Condition| match condition.status {
            Status::Fail => strict || !condition.advisory,
            Status::Unknown => strict,
            Status::Pass | Status::Error | Status::Skipped => false,
        };
        if has(Severity::Error) {
            Verdict::Error
        } else if self.conditions.iter().any(blocks) || (strict && has(Severity::Warning)) {
            Verdict::Failed
        } else {
            Verdict::Valid
        }
    }

    /// How many conditions have this status.
    pub fn count(&self, status: Status) -> usize {
        self.conditions.iter().filter(|condition| condition.status == status).count()
    }
}

/// One condition block in one instance.
#[derive(Clone, Debug)]
pub struct Condition {
    /// The kind of block.
    pub kind: ConditionKind,
    /// What it guards, behind its module path: `module.app["a"].var.zones`. A key that was never
    /// computed is left out.
    pub address: String,
    /// The outcome.
    pub status: Status,
    /// Whether a failure only warns, as it does inside a `check` block.
    pub advisory: bool,
    /// The `condition` expression.
    pub span: Span,
    /// For a failure: the rendered `error_message`, or why there is none.
    pub message: Option<String>,
    /// For a failed validation: the var file entry or module argument that set the variable.
    pub input_span: Option<Span>,
    /// For an unknown condition: the addresses of the values that would decide it, sorted.
    pub waiting_for: Vec<String>,
    /// For an unknown condition: whether a real plan could not decide it either.
    pub waits_for_apply: bool,
    /// For a failure: the elements and clauses at fault.
    pub explanation: Explanation,
    /// Lint findings on a condition that failed or raised.
    pub hints: Vec<Diagnostic>,
    /// For a condition that failed or raised in an instance of the run: how to evaluate it again.
    pub subject: Option<Subject>,
}

/// A condition, and the site in its run where it was evaluated.
#[derive(Clone, Debug)]
pub struct Subject {
    /// The module instance, with `each`, `count` and `self`.
    pub site: Site,
    /// The `condition` expression.
    pub condition: Expression,
}

impl Condition {
    /// An entry with nothing to explain yet.
    pub fn new(kind: ConditionKind, address: String, status: Status, span: Span) -> Self {
        Self {
            kind,
            address,
            status,
            advisory: kind == ConditionKind::Assert,
            span,
            message: None,
            input_span: None,
            waiting_for: Vec::new(),
            waits_for_apply: false,
            explanation: Explanation::default(),
            hints: Vec::new(),
            subject: None,
        }
    }
}

/// The block that holds a condition.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ConditionKind {
    /// `validation`, in a variable.
    Validation,
    /// `precondition`, in a resource or an output.
    Precondition,
    /// `postcondition`, in a resource.
    Postcondition,
    /// `assert`, in a `check` block.
    Assert,
}

impl ConditionKind {
    /// The block's keyword.
    pub fn name(self) -> &'static str {
        match self {
            Self::Validation => "validation",
            Self::Precondition => "precondition",
            Self::Postcondition => "postcondition",
            Self::Assert => "assert",
        }
    }

    /// Terraform's title for a failure of this kind at `address`.
    pub fn failure_title(self, address: &str) -> &'static str {
        let on_output = address.rsplit('.').nth(1) == Some("output");
        match self {
            Self::Validation => "Invalid value for variable",
            Self::Precondition if on_output => "Module output value precondition failed",
            Self::Precondition => "Resource precondition failed",
            Self::Postcondition => "Resource postcondition failed",
            Self::Assert if address.starts_with("run.") => "Test assertion failed",
            Self::Assert => "Check block assertion failed",
        }
    }
}

/// The outcome of one condition.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Status {
    /// It is true.
    Pass,
    /// It is false.
    Fail,
    /// It depends on a value that is not known offline.
    Unknown,
    /// It raised. The cause is among the diagnostics.
    Error,
    /// Something that it depends on failed.
    Skipped,
}

impl Status {
    /// The word used in reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::Pass => "pass",
            Self::Fail => "fail",
            Self::Unknown => "unknown",
            Self::Error => "error",
            Self::Skipped => "skipped",
        }
    }
}
