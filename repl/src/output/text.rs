//! Text for people, in which only our own styles can be escape sequences.

use std::fmt::Display;

use anstyle::{AnsiColor, Style};

use super::inert::escape_controls;

/// What a piece of text means, which decides how it looks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    /// Ordinary text.
    Plain,
    /// A title or a name.
    Strong,
    /// Margins and asides.
    Faint,
    /// A pass.
    Good,
    /// A failure or an error.
    Bad,
    /// A warning, or something undecided.
    Caution,
    /// A note, a hint or a related place.
    Info,
}

impl Tone {
    fn style(self) -> Style {
        match self {
            Self::Plain => Style::new(),
            Self::Strong => Style::new().bold(),
            Self::Faint => Style::new().dimmed(),
            Self::Good => AnsiColor::Green.on_default().bold(),
            Self::Bad => AnsiColor::Red.on_default().bold(),
            Self::Caution => AnsiColor::Yellow.on_default().bold(),
            Self::Info => AnsiColor::Cyan.on_default(),
        }
    }
}

/// Styled text. Control characters in whatever is added are escaped.
#[derive(Clone, Debug)]
pub struct Text {
    buffer: String,
    color: bool,
}

impl Text {
    /// An empty text, with or without colour.
    pub fn new(color: bool) -> Self {
        Self { buffer: String::new(), color }
    }

    /// Whether styles are written.
    pub fn has_color(&self) -> bool {
        self.color
    }

    /// Adds text in a tone.
    pub fn add(&mut self, tone: Tone, text: impl Display) -> &mut Self {
        let text = text.to_string();
        let text = escape_controls(&text);
        if self.color {
            let style = tone.style();
            self.buffer += &format!("{style}{text}{style:#}");
        } else {
            self.buffer += &text;
        }
        self
    }

    /// Adds ordinary text.
    pub fn plain(&mut self, text: impl Display) -> &mut Self {
        self.add(Tone::Plain, text)
    }

    /// Ends the line.
    pub fn end_line(&mut self) -> &mut Self {
        self.buffer.push('\n');
        self
    }

    /// Adds what a drawing library made of text that was already escaped.
    pub(crate) fn drawn(&mut self, drawing: &str) -> &mut Self {
        self.buffer += drawing;
        self
    }

    /// The text so far.
    pub fn as_str(&self) -> &str {
        &self.buffer
    }
}
