//! Source files, and places in them.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

/// Identifies a file within one [`Sources`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileId(pub u32);

/// A range of bytes in one file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    /// The file that the offsets count in.
    pub file: FileId,
    /// The offset of the first byte.
    pub start: u32,
    /// The offset just past the last byte.
    pub end: u32,
}

impl Span {
    /// The span of `range` in `file`. Offsets fit because of [`Source::MAX_BYTES`].
    pub fn new(file: FileId, range: Range<usize>) -> Self {
        Self { file, start: range.start as u32, end: range.end as u32 }
    }

    /// The span from the start of this one to the end of `last`.
    pub fn to(self, last: Span) -> Self {
        Self { end: last.end, ..self }
    }

    /// The bytes covered, for slicing the file's text.
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// Whether `inner` lies wholly inside this span.
    pub fn contains(self, inner: Span) -> bool {
        self.file == inner.file && self.start <= inner.start && inner.end <= self.end
    }
}

/// A line and a column, both counted from 1. Columns count characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    /// The line number.
    pub line: usize,
    /// The column number.
    pub column: usize,
}

/// One file's name and text.
#[derive(Debug)]
pub struct Source {
    name: String,
    text: String,
    /// Built on first use: a run that reports nothing never needs it.
    line_starts: OnceLock<Vec<u32>>,
}

impl Source {
    /// The size of the largest file that a [`Span`] can point into.
    pub const MAX_BYTES: usize = u32::MAX as usize;

    /// The name shown to users: a path, or a description such as `<expression>`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The whole text.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The line and column of a byte offset.
    pub fn position(&self, offset: u32) -> Position {
        let line = self.line_starts().partition_point(|&start| start <= offset);
        let before = self.line_starts()[line - 1] as usize..self.text.floor_char_boundary(offset as usize);
        Position { line, column: self.text[before].chars().count() + 1 }
    }

    /// The bytes of a line, counted from 1, with its line ending.
    pub fn line_range(&self, line: usize) -> Range<usize> {
        let offset = |index: usize| self.line_starts().get(index).map_or(self.text.len(), |&start| start as usize);
        offset(line - 1)..offset(line)
    }

    fn line_starts(&self) -> &[u32] {
        self.line_starts.get_or_init(|| {
            let after_newlines = memchr::memchr_iter(b'\n', self.text.as_bytes()).map(|at| at as u32 + 1);
            std::iter::once(0).chain(after_newlines).collect()
        })
    }
}

/// Every file that spans may point into.
///
/// A clone shares the texts and keeps their ids, so each run can add its own var files to those
/// of a module that was loaded once.
#[derive(Clone, Debug, Default)]
pub struct Sources {
    files: Vec<Arc<Source>>,
    concealed: Arc<Vec<Span>>,
}

impl Sources {
    /// Adds a file of at most [`Source::MAX_BYTES`].
    pub fn add(&mut self, name: impl Into<String>, text: impl Into<String>) -> FileId {
        self.files.push(Arc::new(Source { name: name.into(), text: text.into(), line_starts: OnceLock::new() }));
        FileId(self.files.len() as u32 - 1)
    }

    /// The file with this id.
    pub fn get(&self, file: FileId) -> &Arc<Source> {
        &self.files[file.0 as usize]
    }

    /// Every file, in the order of their ids.
    pub fn files(&self) -> &[Arc<Source>] {
        &self.files
    }

    /// Adds the files that `other` has after its first `skipped`, with what is concealed in them.
    /// Gives the function that takes a span in one of them to its new place.
    pub fn append(&mut self, other: &Sources, skipped: usize) -> impl Fn(Span) -> Option<Span> + use<> {
        let first = self.files.len() as u32;
        let moved =
            move |span: Span| Some(Span { file: FileId(first + span.file.0.checked_sub(skipped as u32)?), ..span });
        self.files.extend_from_slice(&other.files[skipped..]);
        Arc::make_mut(&mut self.concealed).extend(other.concealed.iter().copied().filter_map(moved));
        moved
    }

    /// Records that a span holds, or may hold, a sensitive or ephemeral value.
    pub fn conceal(&mut self, span: Span) {
        Arc::make_mut(&mut self.concealed).push(span);
    }

    /// Whether any part of `span` is concealed. Such text must never be quoted.
    pub fn is_concealed(&self, span: Span) -> bool {
        self.concealed
            .iter()
            .any(|secret| secret.file == span.file && secret.start < span.end && span.start < secret.end)
    }

    /// The text that a span covers.
    pub fn snippet(&self, span: Span) -> &str {
        &self.get(span.file).text[span.range()]
    }
}
