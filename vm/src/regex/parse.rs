//! Parses RE2 syntax into the tree that `regex-automata` compiles.

use std::mem;

use regex_syntax::hir::{Capture, ClassUnicode, Hir, Look, Repetition};

use super::alphabet::Alphabet;
use super::class::{self, Mode};
use super::error::{Problem, RegexError};
use super::escape::{eat, escaped, take, take_until};

/// The largest count, and the largest product of nested counts.
pub(super) const MAX_COUNT: u32 = 1000;
/// The most levels of captures, repetitions, sequences and alternatives.
pub(super) const MAX_HEIGHT: usize = 1000;
/// The most ranges of characters that a pattern may test once its counts are written out.
const MAX_SIZE: usize = 3_000_000;

#[derive(Debug)]
pub(super) struct Parsed {
    pub hir: Hir,
    pub height: usize,
    pub groups: Vec<Option<Box<str>>>,
}

impl super::Regex {
    /// The pattern's tree, as far as it concerns ASCII text.
    pub fn tree(&self) -> &Hir {
        &self.parsed.hir
    }
}

/// Parses a pattern into a tree that is right for text in `alphabet`.
pub(super) fn parse(pattern: &str, alphabet: &Alphabet, loose_names: bool) -> Result<Parsed, RegexError> {
    let tail = pattern.rfind(":]").map_or(usize::MAX, |last| pattern.len() - last);
    let (level, outer, groups) = Default::default();
    let mut parser = Parser { rest: pattern, tail, loose_names, alphabet, level, outer, groups };
    let at = |remaining: usize| {
        move |problem| RegexError { problem, position: pattern[..pattern.len() - remaining].chars().count() }
    };
    let mut follows_repetition = false;
    while !parser.rest.is_empty() {
        let place = at(parser.rest.len());
        follows_repetition = parser.step(follows_repetition).map_err(place)?;
    }
    if !parser.outer.is_empty() {
        return Err(at(parser.level.opened_at)(Problem::UnclosedGroup));
    }
    let Node { hir, height, .. } = parser.level.close().map_err(at(pattern.len()))?;
    Ok(Parsed { hir, height, groups: parser.groups })
}

#[derive(Clone, Copy, Default)]
struct Flags {
    ignore_case: bool,
    multiline: bool,
    dot_matches_newline: bool,
    lazy: bool,
}

/// A tree, with the measures that the limits apply to.
struct Node {
    hir: Hir,
    height: usize,
    size: usize,
    /// The largest product of nested counts.
    count: u32,
}

impl Node {
    fn leaf(hir: Hir, size: usize) -> Self {
        Self { hir, height: 1, size: size.max(1), count: 1 }
    }

    fn wrap(self, parent: impl FnOnce(Box<Hir>) -> Hir) -> Result<Self, Problem> {
        Self { hir: parent(Box::new(self.hir)), height: self.height + 1, ..self }.checked()
    }

    fn join(mut children: Vec<Self>, parent: fn(Vec<Hir>) -> Hir) -> Result<Self, Problem> {
        if children.len() == 1 {
            return Ok(children.remove(0));
        }
        let height = children.iter().map(|child| child.height).max().unwrap_or(0) + 1;
        let size = children.iter().map(|child| child.size).sum::<usize>() + 1;
        let count = children.iter().map(|child| child.count).max().unwrap_or(1);
        Self { hir: parent(children.into_iter().map(|child| child.hir).collect()), height, size, count }.checked()
    }

    fn checked(self) -> Result<Self, Problem> {
        match self {
            Self { count, .. } if count > MAX_COUNT => Err(Problem::Count),
            Self { height, .. } if height > MAX_HEIGHT => Err(Problem::TooDeep),
            Self { size, .. } if size > MAX_SIZE => Err(Problem::TooLarge),
            _ => Ok(self),
        }
    }
}

/// The group being read, or the whole pattern.
#[derive(Default)]
struct Level {
    flags: Flags,
    capture: Option<u32>,
    /// How many bytes of the pattern remained at its `(`.
    opened_at: usize,
    alternatives: Vec<Node>,
    sequence: Vec<Node>,
}

