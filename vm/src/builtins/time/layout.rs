//! The format strings of `formatdate`, in which a run of one letter stands for a field.

use super::moment::{Moment, push_padded};

const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
const WEEKDAYS: [&str; 7] = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];

pub(super) fn format(mut layout: &str, moment: Moment) -> Result<String, String> {
    let mut out = String::with_capacity(layout.len() + 8);
    while let Some(first) = layout.chars().next() {
        layout = if first == '\'' {
            quoted(&layout[1..], &mut out).ok_or("a quotation that opens with ' is never closed")?
        } else if first.is_ascii_alphabetic() {
            let (run, rest) = layout.split_at(layout.find(|c| c != first).unwrap_or(layout.len()));
            field(run, moment, &mut out).ok_or_else(|| {
                format!("{run:.8} stands for no part of a date; literal letters go between single quotes")
            })?;
            rest
        } else {
            out.push(first);
            &layout[first.len_utf8()..]
        };
    }
    Ok(out)
}

/// Copies the text after an opening quote, in which `''` is a quote, and returns what follows it.
fn quoted<'a>(mut rest: &'a str, out: &mut String) -> Option<&'a str> {
    if let Some(rest) = rest.strip_prefix('\'') {
        out.push('\'');
        return Some(rest);
    }
    loop {
        let (text, tail) = rest.split_once('\'')?;
        out.push_str(text);
        let Some(tail) = tail.strip_prefix('\'') else { return Some(tail) };
        out.push('\'');
        // A doubled quote at the very end also closes: `'a''` gives `a'`.
        if tail.is_empty() {
            return Some(tail);
        }
        rest = tail;
    }
}

fn field(run: &str, moment: Moment, out: &mut String) -> Option<()> {
    let time = moment.local;
    let month = MONTHS[time.month() as usize - 1];
    let weekday = || WEEKDAYS[time.weekday().to_monday_zero_offset() as usize];
    let width = run.len();
    match run {
        "YYYY" => push_padded(out, time.year(), width),
        "YY" => push_padded(out, time.year() % 100, width),
        "MMMM" => out.push_str(month),
        "MMM" => out.push_str(&month[..3]),
        "MM" | "M" => push_padded(out, time.month(), width),
        "DD" | "D" => push_padded(out, time.day(), width),
        "EEEE" => out.push_str(weekday()),
        "EEE" => out.push_str(&weekday()[..3]),
        "hh" | "h" => push_padded(out, time.hour(), width),
        "HH" | "H" => push_padded(out, (time.hour() + 11) % 12 + 1, width),
        "AA" => out.push_str(["AM", "PM"][time.hour() as usize / 12]),
        "aa" => out.push_str(["am", "pm"][time.hour() as usize / 12]),
        "mm" | "m" => push_padded(out, time.minute(), width),
        "ss" | "s" => push_padded(out, time.second(), width),
        "ZZZZZ" => moment.push_offset(out, None, ":"),
        "ZZZZ" => moment.push_offset(out, None, ""),
        "ZZZ" => moment.push_offset(out, Some("UTC"), ""),
        "Z" => moment.push_offset(out, Some("Z"), ":"),
        _ => return None,
    }
    Some(())
}
