//! `variable` blocks.

use arcstr::ArcStr;
use hclvm_vm::diagnostic::{Code, Diagnostic};
use hclvm_vm::source::Span;
use hclvm_vm::types::{Constraint, Form, Type};
use hclvm_vm::value::{Marks, Value};

use super::{Block, Body, ConditionKind, Expression, Rule};
use crate::syntax::ast::{Expr, Ident};

/// An input variable.
#[derive(Clone, Debug)]
pub struct Variable {
    /// Its name.
    pub name: Ident,
    /// The block's header.
    pub span: Span,
    /// The declared type, or `any`.
    pub constraint: Constraint,
    /// Whether a `type` is written.
    pub has_type: bool,
    /// The default, converted and unmarked. A variable with none is required.
    pub default: Option<Value>,
    /// The default as it is written.
    pub default_expression: Option<Expression>,
    /// Whether its value is marked sensitive.
    pub sensitive: bool,
    /// Whether its value is marked ephemeral.
    pub ephemeral: bool,
    /// Whether null is a value. If not, null takes the default.
    pub nullable: bool,
    /// Whether a module's `source` may read it.
    pub is_const: bool,
    /// Its description, or nothing.
    pub description: ArcStr,
    /// Its `validation` blocks.
    pub validations: Vec<Rule>,
}

/// A module call claims these names for itself.
const RESERVED: [&str; 9] =
    ["source", "version", "providers", "count", "for_each", "lifecycle", "depends_on", "locals", "provider"];

impl Variable {
    /// Whether the text of `--var` or `TF_VAR_` is the value itself, and not an expression.
    pub fn takes_literal_text(&self) -> bool {
        !self.has_type || self.constraint.ty().is_primitive()
    }

    /// The marks that its value carries.
    pub fn marks(&self) -> Marks {
        let mark = |wanted, mark| if wanted { mark } else { Marks::NONE };
        mark(self.sensitive, Marks::SENSITIVE) | mark(self.ephemeral, Marks::EPHEMERAL)
    }

    /// Whether its value must never be printed.
    pub fn is_secret(&self) -> bool {
        self.sensitive || self.ephemeral
    }

    /// For a secret, takes the explanations out of the errors of the expression that sets it.
    /// The literals there carry no marks yet, so an explanation may quote them.
    pub(crate) fn censor(&self, errors: &mut [Diagnostic]) {
        errors
            .iter_mut()
            .filter(|error| self.is_secret() && !error.code.tells_only_names())
            .for_each(Diagnostic::censor);
    }

    pub(crate) fn decode(mut block: Block, errors: &mut Vec<Diagnostic>) -> Self {
        let name = block.name(Code::InvalidVariableName, errors);
        if RESERVED.contains(&name.text.as_str()) {
            let detail = format!("{:?} has a meaning of its own in a module block.", name.text);
            errors.push(Diagnostic::error(Code::InvalidVariableName, detail).at(name.span));
        }
        let body = &mut block.body;
        let ty = body.take("type");
        // A flag that cannot be read still shows that a secret was meant.
        let mut secret = |flag: &str| {
            let written = body.arguments.iter().any(|argument| argument.name.text == flag);
            body.take_bool(flag, errors).unwrap_or(written)
        };
        let mut variable = Self {
            name,
            span: block.header,
            sensitive: secret("sensitive"),
            ephemeral: secret("ephemeral"),
            has_type: ty.is_some(),
            constraint: ty.and_then(|ty| constraint(&ty, errors)).unwrap_or_else(|| Constraint::new(Form::Any)),
            default: None,
            default_expression: body.take("default"),
            nullable: body.take_bool("nullable", errors).unwrap_or(true),
            is_const: body.take_bool("const", errors).unwrap_or(false),
            description: body.take_text("description", errors).unwrap_or_default(),
            validations: Rule::take_all(body, ConditionKind::Validation, errors),
        };
        variable.settle_default(block.retypings, errors);
        for (is_set, kind) in [(variable.sensitive, "sensitive"), (variable.ephemeral, "ephemeral")] {
            errors.extend((is_set && variable.is_const).then(|| {
                let detail = "A `const` variable may name a module's source, which is no secret.";
                Diagnostic::error(Code::SecretConstVariable, detail)
                    .titled(format!("Const variable cannot be {kind}"))
                    .at(variable.span)
            }));
        }
        body.take_text("deprecated", errors);
        let arguments = ["type", "default", "description", "sensitive", "ephemeral", "nullable", "const", "deprecated"];
        block.body.finish(&arguments, &["validation"], errors);
        variable
    }

    /// Converts the default, and again for each override. A new type keeps the `optional()` defaults of the first.
    fn settle_default(&mut self, retypings: Vec<Body>, errors: &mut Vec<Diagnostic>) {
        self.read_default(errors);
        self.default = self.fitted_default(&self.constraint, errors);
        let mut first = None;
        for mut retyping in retypings {
            let own = retyping.take("type").and_then(|ty| constraint(&ty, errors));
            if let Some(written) = retyping.take("default") {
                self.default_expression = Some(written);
                self.read_default(errors);
                self.default = self.fitted_default(own.as_ref().unwrap_or(&self.constraint), errors);
            }
            if let Some(own) = own {
                self.constraint = own.in_place_of(first.get_or_insert_with(|| self.constraint.clone()));
                self.has_type = true;
                self.default = self.fitted_default(&self.constraint, errors);
            }
        }
        if !self.nullable && self.default.as_ref().is_some_and(Value::is_null) {
            errors.push(self.invalid_default("A variable with `nullable = false` cannot default to null.".to_owned()));
        }
    }

    fn read_default(&mut self, errors: &mut Vec<Diagnostic>) {
        self.default = self.default_expression.as_ref().map(|written| {
            written.constant().unwrap_or_else(|mut found| {
                self.censor(&mut found);
                errors.extend(found);
                Value::unknown(Type::Dynamic)
            })
        });
    }

    fn fitted_default(&self, constraint: &Constraint, errors: &mut Vec<Diagnostic>) -> Option<Value> {
        Some(constraint.apply(self.default.as_ref()?).unwrap_or_else(|error| {
            let cause = if self.is_secret() { String::new() } else { format!(": {error}") };
            errors.push(self.invalid_default(format!("The default does not fit the variable's type{cause}.")));
            Value::unknown(constraint.ty().clone())
        }))
    }

    fn invalid_default(&self, detail: String) -> Diagnostic {
        let span = self.default_expression.as_ref().map_or(self.span, Expression::span);
        Diagnostic::error(Code::InvalidDefaultValueForVariable, detail).at(span)
    }
}

/// Reads the `type` of a variable or an output.
pub(super) fn constraint(ty: &Expression, errors: &mut Vec<Diagnostic>) -> Option<Constraint> {
    let any = || Constraint::new(Form::Any).into();
    let parsed = match ty.node() {
        // Only the outermost type may leave out its element type.
        Expr::Name(name) if name == "list" => Ok(Constraint::new(Form::List(any()))),
        Expr::Name(name) if name == "map" => Ok(Constraint::new(Form::Map(any()))),
        Expr::String(text) if ["string", "list", "map"].contains(&text.as_str()) => {
            let meant = if text == "string" { text.to_string() } else { format!("{text}(string)") };
            let error = Diagnostic::error(Code::InvalidQuotedTypeConstraints, "A type is written without quotes.");
            Err(vec![error.at(ty.span()).hint(format!("Write `type = {meant}`."))])
        }
        _ => crate::lower::constraint::parse(&ty.ast, ty.id),
    };
    parsed.map_err(|found| errors.extend(found)).ok()
}
