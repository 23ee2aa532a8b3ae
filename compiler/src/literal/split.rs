//! Reads the entries of a very large collection on several threads.
//!
//! Where an entry ends is known only once all before it are read, so each thread starts at a guess. Its share is
//! used only if the share before it ended at exactly that place. A wrong guess costs time, and changes no result.

use hclvm_vm::types::Constraint;
use memchr::memmem;

use super::VarFile;
use super::habits::Habits;
use super::typed::Typed;
use crate::workers;

/// The bytes that one thread reads at a time.
const SHARE: usize = if cfg!(test) { 64 } else { 1 << 20 };
/// A collection is split once this much of it has been read, if twice as much of the file is left.
pub(super) const WORTH_THREADS: usize = 4 * SHARE;

/// The entries of a list, set or map.
#[derive(Clone, Copy)]
pub(super) struct Entries<'c> {
    pub element: &'c Constraint,
    pub has_keys: bool,
}

/// Reads on from the end of an entry, to the end of a later one, for as long as the guesses hold.
#[cold]
pub(super) fn read_on<'a, R: VarFile<'a>>(typed: &mut Typed<R>, entries: Entries) {
    let (text, first) = (typed.reader.text(), typed.reader.offset());
    if text.len() - first < 2 * WORTH_THREADS || rayon::current_num_threads() == 1 {
        return;
    }
    loop {
        // The collection may end anywhere, so each round risks only as much as has been read.
        let (reader, start) = (&typed.reader, typed.reader.offset());
        let end = text.len().min(start + 2 * WORTH_THREADS + (start - first));
        let guesses = (start..end).step_by(SHARE).skip(1).map_while(|from| guess(reader, entries, from));
        let bounds: Vec<usize> = [start].into_iter().chain(guesses).collect();
        let shares = workers::in_parallel(bounds.array_windows().collect::<Vec<_>>().as_slice(), |&&[start, end]| {
            let (mut share, mut habits) = (Typed::on_one_thread(reader.moved(start, text.len())), Habits::default());
            while share.reader.offset() < end {
                share.keep_entry(entries, &mut habits)?.then_some(())?;
            }
            (share.reader.offset() == end).then(|| (share.parts.into_entries(), end))
        });
        if shares.is_empty() {
            return;
        }
        for share in shares {
            let Some((parts, end)) = share else { return };
            typed.parts.append(parts);
            typed.reader = typed.reader.moved(end, text.len());
        }
    }
}

/// A place soon after `from` that has the same separator as follows `reader`, and then a few entries.
fn guess<'a, R: VarFile<'a>>(reader: &R, entries: Entries, from: usize) -> Option<usize> {
    const ENTRIES_TRIED: usize = 3;
    const MOST_GUESSES: usize = 256;
    let bytes = reader.text().as_bytes();
    let separates = |byte: &u8| byte.is_ascii_whitespace() || *byte == b',';
    let separator_at = |at: usize| &bytes[at..][..bytes[at..].iter().take_while(|byte| separates(byte)).count()];
    let (separator, limit) = (separator_at(reader.offset()), bytes.len().min(from + SHARE));
    let places = memmem::find_iter(bytes.get(from..limit).filter(|_| !separator.is_empty())?, separator);
    let places = places.map(|at| from + at).take(16 * MOST_GUESSES);
    let is_alike = |&at: &usize| !separates(&bytes[at - 1]) && separator_at(at) == separator;
    places.filter(is_alike).take(MOST_GUESSES).find(|&at| {
        let (mut trial, mut habits) = (Typed::on_one_thread(reader.moved(at, limit)), Habits::default());
        (0..ENTRIES_TRIED).all(|_| trial.keep_entry(entries, &mut habits) == Some(true))
    })
}
