//! What one run is given: values for the root variables, and values that only a provider could give.

use arcstr::ArcStr;
use foldhash::HashMap;
use hclvm_vm::diagnostic::Diagnostic;
use hclvm_vm::limits::Limits;
use hclvm_vm::source::{Sources, Span};
use hclvm_vm::value::Value;

use crate::address::Address;

/// Everything that may differ between two runs of one program.
#[derive(Clone, Debug)]
pub struct Inputs {
    /// The program's files, followed by those that these inputs were read from.
    pub sources: Sources,
    /// The winning value of each root variable that has one. In a folder with no configuration
    /// files, each of these is a variable, untyped.
    pub variables: HashMap<ArcStr, Assignment>,
    /// Values that stand in for the arguments of module calls, by the address of the variable.
    pub arguments: HashMap<Address, Assignment>,
    /// Attributes of resources and outputs of modules.
    pub supplied: Supplied,

    /// Whether a required variable with no value is a typed unknown, and not an error.
    pub allow_unset: bool,
    /// The value of `terraform.workspace`. With none it is `default`, or in a reusable module unknown.
    pub workspace: Option<ArcStr>,

    /// The bounds on size and work.
    pub limits: Limits,
    /// What went wrong in reading these inputs. After an error, `check` evaluates nothing.
    pub diagnostics: Vec<Diagnostic>,
}

impl Inputs {
    /// No values at all, for the program that was loaded from `sources`.
    pub fn new(sources: Sources) -> Self {
        Self {
            sources,
            variables: HashMap::default(),
            arguments: HashMap::default(),
            supplied: Supplied::default(),

            allow_unset: false,
            workspace: None,

            limits: Limits::default(),
            diagnostics: Vec::new(),
        }
    }
}

/// The value given to a root variable.
#[derive(Clone, Debug)]
pub struct Assignment {
    /// The value, without the variable's marks.
    pub value: Value,
    /// The value's text, if it came from a file.
    pub span: Option<Span>,
    /// Whether the variable's constraint has been applied already, so that it need not be walked again.
    pub converted: bool,
}

/// Values that stand in for a provider's, or for a module's outputs.
#[derive(Clone, Debug, Default)]
pub struct Supplied {
    /// An address with no keys at all, or without its last, covers every instance that has no entry of its own.
    pub by_address: HashMap<Address, Supply>,
    /// The instances in a state or a plan, each under its own address.
    pub(crate) recorded: HashMap<Address, Recorded>,
    pub(crate) made_up: MadeUpText,
    /// The root module's `provider` blocks that a test has its own for, such as `aws.east`.
    pub(crate) replaced_providers: Vec<String>,
}

/// The strings that a mock gives where a test gives none.
///
/// Those of a repeatable mock are 4 to 15 letters and digits, which only the engine knows. So a test is tried on several.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum MadeUpText {
    /// Eight digits and small letters, as the engine itself draws them.
    #[default]
    Random,
    /// So many small letters.
    SmallLetters(usize),
    /// So many characters, with a digit first and letters of both cases.
    Mixed(usize),
}

/// The attributes of one instance in a file, with any marks on their parts.
#[derive(Clone, Debug)]
pub(crate) enum Recorded {
    /// As an earlier apply left them.
    State(Value),
    /// As a plan expects them.
    Plan(Value),
}

impl Supplied {
    /// Whether no value is supplied.
    pub fn is_empty(&self) -> bool {
        self.by_address.is_empty() && self.recorded.is_empty()
    }
}

/// The attributes of one resource instance, or the outputs of one module instance.
#[derive(Clone, Debug)]
pub struct Supply {
    /// An object, with any marks on its parts.
    pub value: Value,
    /// Where its address was written.
    pub span: Option<Span>,
    /// Where it came from.
    pub kind: SupplyKind,
}

/// The source of a [`Supply`], which decides how far it is trusted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SupplyKind {
    /// Written by hand. An address that matches no instance is a warning.
    Data,
    /// A test's mock or override that a plan has already.
    Mock,
    /// One that waits for the apply, so that a plan knows none of its values.
    LateMock,
}

impl SupplyKind {
    pub(crate) fn is_mock(self) -> bool {
        matches!(self, Self::Mock | Self::LateMock)
    }
}
