//! The tokens of HCL's native syntax.

use logos::Logos;

/// A kind of token. Keywords are not reserved, so `for` and `true` are [`Token::Name`]s.
///
/// Those with a pattern come straight from logos. The others depend on what is open, which
/// [`Tokens`](super::Tokens) keeps track of.
#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[ \t]+")]
pub enum Token {
    /// An identifier or a keyword.
    #[regex(r"[a-zA-Z_][a-zA-Z0-9_-]*")]
    Name,
    /// Digits, with any fraction and exponent. `1.2.3` is one token, which the parser refuses.
    #[regex(r"[0-9](\.*([0-9]|[eE][+-]?[0-9]))*")]
    Number,
    /// A line ending outside a string.
    #[regex(r"\r?\n")]
    Newline,
    /// `# a`, `// a` or `/* a */`, without a line ending.
    #[token("#")]
    #[token("//")]
    #[token("/*")]
    Comment,
    /// `(`
    #[token("(")]
    OpenParen,
    /// `)`
    #[token(")")]
    CloseParen,
    /// `[`
    #[token("[")]
    OpenBracket,
    /// `]`
    #[token("]")]
    CloseBracket,
    /// `{`
    #[token("{")]
    OpenBrace,
    /// `}`
    #[token("}")]
    CloseBrace,
    /// `,`
    #[token(",")]
    Comma,
    /// `.`
    #[token(".")]
    Dot,
    /// `...`
    #[token("...")]
    Ellipsis,
    /// `:`
    #[token(":")]
    Colon,
    /// `::`
    #[token("::")]
    DoubleColon,
    /// `?`
    #[token("?")]
    Question,
    /// `=`
    #[token("=")]
    Assign,
    /// `=>`
    #[token("=>")]
    Arrow,
    /// `!`
    #[token("!")]
    Not,
    /// `||`
    #[token("||")]
    Or,
    /// `&&`
    #[token("&&")]
    And,
    /// `==`
    #[token("==")]
    Equal,
    /// `!=`
    #[token("!=")]
    NotEqual,
    /// `<`
    #[token("<")]
    Less,
    /// `<=`
    #[token("<=")]
    LessOrEqual,
    /// `>`
    #[token(">")]
    Greater,
    /// `>=`
    #[token(">=")]
    GreaterOrEqual,
    /// `+`
    #[token("+")]
    Plus,
    /// `-`
    #[token("-")]
    Minus,
    /// `*`
    #[token("*")]
    Star,
    /// `/`
    #[token("/")]
    Slash,
    /// `%`
    #[token("%")]
    Percent,
    /// A whole quoted string that has no `${` or `%{` sequence.
    String,
    /// The `"` that starts any other quoted string.
    #[token("\"")]
    OpenQuote,
    /// The `"` that ends it.
    CloseQuote,
    /// `<<EOT` or `<<-EOT`, with its line ending.
    OpenHeredoc,
    /// The line that ends a heredoc, without its line ending.
    CloseHeredoc,
    /// Literal text in a template: at most one line, with its ending.
    Text,
    /// `${` or `${~`.
    OpenInterpolation,
    /// `%{` or `%{~`.
    OpenDirective,
    /// The `}` or `~}` that ends an interpolation or a directive.
    #[token("~}")]
    CloseSequence,
    /// An empty token where a quoted string meets the end of its line.
    UnclosedQuote,
    /// A `/*` with no `*/`, and all that follows it.
    UnclosedComment,
    /// A character that has no meaning where it stands.
    Invalid,
}
