//! The rules by name, and what they report.

use hclvm_vm::diagnostic::Diagnostic;
use hclvm_vm::source::Span;

/// A kind of mistake.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Rule {
    /// `can()` around a test whose `false` it throws away.
    CanIgnoresResult,
    /// A `lookup` or `try` fallback for an `optional()` attribute, which is null and never absent.
    DefaultNeverUsed,
    /// `[*]` on a map.
    SplatOnMap,
    /// A comparison between types that are never equal.
    NeverEqual,
    /// A constant pattern that Terraform refuses.
    InvalidRegex,
    /// An expression that fails for every input.
    AlwaysRaises,
    /// A branch of a condition that gives null or another type.
    NotABool,
    /// An `optional()` attribute with no default, used where null raises.
    UnguardedNull,
    /// A `for` variable of the condition, used in `error_message`.
    LoopNameInMessage,
    /// A default that breaks its variable's own rule.
    DefaultFails,
    /// A rule that `required_version` allows to run where it cannot.
    NeedsNewerTerraform,
}

impl Rule {
    /// Every rule.
    pub const ALL: [Self; 11] = [
        Self::CanIgnoresResult,
        Self::DefaultNeverUsed,
        Self::SplatOnMap,
        Self::NeverEqual,
        Self::InvalidRegex,
        Self::AlwaysRaises,
        Self::NotABool,
        Self::UnguardedNull,
        Self::LoopNameInMessage,
        Self::DefaultFails,
        Self::NeedsNewerTerraform,
    ];

    /// The name in reports and in `hclvm:ignore` comments.
    pub fn name(self) -> &'static str {
        self.name_and_title().0
    }

    fn name_and_title(self) -> (&'static str, &'static str) {
        match self {
            Self::CanIgnoresResult => ("can-ignores-result", "can() ignores the result of its test"),
            Self::DefaultNeverUsed => ("default-never-used", "Fallback is never used"),
            Self::SplatOnMap => ("splat-on-map", "Splat on a map"),
            Self::NeverEqual => ("never-equal", "Values are never equal"),
            Self::InvalidRegex => ("invalid-regex", "Invalid regular expression"),
            Self::AlwaysRaises => ("always-raises", "Expression always raises an error"),
            Self::NotABool => ("not-a-bool", "Condition is not a bool"),
            Self::UnguardedNull => ("unguarded-null", "Optional attribute may be null"),
            Self::LoopNameInMessage => ("loop-name-in-message", "Loop variable in error message"),
            Self::DefaultFails => ("default-fails", "Default fails its own validation"),
            Self::NeedsNewerTerraform => ("needs-newer-terraform", "Condition needs a newer Terraform"),
        }
    }

    pub(super) fn at(self, span: Span, reason: impl Into<String>) -> Finding {
        Finding { rule: self, diagnostic: Diagnostic::warning(self.name_and_title().1, reason).at(span), fix: None }
    }
}

/// One mistake.
#[derive(Clone, Debug)]
pub struct Finding {
    /// Its kind.
    pub rule: Rule,
    /// Its place and reason. The hint quotes the fix, if that is short.
    pub diagnostic: Diagnostic,
    /// The corrected expression, where one exists.
    pub fix: Option<Fix>,
}

/// A corrected expression.
#[derive(Clone, Debug)]
pub struct Fix {
    /// What it replaces.
    pub span: Span,
    /// Its source text.
    pub text: String,
}

impl Finding {
    /// The place at fault.
    pub fn span(&self) -> Span {
        self.diagnostic.span.expect("every finding is made with a place")
    }

    pub(super) fn label(self, span: Span, text: impl Into<String>) -> Self {
        Self { diagnostic: self.diagnostic.label(span, text), ..self }
    }

    /// Says what to do, for when there is no fix to quote.
    pub(super) fn advise(self, advice: impl Into<String>) -> Self {
        Self { diagnostic: self.diagnostic.hint(advice.into()), ..self }
    }

    pub(super) fn fix(mut self, span: Span, text: impl Into<Option<String>>) -> Self {
        const LONGEST_QUOTED: usize = 200;
        let Some(text) = text.into() else { return self };
        // Comments, heredocs and objects need their line breaks.
        let can_fold = !text.contains('\n') || !["#", "//", "<<", "{\n", "{\r"].iter().any(|it| text.contains(it));
        let line = text.lines().map(str::trim).collect::<Vec<_>>().join(" ");
        if can_fold && line.len() <= LONGEST_QUOTED {
            self.diagnostic.hint = Some(format!("Write `{line}`."));
        }
        Self { fix: Some(Fix { span, text }), ..self }
    }
}
