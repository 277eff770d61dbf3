//! Lag against calls, on logarithmic axes.

use deploywatch_core::Kind;

use crate::samples::{Row, Waiter};

pub const KINDS: [Kind; 5] = [Kind::Stack, Kind::StackSet, Kind::Certificate, Kind::EcsService, Kind::Request];
const COLOURS: [&str; Waiter::ALL.len()] = ["#1a7f37", "#0969da", "#8250df", "#bc4c00", "#bf3989"];
/// One for each kind, since names beside the points would overlap.
const SHAPES: [&str; KINDS.len()] = [
    "m-4 -4h8v8h-8z",
    "m0 -5l5 5l-5 5l-5 -5z",
    "m-4 0a4 4 0 1 0 8 0a4 4 0 1 0 -8 0",
    "m0 -5l5 9h-10z",
    "m-4 -4l8 8m0 -8l-8 8",
];

pub fn draw(rows: &[Row]) -> String {
    let x = |calls: f64| 70.0 + 200.0 * calls.max(1.0).log10();
    let y = |lag: f64| 400.0 - 140.0 * (lag.max(0.1) / 0.1).log10();
    let label = |x: f64, y: f64, colour: &str, words: &str| {
        format!("<text x='{x:.0}' y='{y:.0}' fill='{colour}'>{words}</text>\n")
    };
    let mut svg =
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 760 450' font-family='sans-serif' font-size='12'>\n\
                   <rect width='760' height='450' fill='white'/>\n"
            .to_owned();
    for calls in [1.0, 3.0, 10.0, 30.0, 100.0] {
        svg += &format!(
            "<path d='M{:.0} 30V400' stroke='#ddd'/>\n{}",
            x(calls),
            label(x(calls) - 6.0, 416.0, "#555", &calls.to_string())
        );
    }
    for lag in [0.3, 1.0, 3.0, 10.0, 30.0] {
        svg += &format!(
            "<path d='M70 {:.0}H740' stroke='#ddd'/>\n{}",
            y(lag),
            label(30.0, y(lag) + 4.0, "#555", &format!("{lag} s"))
        );
    }
    svg += &(label(330.0, 440.0, "#000", "Read calls for one deployment") + &label(10.0, 18.0, "#000", "Mean lag"));
    for waiter in Waiter::ALL {
        svg += &label(
            590.0,
            46.0 + 16.0 * f64::from(waiter as u8),
            COLOURS[waiter as usize],
            &format!("● {}", waiter.name()),
        );
    }
    let mark = |x: f64, y: f64, colour: &str, shape: &str| {
        format!("<path d='M{x:.0} {y:.0}{shape}' fill='none' stroke='{colour}' stroke-width='1.5'/>\n")
    };
    for ((kind, shape), line) in KINDS.into_iter().zip(SHAPES).zip(0..) {
        let height = 132.0 + 16.0 * f64::from(line);
        svg += &(mark(594.0, height - 4.0, "#555", shape) + &label(604.0, height, "#555", kind.as_str()));
        for row in rows.iter().filter(|row| row.workload.kind == kind) {
            svg += &mark(x(row.calls), y(row.lags.mean()), COLOURS[row.waiter as usize], shape);
        }
    }
    svg + "</svg>\n"
}
