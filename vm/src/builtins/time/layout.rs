//! The format strings of `formatdate`, in which a run of one letter stands for a field.

use super::Moment;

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
    let mut out = String::new();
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
    let number = |value: i16| format!("{value:0width$}", width = run.len());
    let month = MONTHS[time.month() as usize - 1];
    let weekday = || WEEKDAYS[time.weekday().to_monday_zero_offset() as usize];
    let text: &str = match run {
        "YYYY" => &number(time.year()),
        "YY" => &number(time.year() % 100),
        "MMMM" => month,
        "MMM" => &month[..3],
        "MM" | "M" => &number(time.month().into()),
        "DD" | "D" => &number(time.day().into()),
        "EEEE" => weekday(),
        "EEE" => &weekday()[..3],
        "hh" | "h" => &number(time.hour().into()),
        "HH" | "H" => &number(((time.hour() + 11) % 12 + 1).into()),
        "AA" => ["AM", "PM"][time.hour() as usize / 12],
        "aa" => ["am", "pm"][time.hour() as usize / 12],
        "mm" | "m" => &number(time.minute().into()),
        "ss" | "s" => &number(time.second().into()),
        "ZZZZZ" => &moment.offset_text(None, ":"),
        "ZZZZ" => &moment.offset_text(None, ""),
        "ZZZ" => &moment.offset_text(Some("UTC"), ""),
        "Z" => &moment.offset_text(Some("Z"), ":"),
        _ => return None,
    };
    out.push_str(text);
    Some(())
}
