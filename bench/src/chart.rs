//! The chart: each tool's CPU time on each workload, as dots on a logarithmic axis.

use std::fmt::Write;

/// One workload.
pub struct Row {
    pub name: &'static str,
    /// One time for each tool, hclvm's first.
    pub seconds: Vec<f64>,
    pub note: String,
}

const COLOURS: [&str; 3] = ["#0072b2", "#d55e00", "#009e73"];
const TICKS: [&str; 6] = ["1 ms", "10 ms", "100 ms", "1 s", "10 s", "100 s"];
const WIDTH: f64 = 760.0;
const LEFT: f64 = 110.0;
const TOP: f64 = 70.0;
const DECADE: f64 = 112.0;
const LINE: f64 = 22.0;

pub fn draw(title: &str, tools: &[&str], rows: &[Row]) -> String {
    let bottom = TOP + LINE * rows.len() as f64;
    let height = bottom + 30.0;
    let mut svg = format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" width="{WIDTH}" font-family="sans-serif" font-size="13" fill="#222">
<title>{title}</title>
<rect width="100%" height="100%" fill="#fff"/>
<text x="16" y="26" font-size="15" font-weight="bold">{title}</text>
"##
    );
    for (index, tool) in tools.iter().enumerate() {
        let x = LEFT + 160.0 * index as f64;
        dot(&mut svg, x, 48.0, index);
        label(&mut svg, x + 10.0, 48.0, "start", tool);
    }
    for (index, tick) in TICKS.iter().enumerate() {
        let x = LEFT + DECADE * index as f64;
        _ = writeln!(svg, r##"<path d="M{x} {TOP}V{bottom}" stroke="#e4e4e4"/>"##);
        label(&mut svg, x, bottom + 12.0, "middle", tick);
    }
    for (index, row) in rows.iter().enumerate() {
        draw_row(&mut svg, row, TOP + LINE * (index as f64 + 0.5));
    }
    svg + "</svg>\n"
}

fn draw_row(svg: &mut String, row: &Row, y: f64) {
    let places: Vec<f64> =
        row.seconds.iter().map(|time| LEFT + DECADE * (time.log10() + 3.0).clamp(0.0, 5.0)).collect();
    let last = places.iter().copied().fold(LEFT, f64::max);
    label(svg, LEFT - 14.0, y, "end", row.name);
    _ = writeln!(svg, r##"<path d="M{:.1} {y}H{last:.1}" stroke="#bbb"/>"##, places[0]);
    places.iter().enumerate().for_each(|(tool, &x)| dot(svg, x, y, tool));
    label(svg, WIDTH - 16.0, y, "end", &row.note.replace('>', "&gt;"));
}

/// The last tool's is a ring, which leaves a dot in the same place visible.
fn dot(svg: &mut String, x: f64, y: f64, tool: usize) {
    let colour = COLOURS[tool];
    let fill = if tool == COLOURS.len() - 1 { "none" } else { colour };
    _ = writeln!(svg, r#"<circle cx="{x:.1}" cy="{y}" r="4.5" fill="{fill}" stroke="{colour}" stroke-width="2"/>"#);
}

fn label(svg: &mut String, x: f64, y: f64, anchor: &str, text: &str) {
    _ = writeln!(svg, r#"<text x="{x}" y="{}" text-anchor="{anchor}">{text}</text>"#, y + 4.5);
}