impl Level {
    fn end_alternative(&mut self) -> Result<(), Problem> {
        self.alternatives.push(Node::join(mem::take(&mut self.sequence), Hir::concat)?);
        Ok(())
    }

    fn close(mut self) -> Result<Node, Problem> {
        self.end_alternative()?;
        let node = Node::join(self.alternatives, Hir::alternation)?;
        match self.capture {
            Some(index) => node.wrap(|sub| Hir::capture(Capture { index, name: None, sub })),
            None => Ok(node),
        }
    }
}

struct Parser<'a> {
    rest: &'a str,
    /// See [`Mode::tail`].
    tail: usize,
    /// See [`Mode::loose_names`].
    loose_names: bool,
    alphabet: &'a Alphabet,
    level: Level,
    outer: Vec<Level>,
    groups: Vec<Option<Box<str>>>,
}

impl Parser<'_> {
    /// Reads one item, and says whether it was a repetition.
    fn step(&mut self, follows_repetition: bool) -> Result<bool, Problem> {
        match self.counts() {
            Some(_) if follows_repetition => Err(Problem::DoubleRepetition),
            Some((min, max)) => self.repeat(min, max).map(|()| true),
            None => self.item().map(|()| false),
        }
    }

    fn item(&mut self) -> Result<(), Problem> {
        let flags = self.level.flags;
        let Self { tail, loose_names, .. } = *self;
        let mode = Mode { fold: flags.ignore_case, ascii: self.alphabet.is_ascii(), loose_names, tail };
        if let Some(class) = class::shorthand(&mut self.rest, mode) {
            self.push_class(class?);
            return Ok(());
        }
        match take(&mut self.rest).expect("the caller saw a character") {
            '(' => self.open_group()?,
            ')' => {
                let group = mem::replace(&mut self.level, self.outer.pop().ok_or(Problem::UnopenedGroup)?);
                self.level.sequence.push(group.close()?);
            }
            '|' => self.level.end_alternative()?,
            '^' => self.push_look(if flags.multiline { Look::StartLF } else { Look::Start }),
            '$' => self.push_look(if flags.multiline { Look::EndLF } else { Look::End }),
            '.' if flags.dot_matches_newline => self.push_class(class::range(0, char::MAX.into())),
            '.' => self.push_class(class::finish(class::range(0x0a, 0x0a), false, true)),
            '[' => {
                let class = class::bracketed(&mut self.rest, mode)?;
                self.push_class(class);
            }
            '\\' => self.escape()?,
            plain => self.push_character(plain.into()),
        }
        Ok(())
    }

    fn escape(&mut self) -> Result<(), Problem> {
        let looks = [("A", Look::Start), ("z", Look::End), ("b", Look::WordAscii), ("B", Look::WordAsciiNegate)];
        if let Some((_, look)) = looks.into_iter().find(|(letter, _)| eat(&mut self.rest, letter)) {
            self.push_look(look);
        } else if eat(&mut self.rest, "Q") {
            let quoted = take_until(&mut self.rest, r"\E").unwrap_or_else(|| mem::take(&mut self.rest));
            quoted.chars().for_each(|character| self.push_character(character.into()));
        } else {
            let code = escaped(&mut self.rest)?;
            self.push_character(code);
        }
        Ok(())
    }

    fn push_look(&mut self, look: Look) {
        self.level.sequence.push(Node::leaf(Hir::look(look), 1));
    }

    fn push_character(&mut self, code: u32) {
        match char::from_u32(code) {
            Some(character) if !self.level.flags.ignore_case => {
                self.level.sequence.push(Node::leaf(Hir::literal(character.encode_utf8(&mut [0; 4]).as_bytes()), 1));
            }
            _ => self.push_class(class::finish(class::range(code, code), true, false)),
        }
    }

    fn push_class(&mut self, class: ClassUnicode) {
        // The first parse, which is for ASCII, judges the size for every alphabet.
        let size = if self.alphabet.is_ascii() { class.ranges().len() } else { 1 };
        self.level.sequence.push(Node::leaf(self.alphabet.restrict(class), size));
    }

    /// Reads the least and greatest count of a repetition, if one is next. Any other `{` is a plain character.
    fn counts(&mut self) -> Option<(u32, Option<u32>)> {
        let mut rest = self.rest;
        let counts = match take(&mut rest)? {
            '*' => (0, None),
            '+' => (1, None),
            '?' => (0, Some(1)),
            '{' => {
                let min = count(&mut rest)?;
                let max = if eat(&mut rest, ",") { count(&mut rest) } else { Some(min) };
                if !eat(&mut rest, "}") {
                    return None;
                }
                (min, max)
            }
            _ => return None,
        };
        self.rest = rest;
        Some(counts)
    }

    fn repeat(&mut self, min: u32, max: Option<u32>) -> Result<(), Problem> {
        let copies = max.unwrap_or(min.max(1));
        if copies < min || copies > MAX_COUNT {
            return Err(Problem::Count);
        }
        // The `U` flag swaps the meanings of `a*` and `a*?`.
        let has_question_mark = eat(&mut self.rest, "?");
        let greedy = has_question_mark == self.level.flags.lazy;
        let mut node = self.level.sequence.pop().ok_or(Problem::NothingToRepeat)?;
        node.count = (node.count * copies).max(1);
        node.size = node.size.saturating_mul(copies as usize) + 1;
        self.level.sequence.push(node.wrap(|sub| Hir::repetition(Repetition { min, max, greedy, sub }))?);
        Ok(())
    }

    /// Reads what follows a `(`: the start of a group, or flags for the rest of the present one.
    fn open_group(&mut self) -> Result<(), Problem> {
        let mut group = Level { flags: self.level.flags, opened_at: self.rest.len() + 1, ..Level::default() };
        if ["?=", "?!", "?<=", "?<!"].iter().any(|start| self.rest.starts_with(start)) {
            return Err(Problem::LookAround);
        } else if eat(&mut self.rest, "?P<") || eat(&mut self.rest, "?<") {
            let is_name = |name: &&str| !name.is_empty() && name.bytes().all(regex_syntax::is_word_byte);
            let name = take_until(&mut self.rest, ">").filter(is_name).ok_or(Problem::GroupName)?;
            group.capture = Some(self.add_group(Some(name.into())));
        } else if eat(&mut self.rest, "?") {
            self.read_flags(&mut group.flags, true);
            if eat(&mut self.rest, "-") && !self.read_flags(&mut group.flags, false) {
                return Err(Problem::GroupSyntax);
            } else if eat(&mut self.rest, ")") {
                self.level.flags = group.flags;
                return Ok(());
            } else if !eat(&mut self.rest, ":") {
                return Err(Problem::GroupSyntax);
            }
        } else {
            group.capture = Some(self.add_group(None));
        }
        self.outer.push(mem::replace(&mut self.level, group));
        Ok(())
    }

    fn add_group(&mut self, name: Option<Box<str>>) -> u32 {
        self.groups.push(name);
        self.groups.len() as u32
    }

    /// Sets each flag whose letter is next to `value`, and says whether there was any.
    fn read_flags(&mut self, flags: &mut Flags, value: bool) -> bool {
        let before = self.rest.len();
        loop {
            match self.rest.as_bytes().first() {
                Some(b'i') => flags.ignore_case = value,
                Some(b'm') => flags.multiline = value,
                Some(b's') => flags.dot_matches_newline = value,
                Some(b'U') => flags.lazy = value,
                _ => return self.rest.len() < before,
            }
            self.rest = &self.rest[1..];
        }
    }
}

/// Reads digits with no leading zero, if they are next.
fn count(rest: &mut &str) -> Option<u32> {
    let (digits, after) = rest.split_at(rest.bytes().take_while(u8::is_ascii_digit).count());
    if matches!(digits.as_bytes(), [] | [b'0', _, ..]) {
        return None;
    }
    *rest = after;
    Some(digits.parse().unwrap_or(u32::MAX))
}
